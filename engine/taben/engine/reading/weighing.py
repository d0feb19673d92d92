"""Weighing the traces, the language model and parallel texts into ranked readings.

A word is a folded character: all the variants that are one for the language. Evidence is weighed word by word,
and only then is the variant chosen, from the traces, so that the stone's spelling is kept.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taben.engine.imaging.geometry import Plane
from taben.engine.language.context import Context
from taben.engine.reading.panel import Panel
from taben.engine.text.fonts import bundled_font_of
from taben.engine.text.ids import UNREAD
from taben.engine.text.parallels import Consult, Parallel
from taben.engine.text.variants import fold

SHARPNESS, CONTEXT = 1.2, 0.8
"""The powers to which the traces' likelihood and the language model's expectation are raised."""
CLEAR = 0.97
"""A sound character that its traces alone make this likely is never overruled."""
UNSEEN = 1e-12
RANKED = 8
SUGGESTED = 3.0
"""The log odds in favour of a parallel's spelling. A sound character gives it half."""
EXOTIC = 3.0
"""And against a spelling from Unicode's extensions, which training saw in a font or two and never in a real hand."""
ECHO, ECHO_GROWTH, LONGEST_ECHO = 0.06, 7.0, 4
"""A page repeats itself: the share of the prior that goes to its own words, and its growth for each like neighbour."""
ALIGNED = 15.0
"""The weight of what a parallel has at a place, against 1 for the language model."""


class Traces(NamedTuple):
    embedding: Plane
    """Zeros where nothing is left."""
    damaged: bool
    given: str | None
    """The user's reading, which stands."""


class Verdict(NamedTuple):
    ranked: list[tuple[str, float]]
    by_traces: float
    """The first reading's probability with no context."""
    parallel: Parallel | None
    """The passage that has the first reading at this place."""


class Spellings:
    """Characters sorted by word, with what the recogniser knows of each."""

    def __init__(self, characters: str, embeddings: Plane) -> None:
        self.given = characters, embeddings
        words, word_of = np.unique(list(fold(characters)), return_inverse=True)
        self.words: list[str] = words.tolist()
        self.number = {word: number for number, word in enumerate(self.words)}
        order = np.argsort(word_of, kind="stable")
        self.characters, self.embeddings = [characters[n] for n in order], embeddings[order]
        self._starts = np.searchsorted(word_of[order], np.arange(len(words) + 1))
        # Characters come commonest first, and frequency falls about as the square of the rank.
        usage = (order + 300.0) ** -2
        # A form that no font has was never seen in training, so it cannot be told from its word's other forms.
        usage *= [UNSEEN if char > "\uffff" and bundled_font_of(char) is None else 1 for char in self.characters]
        self._usage = np.log(usage / np.bincount(word_of[order], usage)[word_of[order]]).astype(np.float32)

    def numbered(self, text: str) -> NDArray[np.int64]:
        """Each character's word, or -1."""
        return np.array([self.number.get(word, -1) for word in fold(text)])

    def likelihoods(self, seen: Plane) -> Plane:
        """(places, width) embeddings to (places, words), each row up to a factor."""
        logits = SHARPNESS * seen @ self.embeddings.T
        logits += self._usage
        logits -= logits.max(1, keepdims=True)
        likely: Plane = np.add.reduceat(np.exp(logits, out=logits), self._starts[:-1], 1)
        return likely

    def spelling(self, word: int, seen: Plane, suggested: str | None, say: float = SUGGESTED) -> str:
        """The variant that fits the traces best. Where they cannot tell, the one that a parallel has."""
        variants = slice(*self._starts[word : word + 2])
        if len(forms := self.characters[variants]) == 1:
            return forms[0]
        # Stones are far freer with rare forms than books are, so usage counts for half.
        fits = SHARPNESS * self.embeddings[variants] @ seen + self._usage[variants] / 2
        fits -= EXOTIC * np.array([not "\u4e00" <= form <= "\u9fff" for form in forms])
        fits += say * (np.array(forms) == suggested)
        return forms[int(fits.argmax())]


