"""The networks that look at one character, with no language model behind them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import override

import cv2
import numpy as np
import torch
from torch.nn import functional

from taben.engine.cinet.structure import Structure
from taben.engine.encoders.recogniser import Recogniser, Sight
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Plane
from taben.engine.networks.device import choose_device
from taben.engine.reading.panel import Panel
from taben.engine.reading.weighing import Spellings
from taben.engine.reading.weights import reading_weights
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Settings
from taben.engine.text.fonts import bundled_font_of

ZOOMS = (1.0, 0.95, 1.05)


class Examiner(Recogniser):
    """Implements `Eyes`. A glance holds the recogniser's embedding and then that of CINet's structure branch."""

    def __init__(self, settings: Settings) -> None:
        if (folder := settings.reading_weights) and not folder.is_dir():
            raise TabenError(f"{folder}: is not a folder of weights")
        self.weights = [reading_weights(settings, model) for model in ("encoders", "cinet")]
        super().__init__(self.weights[0], choose_device(settings.device).for_reading())
        self._structure, self.width = Structure(self.weights[1], self._device), self.weights[0].preset.embedding
        self.panel = Panel(self, self._structure)

    @override
    @torch.inference_mode()
    def see(self, framings: Iterable[Framing]) -> list[Sight]:
        return super().see(framings)

    @torch.inference_mode()
    def glance(self, evidence: Plane) -> Plane:
        looks = self._tensor(evidence)
        own, other = (functional.adaptive_avg_pool2d(looks, size) for size in (self._size, self._structure.size))
        with self._device.autocast():
            first = self._network.glyph(own, mapped=False).embedding.cpu().numpy()
        return np.hstack([first, self._structure.see(other.cpu().numpy())])

    def study(self, evidence: Plane) -> Plane:
        zoomed = np.array([[[_zoomed(tile, zoom) for tile in tiles] for tiles in evidence] for zoom in ZOOMS])
        seen: Plane = self.glance(np.concatenate(zoomed)).reshape(len(ZOOMS), len(evidence), -1).mean(0)
        return seen

    def expect(self, readings: Sequence[str]) -> Plane:
        return self.panel.embed(readings)

    def spelling(self, reading: str, glance: Plane) -> str:
        word = self._spellings.numbered(reading)[0] if len(reading) == 1 else -1
        form = self._spellings.spelling(word, glance[: self.width], reading) if word >= 0 else reading
        return reading if form == reading or bundled_font_of(form) is None else form

    def challenger(self, readings: Sequence[str], glance: Plane) -> str:
        spellings, seen = self._spellings, glance[: self.width]
        likely, words = (
            spellings.likelihoods(seen[None])[0],
            spellings.numbered("".join(r for r in readings if len(r) == 1)),
        )
        likely[[word for word in words if word >= 0]] = -1
        forms = (spellings.spelling(word, seen, None) for word in np.argsort(-likely))
        return next(form for form in forms if bundled_font_of(form) is not None)

    @cached_property
    def _spellings(self) -> Spellings:
        return Spellings(self.lexicon.characters, self.lexicon.embeddings)


def _zoomed(tile: Plane, zoom: float) -> Plane:
    about_the_middle = cv2.getRotationMatrix2D(((len(tile) - 1) / 2,) * 2, 0, zoom)
    return np.asarray(cv2.warpAffine(tile, about_the_middle, tile.shape), np.float32)
