"""What reading a page gives. It crosses from the worker to the window, so it needs no torch."""

from dataclasses import dataclass, replace
from functools import cached_property

from taben.engine.imaging.geometry import Box, Mask
from taben.engine.restoring.values import Character, numbered


@dataclass(frozen=True)
class Transcript:
    lines: list[list[Character]]
    """In reading order."""
    blanks: list[Box]
    """Places in the grid that were left empty on purpose."""
    damage: Mask
    light_strokes: bool | None = None
    unmatched: bool = False
    """Texts were consulted, and none is a parallel."""

    @classmethod
    def given(cls, lines: list[list[Character]], blanks: list[Box], damage: Mask) -> Transcript:
        """Where the user has left nothing to be worked out."""
        marked = [[replace(c, damaged=c.damaged or bool(damage[c.box.slices].any())) for c in line] for line in lines]
        return cls(marked, blanks, damage)

    @cached_property
    def characters(self) -> dict[int, Character]:
        return numbered(self.lines)
