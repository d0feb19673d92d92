"""The kinds of step, and the state of a rubbing that a run of them adds up to."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

import numpy as np

from taben.engine.imaging.geometry import Box, Mask
from taben.engine.imaging.large import tiles
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Character, Guess
from taben.engine.restoring.values import State as CharacterState
from taben.projects.store import marks
from taben.projects.store.order import lines_of

OPTIONAL = ("guess", "line", "state", "note")
WINDOW, COMMAND_LINE = "window", "command line"


class Kind(StrEnum):
    ADD_RUBBING = "add_rubbing"
    DESCRIBE = "describe"
    SET_TEXT = "set_text"
    CLEAR = "clear"
    SET_CHARACTERS = "set_characters"
    REMOVE_CHARACTER = "remove_character"
    ARRANGE = "arrange"
    PAINT = "paint"
    ERASE = "erase"
    ACCEPT = "accept"
    REJECT = "reject"
    WITHDRAW = "withdraw"
    WEIGH = "weigh"
    CHOOSE_EXEMPLAR = "choose_exemplar"
    SELF_TEST = "self_test"
    COLLATE = "collate"
    LEARN = "learn"


@dataclass(frozen=True)
class Stamp:
    """What the project adds to a step when it records it."""

    id: int = 0
    rubbing: int | None = None
    at: str = ""
    author: str = ""
    via: str | None = None
    joined: bool = False
    """It is one act with the step before it, and is undone with that."""


@dataclass(frozen=True)
class Step:
    kind: Kind
    detail: dict[str, Any]
    data: bytes | None = None
    stamp: Stamp = field(default=Stamp(), compare=False)

    @property
    def brushed(self) -> Box | None:
        """Where it paints or erases."""
        return Box(*self.detail["box"]) if self.kind in {Kind.PAINT, Kind.ERASE} else None

    def noting(self, **more: object) -> Step:
        return replace(self, detail=self.detail | more)


def describe(about: Mapping[str, str]) -> Step:
    """An empty value removes its label."""
    return Step(Kind.DESCRIBE, {"about": dict(about)})


def set_text(text: str) -> Step:
    return Step(Kind.SET_TEXT, {"text": text})


def clear() -> Step:
    return Step(Kind.CLEAR, {})


def set_characters(characters: Mapping[int, Character], citations: Mapping[int, str] | None = None) -> Step:
    """`citations` name the books from which the editor took readings."""
    listed = [
        {"key": key, "box": list(c.box), "reading": c.reading, "damaged": c.damaged}
        | {name: value for name, value in asdict(c).items() if name in OPTIONAL and value is not None}
        | ({"citation": citations[key]} if citations and key in citations else {})
        for key, c in characters.items()
    ]
    return Step(Kind.SET_CHARACTERS, {"characters": listed})


def transcribe(transcript: Transcript) -> list[Step]:
    """What reading a page found."""
    found = set_characters(transcript.characters).noting(blanks=[list(box) for box in transcript.blanks])
    return [found, *paint_all(transcript.damage)]


def remove_character(key: int) -> Step:
    return Step(Kind.REMOVE_CHARACTER, {"key": key})


def arrange(lines: Sequence[Sequence[int]]) -> Step:
    return Step(Kind.ARRANGE, {"lines": [list(line) for line in lines]})


def paint(box: Box, marked: Mask, *, erase: bool = False) -> Step:
    """`marked` covers `box`."""
    return Step(Kind.ERASE if erase else Kind.PAINT, {"box": list(box)}, marks.packed(marked))


def paint_trimmed(box: Box, marked: Mask, *, erase: bool = False) -> Iterator[Step]:
    """No step at all where nothing is marked."""
    if not (held := Box.around(np.ascontiguousarray(marked))).empty:
        yield paint(held.moved(box.x0, box.y0), marked[held.slices], erase=erase)


def paint_all(damage: Mask) -> list[Step]:
    """A page's mask, in tiles, so that a part of it can be had without unpacking the rest."""
    return [step for tile in tiles(Box.of(damage), "Storing") for step in paint_trimmed(tile, damage[tile.slices])]


def accept(candidates: Mapping[int, int | None], via: str) -> Step:
    """`candidates` maps each candidate to its character. `via` is `WINDOW` or `COMMAND_LINE`."""
    return Step(Kind.ACCEPT, {"candidates": [{"id": n, "character": key} for n, key in candidates.items()], "via": via})


def reject(candidate: int) -> Step:
    return Step(Kind.REJECT, {"candidate": candidate})


