"""Figures of how well characters can be read. Variants count as the same character."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from torchmetrics.functional.text import char_error_rate

from taben.engine.encoders.recogniser import Recogniser
from taben.engine.evaluation.figures import Figure, Scores
from taben.engine.restoring.framing import Framing
from taben.engine.text.variants import fold

RANKED = 5


class Attempt(NamedTuple):
    word: str
    """The true reading, folded."""
    ranked: tuple[str, ...]


class Ranker:
    """Reads each character alone, with no context."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser, self._words = recogniser, fold(recogniser.lexicon.characters)

    def __call__(self, framings: Iterable[Framing], readings: Sequence[str]) -> list[Attempt]:
        attempts = []
        for sight, reading in zip(self._recogniser.see(framings), readings, strict=True):
            order = np.argsort(-self._recogniser.lexicon.embeddings @ sight.embedding)[: 20 * RANKED]
            attempts.append(Attempt(fold(reading), tuple(dict.fromkeys(self._words[n] for n in order))[:RANKED]))
        return attempts


def accuracies(attempts: Sequence[Attempt]) -> Scores:
    """The macro accuracy is the mean of each true character's own."""
    by_word = defaultdict(list)
    for word, ranked in attempts:
        by_word[word].append(word == ranked[0])
    return {
        Figure.TOP_1: fmean(word == ranked[0] for word, ranked in attempts),
        Figure.TOP_5: fmean(word in ranked for word, ranked in attempts),
        Figure.MACRO: fmean(map(fmean, by_word.values())),
    }


def likeness(read: str, true: str) -> float:
    """1−NED: the edit distance is divided by the longer text's length."""
    shorter, longer = sorted((fold(read), fold(true)), key=len)
    return 1 - char_error_rate(shorter, longer).item()