class Weigher:
    def __init__(self, panel: Panel, context: Context) -> None:
        self._panel, self._context, self._known = panel, context, Spellings(panel.characters, panel.embeddings)
        self._usual = lru_cache(2)(lambda spellings: context.usual(spellings.words) ** CONTEXT)

    def certainty(self, embeddings: Plane) -> Plane:
        """(places,): the probability of the likeliest word, from the traces alone."""
        return np.asarray(self._alone(self._known.likelihoods(embeddings), self._known).max(1))

    def weigh(self, traces: Sequence[Traces], consult: Consult | None) -> list[Verdict]:
        """For consecutive places."""
        spellings = self._with("".join(t.given for t in traces if t.given and len(t.given) == 1))
        beliefs, alone = self._beliefs(traces, spellings, [])
        draft = (t.given or spellings.words[row.argmax()] for t, row in zip(traces, beliefs, strict=True))
        query = (
            char if len(char) == 1 and row.max() > 0.2 else UNREAD for char, row in zip(draft, beliefs, strict=True)
        )
        if parallels := consult("".join(query)) if consult else []:
            spellings = self._with("".join([spellings.given[0], *(parallel.text for parallel in parallels)]))
            beliefs, alone = self._beliefs(traces, spellings, parallels)
        verdicts = []
        for at, (place, row) in enumerate(zip(traces, beliefs, strict=True)):
            best = np.argpartition(-row, min(RANKED, len(row) - 1))[:RANKED]
            best = best[np.argsort(-row[best])]
            parallel = next((p for p in parallels if fold(p.readings[at] or "") == spellings.words[best[0]]), None)
            suggested = parallel.readings[at] if parallel else None
            say = SUGGESTED if place.damaged else SUGGESTED / 2
            ranked = [(spellings.spelling(word, place.embedding, suggested, say), float(row[word])) for word in best]
            verdicts.append(Verdict(ranked, float(alone[at, best[0]]), parallel))
        return verdicts

    def _with(self, text: str) -> Spellings:
        """The set of characters is open: one that the recogniser never met is known by its IDS."""
        characters, embeddings = self._known.given
        if not (new := "".join(sorted(set(text) - set(characters) - {UNREAD}))):
            return self._known
        return Spellings(characters + new, np.concatenate([embeddings, self._panel.embed(new)]))

    def _beliefs(
        self, traces: Sequence[Traces], spellings: Spellings, parallels: list[Parallel]
    ) -> tuple[Plane, Plane]:
        """(places, words) twice: from all the evidence, and from the traces alone."""
        likelihoods = spellings.likelihoods(np.array([place.embedding for place in traces]))
        for row, place in zip(likelihoods, traces, strict=True):
            if (word := spellings.number.get(fold(place.given or ""))) is not None:
                row[:], row[word] = 0, 1
        beliefs = alone = self._alone(likelihoods, spellings)
        clear = (alone.max(1) > CLEAR) & ~np.array([place.damaged for place in traces])
        for _ in range(2):
            prior = _normalised(self._context.expected(beliefs, spellings.words) ** CONTEXT)
            own = np.where(beliefs.max(1) > 0.6, beliefs.argmax(1), -1)
            _add(prior, own, ECHO * _echoes(beliefs, own) * ~np.eye(len(own), dtype=bool) / max(len(own), 60))
            for parallel in parallels:
                words = spellings.numbered(parallel.text)
                _add(prior, words, ECHO * _echoes(beliefs, words) / max(len(words), 60))
                aligned = spellings.numbered("".join(reading or UNREAD for reading in parallel.readings))
                prior[aligned >= 0, aligned[aligned >= 0]] += ALIGNED
            beliefs = _normalised(np.multiply(likelihoods, prior, out=prior))
            overruled = clear & (beliefs.argmax(1) != alone.argmax(1))
            beliefs[overruled] = alone[overruled]
        return beliefs, alone

    def _alone(self, likelihoods: Plane, spellings: Spellings) -> Plane:
        return _normalised(likelihoods * self._usual(spellings))


def _echoes(beliefs: Plane, text: NDArray[np.int64]) -> Plane:
    """(places, text): how strongly the neighbours of each place echo those of each word of `text`."""
    agree = np.pad(beliefs[:, text] * (text >= 0), LONGEST_ECHO)
    run, (places, length) = np.zeros((len(beliefs), len(text)), np.float32), (len(beliefs), len(text))
    for direction in (-1, 1):
        unbroken = np.ones_like(run)
        for start in range(LONGEST_ECHO + direction, LONGEST_ECHO + direction * (LONGEST_ECHO + 1), direction):
            unbroken *= agree[start : start + places, start : start + length]
            run += unbroken
    return np.asarray(ECHO_GROWTH ** np.minimum(run, LONGEST_ECHO), np.float32)


def _add(prior: Plane, text: NDArray[np.int64], weights: Plane) -> None:
    """Add `weights` (places, text) to each place's chance of each word of `text`, which has -1 for none."""
    np.add.at(prior.T, text[text >= 0], weights.T[text >= 0])


def _normalised(rows: Plane) -> Plane:
    """In place."""
    rows /= rows.sum(1, keepdims=True)
    return rows
