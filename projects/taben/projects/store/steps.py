"""The kinds of step, and the state of a rubbing that a run of them adds up to."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from taben.engine.imaging.geometry import Box, Mask
from taben.engine.imaging.large import bands
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Character, Guess
from taben.engine.restoring.values import State as CharacterState

OPTIONAL = ("guess", "line", "state", "note")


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
        | {name: value for name, value in asdict(c).items() if name in OPTIONAL and value is not None}
        for key, c in characters.items()
    ]
    return Step(Kind.SET_CHARACTERS, {"characters": listed})


def transcribe(transcript: Transcript, characters: Mapping[int, Character] | None = None) -> list[Step]:
    """What reading a page found, or only `characters` of it."""
    found = set_characters(characters or transcript.characters)
    found.detail["blanks"] = [list(box) for box in transcript.blanks]
    painted = Box.around(transcript.damage)
    painted = Box(0, painted.y0, transcript.damage.shape[1], painted.y1)  # Whole rows pack without a copy.
    return [found, *([] if painted.empty else [paint(painted, transcript.damage[painted.slices])])]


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
    state = CharacterState(entry["state"]) if "state" in entry else None
    box = Box(*entry["box"])
    return Character(box, entry["reading"], entry["damaged"], guess, entry.get("line"), state, entry.get("note"))


@dataclass
class State:
    damage: Mask
    characters: dict[int, Character] = field(default_factory=dict)
    accepted: dict[int, int | None] = field(default_factory=dict)
    """Each candidate in force and its character, oldest first."""
    blanks: list[Box] = field(default_factory=list)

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
                self.blanks = [Box(*box) for box in step.detail.get("blanks", self.blanks)]
            case Kind.REMOVE_CHARACTER:
                del self.characters[step.detail["key"]]
                self._withdraw(step.detail["key"])
            case Kind.PAINT | Kind.ERASE:
                box = Box(*step.detail["box"])
                packed = np.frombuffer(zlib.decompress(step.data or b""), np.uint8)
                for band in () if box.empty else bands(box, "Opening"):
                    start, skipped = divmod((band.y0 - box.y0) * box.width, 8)
                    bits = np.unpackbits(packed[start:], count=skipped + band.area)[skipped:].view(bool)
                    self.damage[band.slices][bits.reshape(band.height, -1)] = step.kind == Kind.PAINT
            case Kind.ACCEPT:
                for entry in step.detail["candidates"]:
                    self._withdraw(entry["character"])
                    self.accepted[entry["id"]] = entry["character"]

    def _withdraw(self, character: int | None) -> None:
        """A character has one restoration at a time."""
        if character is not None:
            self.accepted = {candidate: key for candidate, key in self.accepted.items() if key != character}
