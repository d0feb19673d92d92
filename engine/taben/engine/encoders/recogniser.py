"""Looking at characters one by one: what each may be, and where it is damaged."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from taben.engine.encoders.lexicon import Lexicon
from taben.engine.encoders.network import RADIUS, Encoders
from taben.engine.imaging.geometry import Box, Plane
from taben.engine.networks.device import Device
from taben.engine.networks.views import VIEWS, Views
from taben.engine.networks.weights import Weights
from taben.engine.restoring.framing import Framing

AT_ONCE = 16
UNMAPPED = np.zeros((8, 8), np.float32)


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
        self._device, self._size, self._views = device, weights.preset.size, Views(0, device.place)
        self._network = Encoders.loaded(weights, device)
        self.lexicon = Lexicon(self._network.ids, weights, device)
        """The product of one of its embeddings with a sight's is a log likelihood."""

    def likeness(self, sights: Sequence[Sight]) -> Plane:
        """Of each to its nearest character, as a cosine."""
        parts = batched((sight.embedding for sight in sights), 256, strict=False)
        return np.concatenate([(np.array(seen) @ self.lexicon.embeddings.T).max(1) for seen in parts]) / RADIUS**2

    def see(self, framings: Iterable[Framing]) -> list[Sight]:
        """A close look: the mean of several views."""
        sights = []
        for tiles, _, frames in _batches(framings, 2 * self._size, AT_ONCE):
            looks = torch.cat([self._views.look(self._tensor(own)) for own in tiles])
            with self._device.autocast():
                glance = self._network.glyph(looks)
            for frame, embedding, hurt, damage, _ in zip(frames, *(part.split(VIEWS) for part in glance), strict=True):
                merged = self._views.merge(damage.sigmoid(), self._size)[0].cpu().numpy()
                sights.append(Sight(embedding.mean(0).cpu().numpy(), hurt.mean().sigmoid().item(), merged, frame))
        return sights

    def refit(self, framings: Iterable[Framing]) -> Iterator[tuple[Sight, Box]]:
        """A glance at each, with no map of its damage, and a better box: it knows how far a half-lost one reached."""
        for tiles, boxes, frames in _batches(framings, self._size, AT_ONCE * VIEWS):
            with self._device.autocast():
                seen = self._network.glyph(self._tensor(tiles), mapped=False)
            arrays = (part.cpu().numpy() for part in (seen.embedding, seen.hurt.sigmoid(), seen.misfit))
            for box, frame, embedding, hurt, misfit in zip(boxes, frames, *arrays, strict=True):
                centre = box.centre - misfit[2:] * (frame.width, frame.height) / (1 + misfit[:2])
                half = (box.width, box.height) / (1 + misfit[:2]) / 2
                better = Box(*np.rint([*(centre - half), *(centre + half)]).astype(int).tolist())
                yield Sight(embedding, float(hurt), UNMAPPED, frame), better

    def _tensor(self, values: Any) -> Tensor:
        return torch.from_numpy(values).to(self._device.place)


def _batches(framings: Iterable[Framing], size: int, most: int) -> Iterator[tuple[Plane, list[Box], list[Box]]]:
    """Tiles (n, 3, size, size), and their boxes and frames on the page. The crops, which may be large, are not held."""
    for some in batched(((f.tiles(size), f.crop.box_on_page, f.frame_on_page) for f in framings), most, strict=False):
        tiles, boxes, frames = map(list, zip(*some, strict=True))
        yield np.array(tiles), boxes, frames
