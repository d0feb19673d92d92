"""What the language model expects at each place of a text that is itself in doubt."""

from collections.abc import Sequence

import numpy as np
import torch

from taben.engine.imaging.geometry import Plane
from taben.engine.language.network import Language
from taben.engine.networks.device import Device
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.weights import Weights

RARE_WORDS = 4000
"""The chance of a character that the model does not know is shared among so many."""
NEGLIGIBLE = 1e-6
"""Smaller beliefs would give subnormal numbers, on which a CPU crawls."""


class Context:
    def __init__(self, weights: Weights, device: Device) -> None:
        self._numbers = {char: number for number, char in enumerate(weights.about["characters"])}
        self._network = load_for_inference(lambda: Language(weights.preset, len(self._numbers)), weights, device)
        self._place = device.place

    def usual(self, words: Sequence[str]) -> Plane:
        """(words,): how common each folded character is."""
        return self.expected(np.zeros((1, len(words)), np.float32), words).ravel()

    def expected(self, beliefs: Plane, words: Sequence[str]) -> Plane:
        """From the chance of each of `words` at each place, (places, words), to what the other places alone suggest."""
        other = len(self._numbers)
        numbers = torch.tensor([self._numbers.get(word, other) for word in words], device=self._place)
        # Squared, a doubtful belief fades to the zeros that the model knows as a gap.
        weights = torch.from_numpy(beliefs * (beliefs > NEGLIGIBLE)).to(self._place).square()
        weights /= weights.sum(1, keepdim=True).clamp(min=0.5)
        chances = self._network((weights @ self._network.character[numbers])[None])[0].softmax(1)
        chances[:, other] /= RARE_WORDS
        expected: Plane = chances[:, numbers].cpu().numpy()
        return expected
