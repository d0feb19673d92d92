"""One rubbing of an open project: its scan, and the state that its steps add up to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from threading import Lock

import numpy as np

from taben.app.workbench.sheet import Sheet, belongs
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, grade
from taben.engine.imaging.large import blank, release_all, stowed
from taben.engine.progress import watching
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Candidate, Character
from taben.projects.editions.record import entry_of
from taben.projects.store import marks
from taben.projects.store.candidates import Proposal
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import WINDOW, Kind, Stamp, State, Step, replay

KEPT_CANDIDATES = 24
LAID_OUT = frozenset({Kind.CLEAR, Kind.SET_CHARACTERS, Kind.REMOVE_CHARACTER, Kind.ARRANGE})


class Desk:
    """For one thread at a time, but for `candidate`. Other threads look at a `sheet`."""

    def __init__(self, project: Project, rubbing: Rubbing) -> None:
        self.project, self.rubbing = project, rubbing
        self.scan = project.source(rubbing).decode(rubbing.page)
        self.bounds = Box.of(self.scan.pixels)
        self.state = State(blank(*self.scan.pixels.shape[:2]))
        self.steps: list[Step] = []
        self.proposals: dict[int, Proposal] = {}
        self._loading = Lock()
        self._loaded = lru_cache(KEPT_CANDIDATES)(lambda number: _stowed(project.candidates([number])[number]))
        self._accepted: dict[int, Candidate] = {}
        self._in_force: dict[int, Patch] = {}
        self._shown: dict[int, Patch] = {}
        self._grades: dict[Box, float] = {}
        self._fingerprints: dict[Box, str] = {}
        self._lines: list[list[int]] | None = None
        self._rebrushed: list[Box] = []
        self._head: int | None = None
        self.reload()

    def reload(self, upto: int | None = None) -> None:
        """Follow the project after undo, redo or another's work, or go to the step `upto`."""
        release_all()
        after = next(reversed(self.proposals), 0)
        self.proposals |= {p.number: p for p in self.project.proposals(self.rubbing.id, after)}
        if (head := upto or self.project.head) == self._head:
            return
        steps = self.project.steps(self.rubbing.id, head)
        shared = sum(ours.stamp.id == theirs.stamp.id for ours, theirs in zip(self.steps, steps, strict=False))
        self._follow(self.steps[shared:], steps[shared:])
        self._head = head

    def record(self, *new: Step) -> None:
        """As one act. The store first: the window never shows what the project does not hold."""
        if new:
            self._head = self.project.record(self.rubbing.id, *new, via=WINDOW)
            first = self._head - len(new) + 1
            self._follow([], [replace(step, stamp=Stamp(number)) for number, step in enumerate(new, first)])

    @property
    def patches(self) -> list[Patch]:
        """The accepted ones, oldest first. Where the brushing is erased, the scan shows again."""
        return list(self._shown.values())

    def patches_by_evidence(self) -> tuple[list[Patch], list[Patch]]:
        """Those that a model drew, and those that another rubbing attests."""
        shown = [(self.proposals[number].model, patch) for number, patch in self._in_force.items() if patch.area.any()]
        return [patch for model, patch in shown if model], [patch for model, patch in shown if not model]

    @property
    def restored(self) -> dict[int | None, Candidate]:
        """By character."""
        return {self.state.accepted[number]: self._accepted[number] for number in self._shown}

    def candidate(self, number: int) -> Candidate:
        with self._loading:  # The canvas, the gallery and the clerk all ask for the same one at once.
            return self._loaded(number)

    def character(self, key: int) -> Character:
        if key not in self.state.characters:
            raise TabenError(tr("That character has been removed."))
        return self.state.characters[key]

    def page(self) -> Page:
        return Page(self.scan.pixels, self.state.damage, self.state.characters)

    def witness(self) -> tuple[Witness, list[int]]:
        """And the key of each of its characters."""
        lines, state = self.state.lines(), self.state
        transcript = Transcript.given([[state.characters[key] for key in line] for line in lines], [], state.damage)
        return Witness(self.rubbing.name, self.scan.pixels, transcript), [key for line in lines for key in line]

    def candidates_of(self, key: int) -> list[Candidate]:
        """For this character: the accepted one, and then the others, newest first."""
        numbers = [n for n, proposal in self.proposals.items() if belongs(proposal, key, self.state.characters)]
        return [self.candidate(n) for n in sorted(numbers, key=lambda n: (n not in self._in_force, -n))]

    def sheet(self, *, shown: bool = False) -> Sheet:
        """One that is to be `shown` lists where the mask has changed since the last that was."""
        state, restored = self.state, self.restored
        self._lines = state.lines() if self._lines is None else self._lines
        grades = {key: self._grade(character.box) for key, character in state.characters.items()}
        rebrushed, self._rebrushed = (self._rebrushed, []) if shown else ([], self._rebrushed)
        return Sheet(
            self.rubbing,
            self.scan,
            state.copied(),
            self._lines,
            grades,
            {key: entry_of(key, c, grades[key], restored.get(key)) for key, c in state.characters.items()},
            dict(self._shown),
            dict(self.proposals),
            frozenset(number for number, proposal in self.proposals.items() if self._is_stale(proposal)),
            rebrushed,
        )

    def _grade(self, box: Box) -> float:
        if box not in self._grades:
            self._grades[box] = grade(self.state.damage, box)
        return self._grades[box]

    def _is_stale(self, proposal: Proposal) -> bool:
        if not (made := proposal.provenance.get("made_from")):
            return False
        if (box := Box(*made["mask_box"])) not in self._fingerprints:
            self._fingerprints[box] = marks.fingerprint(self.state.damage, box)
        return bool(self._fingerprints[box] != made["mask_sha256"])

    def _follow(self, undone: Sequence[Step], done: Sequence[Step]) -> None:
        """Only the part of the mask that the undone steps touched is made anew."""
        kept, damage = self.steps[: len(self.steps) - len(undone)], self.state.damage
        state = State.over(damage, [*kept, *done]) if undone or not kept else self.state
        for step in done if state is self.state else ():
            state.note(step)
        with watching(lambda *_: None):  # A cancel here would leave the mask half made.
            for region in dict.fromkeys(filter(None, map(self._reach, undone))):
                marks.wipe(damage[region.slices])
                replay(kept, damage[region.slices], region)
            replay(done, damage, self.bounds)
        self.state, self.steps = state, [*kept, *done]
        if any(step.kind in LAID_OUT for step in (*undone, *done)):
            self._lines = None
        regions = list(filter(None, map(self._reach, (*undone, *done))))
        self._forget(regions if len(regions) < 20 else [self.bounds])

    def _reach(self, step: Step) -> Box | None:
        return self.bounds if step.kind is Kind.CLEAR else step.brushed

    def _forget(self, regions: list[Box]) -> None:
        def spared(box: Box) -> bool:
            return all((box & region).empty for region in regions)

        self._rebrushed = [self.bounds] if len(self._rebrushed) > 50 else self._rebrushed + regions
        self._grades = {box: share for box, share in self._grades.items() if spared(box)}
        self._fingerprints = {box: digest for box, digest in self._fingerprints.items() if spared(box)}
        self._accepted = {n: self._accepted.get(n) or self.candidate(n) for n in self.state.accepted}
        whole = {number: patch for number, patch in self._in_force.items() if spared(patch.box)}
        self._in_force = {n: whole.get(n) or self._still_brushed(c.patch) for n, c in self._accepted.items()}
        self._shown = {n: p for n, p in self._in_force.items() if (n in self._shown if n in whole else _shows(p))}

    def _still_brushed(self, patch: Patch) -> Patch:
        """As a rule all of it, and then it takes no more memory."""
        part = patch.under(self.state.damage)
        same = np.array_equal(part.area, patch.area)
        patch.release()
        return patch if same else part


def _shows(patch: Patch) -> bool:
    found = bool(patch.area.any())
    patch.release()
    return found


def _stowed(candidate: Candidate) -> Candidate:
    doubt = None if candidate.doubt is None else stowed(candidate.doubt)
    return replace(candidate, patch=candidate.patch.stowed(), doubt=doubt)


def state_of(project: Project, rubbing: Rubbing) -> State:
    """Without its mask, and so without opening the scan."""
    return State.over(np.zeros((0, 0), bool), project.steps(rubbing.id))
