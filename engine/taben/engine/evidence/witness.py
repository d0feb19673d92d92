"""A rubbing that has been read, which is what all evidence is drawn from."""

from dataclasses import dataclass
from functools import cached_property

from taben.engine.imaging.geometry import Mask, Pixels
from taben.engine.imaging.tone import has_light_strokes
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Character


@dataclass(frozen=True)
class Witness:
    name: str
    pixels: Pixels
    transcript: Transcript

    @property
    def damage(self) -> Mask:
        return self.transcript.damage

    @cached_property
    def characters(self) -> dict[int, Character]:
        return self.transcript.characters

    @cached_property
    def light_strokes(self) -> bool:
        known = self.transcript.light_strokes
        boxes = [character.box for character in self.characters.values()]
        return has_light_strokes(self.pixels, self.damage, boxes) if known is None else known

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """Each character's line, and its place in that, from 1."""
        return [(n, place) for n, line in enumerate(self.transcript.lines, 1) for place in range(1, len(line) + 1)]
