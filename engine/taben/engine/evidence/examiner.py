"""The recogniser alone, asked about single characters, with no language model behind it."""

from collections.abc import Iterable

import torch

from taben.engine.encoders.recogniser import Recogniser, Sight
from taben.engine.errors import TabenError
from taben.engine.networks.device import choose_device
from taben.engine.networks.weights import load_weights
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Settings
from taben.resources import shipped_weights


class Examiner:
    def __init__(self, settings: Settings) -> None:
        folder = settings.reading_weights
        if folder and not folder.is_dir():
            raise TabenError(f"{folder}: is not a folder of weights")
        own = folder.glob("encoders.safetensors") if folder else ()
        weights = load_weights(next(iter(own), shipped_weights("encoders")), "encoders")
        self._recogniser, self.sha256 = Recogniser(weights, choose_device(settings.device)), weights.sha256

    @torch.inference_mode()
    def see(self, framings: Iterable[Framing]) -> list[Sight]:
        return self._recogniser.see(framings)
