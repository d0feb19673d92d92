"""One rubbing of an open project, and everything that can be done to it. Widgets only mirror this."""

from dataclasses import replace
from itertools import count

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Mask
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Candidate, Character, Request, checked_box
from taben.engine.text.readings import typed_reading
from taben.projects.store import steps
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import State, Step


class Desk:
    def __init__(self, project: Project, rubbing: Rubbing) -> None:
        self.project, self.rubbing = project, rubbing
        self.scan = project.source(rubbing).decode(rubbing.page)
        self.bounds = Box.of(self.scan.pixels)
        self.proposal: tuple[int, Candidate] | None = None
        """The candidate on show, and its number in the project."""
        self.candidates: dict[int, Candidate] = {}
        self.version = 0
        """Counts changes, so that a result can be told from one whose mask or reading is out of date."""
        self._tries = project.count_candidates(rubbing.id)
        self.reload()

    def reload(self) -> None:
        """Rebuild the state from the project, after undo or redo."""
        self.state = State.after(self.project.steps(self.rubbing.id), self.bounds.height, self.bounds.width)
        self.candidates |= self.project.candidates([n for n in self.state.accepted if n not in self.candidates])
        self._changed()

    @property
    def patches(self) -> list[Patch]:
        """The accepted ones, oldest first. Where the brushing is erased, the scan shows again."""
        return list(self._in_force.values())

    @property
    def shown_patches(self) -> list[Patch]:
        """As they would be with the proposal accepted."""
        if not self.proposal:
            return self.patches
        proposed = self.proposal[1]
        others = (patch for n, patch in self._in_force.items() if self.state.accepted[n] != proposed.character)
        return [*others, proposed.patch]

    @property
    def restored(self) -> dict[int | None, Candidate]:
        """By character."""
        return {self.state.accepted[number]: self.candidates[number] for number in self._in_force}

    def character_at(self, x: float, y: float) -> int | None:
        under = [
            key for key, c in self.state.characters.items() if c.box.x0 <= x < c.box.x1 and c.box.y0 <= y < c.box.y1
        ]
        return min(under, key=lambda key: self.state.characters[key].box.side, default=None)

    def next_damaged(self, after: int | None) -> int | None:
        """The next character, going round, that has damage painted and no restoration."""
        waiting = self.state.characters.keys() - self.restored.keys()
        ordered = sorted(waiting, key=lambda key: (after is not None and key <= after, key))
        return next((key for key in ordered if self.state.damage[self.state.characters[key].box.slices].any()), None)

    def draw_box(self, box: Box) -> int:
        """Add a character, or, where the box is mostly over one, redraw that one's box. Returns its key."""
        box, characters = checked_box(box, self.bounds), self.state.characters
        key = self._mostly_over(box)
        character = Character(box) if key is None else replace(characters[key], box=box)
        key = max(characters, default=-1) + 1 if key is None else key
        self._record(steps.set_characters({key: character}))
        return key

    def take(self, transcript: Transcript) -> int:
        """Add what was read or imported. The user's readings, boxes and brushing stand. Returns how many changed."""
        known, changed = self.state.characters, {}
        keys = count(max(known, default=-1) + 1)
        for character in transcript.characters.values():
            if (key := self._mostly_over(character.box)) is None:
                changed[next(keys)] = replace(character, line=None) if known else character
            elif not known[key].reading and key not in self.restored:
                changed[key] = replace(
                    character, box=known[key].box, line=known[key].line, note=character.note or known[key].note
                )
        for character in known.values():
            if character.guess or self.state.damage[character.box.slices].any():
                transcript.damage[character.box.slices] = False
        if changed := {key: character for key, character in changed.items() if character != known.get(key)}:
            self._record(*steps.transcribe(transcript, changed))
        return len(changed)

    def remove_character(self, key: int) -> None:
        self._record(steps.remove_character(key))

    def set_reading(self, key: int, text: str) -> None:
        character = self.state.characters[key]
        if (reading := typed_reading(text)) != character.reading:
            self._record(steps.set_characters({key: replace(character, reading=reading, state=None)}))

    def paint(self, box: Box, marks: Mask, *, erase: bool) -> None:
        if (marks & (self.state.damage[box.slices] == erase)).any():
            self._record(steps.paint(box, marks, erase=erase))

    def page(self) -> Page:
        return Page(self.scan.pixels, self.state.damage, self.state.characters)

    def candidates_of(self, key: int) -> list[Candidate]:
        """For this character's box: the accepted one, and then the others, newest first."""
        numbers = sorted(self.project.proposals(self.rubbing.id, key), key=lambda n: (n not in self._in_force, -n))
        box = self.state.characters[key].box  # The key of a character that was removed may be used again.
        return [
            c
            for c in self.project.candidates(numbers).values()
            if (Box(*c.provenance["box"]) & box).area > box.area / 3
        ]

    def request(self, key: int) -> Request:
        """Each request has a new seed, so asking again gives another candidate."""
        if not (request := self.page().request(key, self._tries)):
            raise TabenError("no damage is painted on this character; brush over its damage first")
        self._tries += 1
        return request

    def propose(self, candidate: Candidate, version: int | None) -> None:
        """Keep the candidate, and show it if the rubbing is still at `version`, as when it was asked for."""
        [number] = self.project.add_candidates(self.rubbing.id, [candidate])
        if version == self.version:
            self.proposal = number, candidate

    def accept(self) -> None:
        if self.proposal:
            number, candidate = self.proposal
            self.candidates[number] = candidate
            self._record(steps.accept({number: candidate.character}, "window"))

    def reject(self) -> None:
        if self.proposal:
            self._record(steps.reject(self.proposal[0]))

    def unrestored(self, box: Box, stride: int) -> Mask:
        """The painted damage in `box` that no patch on show covers, at every `stride`th pixel."""
        left = self.state.damage[box.slices][::stride, ::stride].copy()
        for patch in self.shown_patches:
            if not (shared := patch.box & box).empty:
                x0, y0, x1, y1 = (-(-n // stride) for n in shared.within(box))
                rows, columns = np.arange(y0, y1) * stride + box.y0, np.arange(x0, x1) * stride + box.x0
                left[y0:y1, x0:x1] &= ~patch.area[np.ix_(rows - patch.box.y0, columns - patch.box.x0)]
        return left

    def _mostly_over(self, box: Box) -> int | None:
        characters = self.state.characters.items()
        return next((key for key, c in characters if (c.box & box).area > 0.6 * min(c.box.area, box.area)), None)

    def _record(self, *new: Step) -> None:
        """The store first: the window never shows what the project does not hold."""
        self.project.record(self.rubbing.id, *new)
        for step in new:
            self.state.apply(step)
        self._changed()

    def _changed(self) -> None:
        self.proposal = None
        self.version += 1
        patches = {number: self.candidates[number].patch.under(self.state.damage) for number in self.state.accepted}
        self._in_force = {number: patch for number, patch in patches.items() if patch.area.any()}
