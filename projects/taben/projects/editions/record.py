"""The one record of a rubbing's characters. Every edition is derived from it, so they cannot disagree."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from taben.engine.imaging.geometry import Box, grade
from taben.engine.restoring.values import NEARLY_LOST, Candidate, Character, Guess, State
from taben.projects.store import steps
from taben.projects.store.candidates import is_attested
from taben.projects.store.project import Rubbing

RANKED = 5
UNREAD_STATES = frozenset({State.ILLEGIBLE, State.LOST})
NOT_TEXT = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Entry:
    box: Box
    state: State
    reading: str | None = None
    damaged: bool = False
    guess: Guess | None = None
    """Only where the reading, or the lack of one, is the model's and not the editor's."""
    note: str | None = None
    key: int | None = None
    restored: Mapping[str, Any] | None = None
    """The provenance of the accepted restoration."""

    @property
    def attested(self) -> str | None:
        """The rubbing from which it was filled, if no model drew it."""
        return plain(self.restored["source"]["rubbing"]) if self.restored and is_attested(self.restored) else None


@dataclass(frozen=True)
class Record:
    name: str
    title: str
    about: dict[str, str]
    sha256: str
    page: Box
    lines: list[list[Entry]]
    unboxed: Mapping[str, Any] | None = None
    """The provenance of a restoration that belongs to no character, if there are any."""
    cited: tuple[str, ...] = ()
    """The books from which the editor took readings."""
    self_tests: Mapping[int | None, Sequence[str]] = field(default_factory=dict)
    """By character, or under None for the page: the result, in Chinese and in English."""

    @property
    def image(self) -> str:
        """The scan's file name or address."""
        return self.about.get("image", self.name)

    @property
    def credit(self) -> str:
        """What the archive asks to be shown with its image."""
        return " ".join(self.about[key] for key in ("attribution", "rights", "license") if key in self.about)

    @property
    def entries(self) -> list[Entry]:
        return [entry for line in self.lines for entry in line]

    @property
    def sources(self) -> list[str]:
        """The books, and the other rubbings, that readings rest on."""
        read = [entry.guess.source for entry in self.entries if entry.guess]
        return list(dict.fromkeys(filter(None, [*read, *self.cited, *(entry.attested for entry in self.entries)])))

    def numbered(self) -> Iterator[tuple[int, int, Entry]]:
        """With its line and its place in that, from 1."""
        return ((n, at, entry) for n, line in enumerate(self.lines, 1) for at, entry in enumerate(line, 1))


def record_of(
    rubbing: Rubbing, state: steps.State, restored: Mapping[int | None, Candidate], title: str | None = None
) -> Record:
    characters = state.characters
    lines = [
        [entry_of(key, characters[key], grade(state.damage, characters[key].box), restored.get(key)) for key in keys]
        for keys in state.lines()
    ]
    for blank in state.blanks if lines else ():
        if not any((blank & character.box).area > blank.area / 2 for character in characters.values()):
            _insert(Entry(blank, State.BLANK), lines)
    about = {plain(label): plain(value) for label, value in rubbing.about.items()}
    archived = " ".join(filter(None, (about.pop("title", ""), about.get("leaf"))))
    name, cited = plain(rubbing.name), tuple(map(plain, state.citations.values()))
    unboxed, page = restored[None].provenance if None in restored else None, Box.of(state.damage)
    tests = {key: step.detail["methods"] for key, step in state.self_tests.items()}
    return Record(name, plain(title or archived or name), about, rubbing.sha256, page, lines, unboxed, cited, tests)


def plain(text: str) -> str:
    """Without what no XML can hold."""
    return NOT_TEXT.sub("\ufffd", text)


def entry_of(key: int, character: Character, lost: float, candidate: Candidate | None) -> Entry:
    """`lost` is the share of its box that is damaged, and `candidate` its accepted restoration."""
    damaged, guess = character.damaged or lost > 0, character.guess
    if not guess and candidate and candidate.guesses and (drawn := candidate.provenance["reading"]):
        guess = Guess(candidate.guesses, _state(drawn, lost, damaged=True), round(lost, 2))
    if character.reading or not guess or character.state in UNREAD_STATES:
        reading, state = character.reading, _state(character.reading, lost, damaged=damaged)
        if guess and guess.ranked[0][0] == reading and guess.state is State.DAMAGED:
            state = State.DAMAGED
        if character.state and (character.state in UNREAD_STATES) == (not reading):
            state = character.state
        guess = None
    else:
        guess = replace(guess, ranked=guess.ranked[:RANKED], source=guess.source and plain(guess.source))
        reading, state = None if guess.state in UNREAD_STATES else guess.ranked[0][0], guess.state
        if state is State.CLEAR and damaged:
            guess = replace(guess, state=(state := State.DAMAGED))
    note = character.note and plain(character.note)
    return Entry(character.box, state, reading, damaged, guess, note, key, candidate.provenance if candidate else None)


def _state(reading: str | None, lost: float, *, damaged: bool) -> State:
    """Nobody has said that the traces alone are enough, so a damaged character is called unclear."""
    if lost > NEARLY_LOST:
        return State.SUPPLIED if reading else State.LOST
    return (State.UNCLEAR if damaged else State.CLEAR) if reading else State.ILLEGIBLE


def _insert(blank: Entry, lines: list[list[Entry]]) -> None:
    x, y = blank.box.centre
    line = min(lines, key=lambda line: min(abs(e.box.centre[0] - x) + abs(e.box.centre[1] - y) / 8 for e in line))
    line.insert(sum(entry.box.centre[1] < y for entry in line), blank)
