"""What learning gives. It crosses from the worker to the window, so it needs no torch."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, NamedTuple

FEWEST = 12
"""Confirmed characters that a hand can be learnt from."""


class Outcome(NamedTuple):
    before: float
    after: float
    """On trials of characters that were not learnt from, from 0 to 1. Higher is better."""
    trials: int
    better: bool


@dataclass(frozen=True)
class Learnt:
    hand: bytes | None = field(repr=False)
    """Safetensors, for `Settings.hand`. None if nothing did better."""
    characters: int
    reader: Outcome
    """The share read rightly with no context, as the characters stand and under synthetic damage."""
    restorer: Outcome
    """The overlap (IoU) of restored and true strokes under synthetic damage. No trials if too few are sound."""

    def described(self) -> dict[str, Any]:
        """JSON, for a record."""
        outcomes = {"reader": self.reader._asdict(), "restorer": self.restorer._asdict()}
        return {"hand_sha256": self.hand and name_of(self.hand), "characters": self.characters} | outcomes


def name_of(hand: bytes) -> str:
    return hashlib.sha256(hand).hexdigest()
