"""What the language model expects at each place of a text that is itself in doubt."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.imaging.geometry import Plane
from taben.engine.language.network import Language
from taben.engine.networks.device import Device
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.weights import Weights

RARE_WORDS = 4000
"""The chance of a character that the model does not know is shared among so many."""
NEGLIGIBLE = 2e-3
"""A smaller belief is left out. Few are larger, so a place is the sum of a few words and not of thousands."""


class Context:
    def __init__(self, weights: Weights, device: Device) -> None:
        self._numbers = {char: number for number, char in enumerate(weights.about["characters"])}
        self._network = load_for_inference(lambda: Language(weights.preset, len(self._numbers)), weights, device)
        self._place, self._numbered = device.place, lru_cache(2)(self._number)

    def usual(self, words: Sequence[str]) -> Plane:
        """(words,): how common each folded character is."""
        return self.expected(np.zeros((1, len(words)), np.float32), words).ravel()

    def expected(self, beliefs: Plane, words: Sequence[str]) -> Plane:
        """From the chance of each of `words` at each place, (places, words), to what the other places alone suggest."""
        numbers, (places, held) = (
            self._numbered("".join(words)),
            np.divmod(np.flatnonzero(beliefs > NEGLIGIBLE), len(words)),
        )
        # Squared, a doubtful belief fades to the zeros that the model knows as a gap.
        weights = np.square(beliefs[places, held])
        weights /= np.bincount(places, weights).clip(0.5)[places]
        starts = np.searchsorted(places, np.arange(len(beliefs)))
        rows, offsets, shares = (torch.from_numpy(part).to(self._place) for part in (held, starts, weights))
        blends = functional.embedding_bag(
            numbers[rows], self._network.character, offsets, mode="sum", per_sample_weights=shares
        )
        chances = self._network(blends[None])[0].softmax(1)
        chances[:, -1] /= RARE_WORDS
        expected: Plane = chances.index_select(1, numbers).cpu().numpy()
        return expected

    def _number(self, words: str) -> Tensor:
        return torch.tensor([self._numbers.get(word, len(self._numbers)) for word in words], device=self._place)
