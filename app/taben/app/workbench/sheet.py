"""A desk at one moment, which the window can look at while the desk is being changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Character
from taben.engine.restoring.values import State as CharacterState
from taben.projects.editions.record import UNREAD_STATES, Entry
from taben.projects.store.candidates import CONTRADICTED, Proposal
from taben.projects.store.project import Rubbing
from taben.projects.store.steps import State

type Subject = int | Box
"""What candidates are for: a character by its key, or a hole that belongs to none."""

GRAZED = 0.01
"""No more of its box than this is a neighbour's damage, and calls for no restoration."""


@dataclass(frozen=True)
class Sheet:
    rubbing: Rubbing
    scan: Scan
    state: State
    """Its mask alone is the desk's own, and not a copy."""
    lines: list[list[int]]
    grades: dict[int, float]
    entries: dict[int, Entry]
    patches: dict[int, Patch]
    """The accepted ones by number, oldest first."""
    proposals: dict[int, Proposal]
    stale: frozenset[int]
    """The proposals whose mask has changed since they were drawn."""
    rebrushed: list[Box]

    @property
    def bounds(self) -> Box:
        return Box.of(self.scan.pixels)

    @cached_property
    def order(self) -> list[int]:
        return [key for line in self.lines for key in line]

    @cached_property
    def holes(self) -> list[Box]:
        """Those that have candidates worth looking at."""
        holes: list[Box] = []
        for proposal in self._by_character.get(None, ()):
            wanted = proposal.number in self.patches or proposal.number not in self.stale
            if wanted and proposal.box not in holes and not any(belongs(proposal, hole, {}) for hole in holes):
                holes.append(proposal.box)
        return holes

    @cached_property
    def doubtful(self) -> list[Subject]:
        """What waits for a decision, in reading order."""
        characters = [key for key in self.order if is_unsettled(self.state.characters[key]) or self.is_waiting(key)]
        return [*characters, *(hole for hole in self.holes if self.pending(hole) and not self.accepted(hole))]

    @cached_property
    def restored(self) -> list[Subject]:
        return [subject for subject in self.subjects if self.accepted(subject)]

    def worked_out(self) -> Sheet:
        """With all that it keeps at hand, so that the window's thread need not go through the page."""
        _ = self.doubtful, self.restored
        return self

    @property
    def subjects(self) -> list[Subject]:
        return [*self.order, *self.holes]

    def has(self, subject: Subject) -> bool:
        return subject in (self.holes if isinstance(subject, Box) else self.state.characters)

    def box(self, subject: Subject) -> Box:
        return subject if isinstance(subject, Box) else self.state.characters[subject].box

    def is_waiting(self, key: int) -> bool:
        """It is damaged, and the editor has neither accepted a restoration, nor rejected all, nor given it up."""
        if (
            self.grades[key] <= GRAZED
            or self.entries[key].restored
            or self.state.characters[key].state in UNREAD_STATES
        ):
            return False
        return bool(self.pending(key)) or not any(p.number in self.state.rejected for p in self._fitting(key))

    def can_be_drawn(self, key: int) -> bool:
        """Not one that Taben has looked at, and cannot read."""
        character = self.state.characters[key]
        return self.is_waiting(key) and bool(character.taken_for() or not character.guess)

    def lacks_candidates(self, key: int) -> bool:
        return self.can_be_drawn(key) and not self.pending(key)

    def candidates(self, subject: Subject) -> list[Proposal]:
        """Oldest first."""
        if isinstance(subject, Box):
            return [proposal for proposal in self._by_character.get(None, ()) if belongs(proposal, subject, {})]
        own = self._by_character.get(subject, ())
        return [p for p in own if p.number in self.state.accepted or belongs(p, subject, self.state.characters)]

    def accepted(self, subject: Subject) -> Proposal | None:
        return next((p for p in reversed(self.candidates(subject)) if p.number in self.patches), None)

    def pending(self, subject: Subject) -> list[Proposal]:
        """Those that fit the mask and the reading as they now are, and are neither accepted nor rejected."""
        decided = self.state.rejected | self.state.accepted.keys()
        return [proposal for proposal in self._fitting(subject) if proposal.number not in decided]

    def foremost(self, subject: Subject) -> Proposal | None:
        return max(self.pending(subject), key=lambda proposal: proposal.precedence, default=None)

    def against(self, proposal: Proposal) -> str | None:
        """The reading that the traces favour, if its check or the editor's weighing contradicts the one it draws."""
        weighed = self.state.weighings.get(-1 if proposal.character is None else proposal.character)
        found = [proposal.provenance.get("traces", {}), *(weighed.detail["rivals"] if weighed else ())]
        lost = (one for one in found if one.get("verdict") == CONTRADICTED and one["reading"] == proposal.reading)
        return next((one["against"] for one in lost), None)

    def subject_at(self, x: float, y: float) -> Subject | None:
        """A restored pixel is its restoration's, whichever box it lies in."""
        pixel = Box(0, 0, 1, 1).moved(int(x // 1), int(y // 1))
        for number, patch in reversed(self.patches.items()):
            if not (patch.box & pixel).empty and patch.area[pixel.within(patch.box).slices].any():
                if (key := self.state.accepted[number]) is not None:
                    return key
                return next(hole for hole in self.holes if belongs(self.proposals[number], hole, {}))
        under = [subject for subject in self.subjects if not (self.box(subject) & pixel).empty]
        return min(under, key=lambda subject: self.box(subject).side, default=None)

    def inside(self, region: Box) -> list[int]:
        """The characters that lie mostly in it, in reading order."""
        return [key for key in self.order if (self.box(key) & region).area > self.box(key).area / 2]

    def next_doubtful(self, after: Subject | None, *, back: bool = False) -> Subject | None:
        """Going round."""
        everything = self.subjects[:: -1 if back else 1]
        start, doubtful = everything.index(after) + 1 if after in everything else 0, set(self.doubtful)
        return next((subject for subject in everything[start:] + everything[:start] if subject in doubtful), None)

    def _fitting(self, subject: Subject) -> list[Proposal]:
        reading = None if isinstance(subject, Box) else self.state.characters[subject].taken_for()
        fresh = (proposal for proposal in self.candidates(subject) if proposal.number not in self.stale)
        return [p for p in fresh if not reading or p.reading == reading or not is_guided(p)]

    @cached_property
    def _by_character(self) -> dict[int | None, list[Proposal]]:
        grouped: dict[int | None, list[Proposal]] = {}
        for proposal in self.proposals.values():
            grouped.setdefault(proposal.character, []).append(proposal)
        return grouped


def belongs(proposal: Proposal, subject: Subject, characters: Mapping[int, Character]) -> bool:
    """A key may have been another character's before an undo, so the boxes must agree too."""
    if isinstance(subject, Box):
        return proposal.character is None and 2 * (proposal.box & subject).area > max(proposal.box.area, subject.area)
    drawn, box = proposal.subject_box, characters[subject].box
    return proposal.character == subject and 3 * (drawn & box).area > min(box.area, drawn.area)


def is_guided(proposal: Proposal) -> bool:
    """Neither Orpaint nor another rubbing takes a reading, so their candidates fit any."""
    return proposal.model not in {"orpaint", None}


def is_unsettled(character: Character) -> bool:
    """Taben has read it, with some doubt, and the editor has not."""
    decided = character.reading or character.state
    return bool(character.guess and character.guess.state is not CharacterState.CLEAR and not decided)
