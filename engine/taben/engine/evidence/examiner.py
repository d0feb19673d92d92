"""The networks that look at one character, with no language model behind them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import override

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.cinet.restorer import CinetRestorer
from taben.engine.encoders.recogniser import Recogniser, Sight
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Plane
from taben.engine.networks.device import choose_device
from taben.engine.networks.weights import load_weights
from taben.engine.reading.weighing import SHARPNESS, Spellings
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Settings
from taben.resources import shipped_weights


class Examiner(Recogniser):
    """Implements `Eyes`. A glance holds the recogniser's embedding and then that of CINet's structure branch."""

    def __init__(self, settings: Settings) -> None:
        folder = settings.reading_weights
        if folder and not folder.is_dir():
            raise TabenError(f"{folder}: is not a folder of weights")
        own = folder.glob("encoders.safetensors") if folder else ()
        weights = load_weights(next(iter(own), shipped_weights("encoders")), "encoders")
        super().__init__(weights, choose_device(settings.device))
        self._settings, self._width = settings, weights.preset.embedding

    @override
    @torch.inference_mode()
    def see(self, framings: Iterable[Framing]) -> list[Sight]:
        return super().see(framings)

    @torch.inference_mode()
    def glance(self, evidence: Plane, views: int) -> Plane:
        looks = torch.cat([self._views.look(planes)[:views] for planes in self._tensor(evidence)])
        with self._device.autocast():
            own = SHARPNESS * self._network.glyph(_sized(looks, self._size)).embedding
            both = torch.cat([own, self._structure.of_looks(looks)], 1)
        return both.view(len(evidence), views, -1).mean(1).cpu().numpy()

    @torch.inference_mode()
    def expect(self, readings: Sequence[str]) -> Plane:
        return np.hstack([self.embed(readings), self._structure.of_readings(readings).cpu().numpy()])

    def spelling(self, reading: str, glance: Plane) -> str:
        word = self._spellings.numbered(reading)[0] if len(reading) == 1 else -1
        return self._spellings.spelling(word, glance[: self._width] / SHARPNESS, reading) if word >= 0 else reading

    def challenger(self, readings: Sequence[str], glance: Plane) -> str:
        spellings, seen = self._spellings, glance[: self._width] / np.float32(SHARPNESS)
        likely, words = (
            spellings.likelihoods(seen[None])[0],
            spellings.numbered("".join(r for r in readings if len(r) == 1)),
        )
        likely[[word for word in words if word >= 0]] = -1
        return spellings.spelling(int(likely.argmax()), seen, None)

    @cached_property
    @torch.inference_mode()
    def _spellings(self) -> Spellings:
        return Spellings(self.characters, self.embeddings)

    @cached_property
    def _structure(self) -> _Structure:
        return _Structure(Settings(device=self._settings.device))


class _Structure(CinetRestorer):
    def of_looks(self, looks: Tensor) -> Tensor:
        return self._network.see(_sized(looks, self._size)).structure

    def of_readings(self, readings: Sequence[str]) -> Tensor:
        return self._read(readings).embedding


def _sized(looks: Tensor, size: int) -> Tensor:
    return functional.interpolate(looks, size, mode="bilinear")
