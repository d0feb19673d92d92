"""The kinds of step, and the state of a rubbing that a run of them adds up to."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from taben.engine.imaging.geometry import Box, Mask
from taben.engine.restoring.values import Character, Guess
from taben.engine.restoring.values import State as CharacterState


class Kind(StrEnum):
    ADD_RUBBING = "add_rubbing"
    SET_CHARACTERS = "set_characters"
    REMOVE_CHARACTER = "remove_character"
    PAINT = "paint"
    ERASE = "erase"
    ACCEPT = "accept"
    REJECT = "reject"


@dataclass(frozen=True)
class Step:
    kind: Kind
    detail: dict[str, Any]
    data: bytes | None = None


def set_characters(characters: Mapping[int, Character]) -> Step:
    listed = [
        {"key": key, "box": list(c.box), "reading": c.reading, "damaged": c.damaged}
        | ({"guess": asdict(c.guess)} if c.guess else {})
        for key, c in characters.items()
    ]
    return Step(Kind.SET_CHARACTERS, {"characters": listed})


def transcribe(characters: Mapping[int, Character], damage: Mask) -> list[Step]:
    """What reading a page found."""
    painted = Box.around(damage)
    return [set_characters(characters), *([] if painted.empty else [paint(painted, damage[painted.slices])])]


def remove_character(key: int) -> Step:
    return Step(Kind.REMOVE_CHARACTER, {"key": key})


def paint(box: Box, marks: Mask, *, erase: bool = False) -> Step:
    """`marks` covers `box`."""
    return Step(Kind.ERASE if erase else Kind.PAINT, {"box": list(box)}, zlib.compress(np.packbits(marks).tobytes(), 3))


def accept(candidates: Mapping[int, int | None], via: str) -> Step:
    """`candidates` maps each candidate to its character. `via` is "window" or "command line"."""
    return Step(Kind.ACCEPT, {"candidates": [{"id": n, "character": key} for n, key in candidates.items()], "via": via})


def reject(candidate: int) -> Step:
    return Step(Kind.REJECT, {"candidate": candidate})


def _character(entry: dict[str, Any]) -> Character:
    if guess := entry.get("guess"):
        ranked = tuple((reading, probability) for reading, probability in guess["ranked"])
        guess = Guess(ranked, CharacterState(guess["state"]), guess["grade"], guess["source"])
    return Character(Box(*entry["box"]), entry["reading"], entry["damaged"], guess)


@dataclass
class State:
    damage: Mask
    characters: dict[int, Character] = field(default_factory=dict)
    accepted: dict[int, int | None] = field(default_factory=dict)
    """Each candidate in force and its character, oldest first."""

    @classmethod
    def after(cls, steps: Iterable[Step], height: int, width: int) -> State:
        state = cls(np.zeros((height, width), bool))
        for step in steps:
            state.apply(step)
        return state

    def apply(self, step: Step) -> None:
        match step.kind:
            case Kind.SET_CHARACTERS:
                for entry in step.detail["characters"]:
                    self.characters[entry["key"]] = _character(entry)
            case Kind.REMOVE_CHARACTER:
                del self.characters[step.detail["key"]]
                self._withdraw(step.detail["key"])
            case Kind.PAINT | Kind.ERASE:
                box = Box(*step.detail["box"])
                bits = np.unpackbits(
                    np.frombuffer(zlib.decompress(step.data or b""), np.uint8), count=box.width * box.height
                )
                self.damage[box.slices][bits.view(bool).reshape(box.height, box.width)] = step.kind == Kind.PAINT
            case Kind.ACCEPT:
                for entry in step.detail["candidates"]:
                    self._withdraw(entry["character"])
                    self.accepted[entry["id"]] = entry["character"]

    def _withdraw(self, character: int | None) -> None:
        """A character has one restoration at a time."""
        if character is not None:
            self.accepted = {candidate: key for candidate, key in self.accepted.items() if key != character}
