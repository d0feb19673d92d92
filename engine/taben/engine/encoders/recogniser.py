"""Looking at characters one by one: what each may be, and where it is damaged."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from taben.engine.encoders.network import RADIUS, Encoders
from taben.engine.imaging.geometry import Box, Plane
from taben.engine.networks.device import Device
from taben.engine.networks.layers import load_for_inference
from taben.engine.networks.views import VIEWS, Views
from taben.engine.networks.weights import Weights
from taben.engine.restoring.framing import Framing
from taben.engine.text import ids

AT_ONCE = 16


class Sight(NamedTuple):
    embedding: Plane
    """(width,): the mean over the views, and so the shorter the more they disagree."""
    hurt: float
    """The chance that the character is damaged."""
    damage: Plane
    """(size, size): the chance at each pixel of its frame."""
    frame: Box
    """On the page."""


class Recogniser:
    def __init__(self, weights: Weights, device: Device) -> None:
        self._device, self._symbols, self._size = device, weights.about["symbols"], weights.preset.size
        self._network = load_for_inference(Encoders(weights.preset, len(self._symbols)), weights, device)
        self._views = Views(0, device.place)
        self.characters: str = weights.about["characters"]
        """Those that it was trained on, commonest first."""

    @cached_property
    def embeddings(self) -> Plane:
        """(characters, width)."""
        return self.embed(self.characters)

    def likeness(self, sight: Sight) -> float:
        """To the nearest character, as a cosine."""
        return float((self.embeddings @ sight.embedding).max()) / RADIUS**2

    def see(self, framings: Iterable[Framing]) -> list[Sight]:
        sights = []
        for some in batched(framings, AT_ONCE, strict=False):
            looks = torch.cat([self._views.look(self._tensor(np.array(f.tiles(2 * self._size)))) for f in some])
            with self._device.autocast():
                glance = self._network.glyph(looks)
            for framing, embedding, hurt, damage, _ in zip(some, *(part.split(VIEWS) for part in glance), strict=True):
                merged = self._views.merge(damage.sigmoid(), self._size)[0].cpu().numpy()
                sights.append(
                    Sight(embedding.mean(0).cpu().numpy(), hurt.mean().sigmoid().item(), merged, framing.frame_on_page)
                )
        return sights

    def refit(self, framings: Iterable[Framing]) -> list[Box]:
        """Better boxes on the page, for it knows how far a half-lost character must have reached."""
        boxes = []
        for some in batched(framings, AT_ONCE * VIEWS, strict=False):
            with self._device.autocast():
                misfits = self._network.glyph(self._tensor(np.array([f.tiles(self._size) for f in some]))).misfit
            for framing, (wide, tall, right, down) in zip(some, misfits.tolist(), strict=True):
                box, frame = framing.crop.box_on_page, framing.frame
                centre = np.subtract(box.centre, (right * frame.width, down * frame.height))
                half = np.array([box.width / (1 + wide), box.height / (1 + tall)]) / 2
                boxes.append(Box(*np.rint([*(centre - half), *(centre + half)]).astype(int).tolist()))
        return boxes

    def embed(self, readings: Sequence[str]) -> Plane:
        """(readings, width). Its product with a sight's embedding is a log likelihood. Any character or IDS will do."""
        embedded: Plane = self._network.ids.embed(*map(self._tensor, ids.encode(readings, self._symbols))).cpu().numpy()
        return embedded

    def _tensor(self, values: Any) -> Tensor:
        return torch.from_numpy(values).to(self._device.place)