def withdraw(candidate: int) -> Step:
    return Step(Kind.WITHDRAW, {"candidate": candidate})


def replay(steps: Iterable[Step], damage: Mask, region: Box) -> None:
    """Do what the steps did to the page's mask on `damage`, which covers only `region`."""
    for step in steps:
        if step.kind is Kind.CLEAR:
            marks.wipe(damage)
        elif (box := step.brushed) and not (box & region).empty:
            marks.lay(step.data or b"", box.within(region), damage, value=step.kind is Kind.PAINT)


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
    rejected: set[int] = field(default_factory=set)
    citations: dict[int, str] = field(default_factory=dict)
    arranged: list[list[int]] | None = None
    """The lines as the editor last ordered them."""
    next_key: int = 0
    weighings: dict[int, Step] = field(default_factory=dict)
    """By character: the latest, for as long as its box and its damage stay as they were."""
    exemplars: dict[int, Step] = field(default_factory=dict)
    self_tests: dict[int | None, Step] = field(default_factory=dict)
    """The latest for each character, and under None for the page."""
    collations: dict[int, Step] = field(default_factory=dict)
    """By the other rubbing."""

    @classmethod
    def after(cls, steps: Sequence[Step], height: int, width: int) -> State:
        state = cls.over(np.zeros((height, width), bool), steps)
        replay(steps, state.damage, Box.of(state.damage))
        return state

    @classmethod
    def over(cls, damage: Mask, steps: Iterable[Step]) -> State:
        """Takes the mask as it is."""
        state = cls(damage)
        for step in steps:
            state.note(step)
        return state

    def copied(self) -> State:
        """Its mask alone is shared."""
        return State(**{name: value if name == "damage" else copy(value) for name, value in vars(self).items()})

    def exemplar(self, key: int) -> dict[str, Any] | None:
        """The one that the editor chose, while the character is read as it was then."""
        detail = self.exemplars[key].detail if key in self.exemplars else {}
        return detail.get("exemplar") if detail.get("reading") == self.characters[key].taken_for() else None

    def lines(self) -> list[list[int]]:
        """The characters' keys in reading order."""
        return lines_of(self.characters, self.arranged)

    def note(self, step: Step) -> None:
        """All but the mask, which `replay` keeps."""
        match step.kind:
            case Kind.CLEAR:
                vars(self).update(vars(State(self.damage)))
            case Kind.SET_CHARACTERS:
                for entry in step.detail["characters"]:
                    self._set(entry["key"], _character(entry), entry.get("citation"))
                self.blanks = [Box(*box) for box in step.detail.get("blanks", self.blanks)]
            case Kind.REMOVE_CHARACTER:
                del self.characters[step.detail["key"]]
                for kept in (self.citations, self.weighings, self.exemplars, self.self_tests):
                    kept.pop(step.detail["key"], None)
                self._withdraw(step.detail["key"])
            case Kind.ARRANGE:
                self.arranged = step.detail["lines"]
            case Kind.ACCEPT:
                for entry in step.detail["candidates"]:
                    self._withdraw(entry["character"])
                    self.accepted[entry["id"]] = entry["character"]
                    self.rejected.discard(entry["id"])
            case Kind.REJECT:
                self.rejected.add(step.detail["candidate"])
                self.accepted.pop(step.detail["candidate"], None)
            case Kind.WITHDRAW:
                self.accepted.pop(step.detail["candidate"], None)
            case Kind.PAINT | Kind.ERASE if self.weighings:
                box = Box(*step.detail["box"])
                self.weighings = {k: s for k, s in self.weighings.items() if (self.characters[k].box & box).empty}
            case Kind.WEIGH if step.detail["key"] in self.characters:
                self.weighings[step.detail["key"]] = step
            case Kind.CHOOSE_EXEMPLAR:
                self.exemplars[step.detail["key"]] = step
            case Kind.SELF_TEST:
                self.self_tests[step.detail["key"]] = step
            case Kind.COLLATE:
                self.collations[step.detail["other"]["id"]] = step

    def _set(self, key: int, character: Character, citation: str | None) -> None:
        if key in self.weighings and self.characters[key].box != character.box:
            del self.weighings[key]
        if citation:
            self.citations[key] = citation
        elif key in self.citations and self.characters[key].reading != character.reading:
            del self.citations[key]
        self.characters[key], self.next_key = character, max(self.next_key, key + 1)

    def _withdraw(self, character: int | None) -> None:
        """A character has one restoration at a time."""
        if character is not None and character in self.accepted.values():
            self.accepted = {candidate: key for candidate, key in self.accepted.items() if key != character}
