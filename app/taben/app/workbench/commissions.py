"""The jobs that go in the queue. Each result is stored with the rubbing that it was asked for, as it comes."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from taben.app.workbench import hands, tasks
from taben.app.workbench.accounts import learning_told, rivals_told, self_test_told
from taben.app.workbench.desk import state_of
from taben.app.workbench.equipment import Equipment
from taben.app.workbench.findings import Finding
from taben.app.workbench.lookups import pasted
from taben.app.workbench.queue import Turns
from taben.app.workbench.sheet import Subject
from taben.app.workbench.tasks import Address
from taben.app.workbench.wording import tr
from taben.app.workbench.worker import Worker
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box
from taben.engine.learning.values import Learnt
from taben.engine.progress import advance, watching
from taben.engine.text.books import Book
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import WINDOW, Kind, Step
lazy from taben.app.workbench import attesting

TURN = 0.4
"""Seconds."""


@dataclass(frozen=True)
class Commissions:
    project: Project
    worker: Worker
    equipment: Equipment
    write: Callable[[Callable[[], Any]], Any]
    """Runs a change on the one thread that writes the project, and waits for it."""

    def read(self, rubbings: Sequence[Rubbing], text: Book | None = None) -> Turns:
        """Against `text`, or else the stone's known text, and the user's corpus."""
        count, unmatched = 0, False
        for number, rubbing in enumerate(rubbings, 1):
            known = text or pasted(self.project.known_text(rubbing))
            finding = self.worker.call(tasks.read, self._address(rubbing), self.equipment.for_reading, known)
            if text and finding.unmatched:
                raise TabenError(tr("{name} does not fit what can be read on this rubbing.", name=text.title))
            self._take(rubbing, finding)
            count, unmatched = count + len(finding.characters), unmatched or bool(known and finding.unmatched)
            yield number / len(rubbings)
        if unmatched:
            return tr("Characters read: {count}. The known text does not fit them.", count=count)
        if count:
            return tr("Characters read: {count}. Press Ctrl+G to review the doubtful ones.", count=count)
        return tr("No characters were found. Box them by hand, or mark the damage and use Orpaint.")

    def detect(self, rubbing: Rubbing, region: Box | None, sensitivity: float) -> Turns:
        if not state_of(self.project, rubbing).characters:
            yield from (share / 2 for share in self.read([rubbing]))
        settings = self.equipment.for_reading
        self._take(
            rubbing, found := self.worker.call(tasks.detect, self._address(rubbing), settings, region, sensitivity)
        )
        return tr("Damaged characters: {count}.", count=sum(character.damaged for character in found.characters))

    def restore(self, rubbing: Rubbing, subjects: Sequence[Subject]) -> Turns:
        """Each time with a new seed, so asking again gives other candidates."""
        models, seed, count = self.equipment.models, self.project.count_candidates(rubbing.id), 0
        wanted = [(s, model) for s in subjects for model in (["orpaint"] if isinstance(s, Box) else models)]
        for number, (subject, model) in enumerate(wanted, 1):
            count += self._draw(rubbing, subject, model, seed)
            yield number / len(wanted)
        if not count:
            raise TabenError(tr("No damage is painted on this character. Brush over its damage first."))
        return tr("New candidates: {count}.", count=count)

    def restore_all(self, rubbings: Sequence[Rubbing], region: Box | None = None) -> Turns:
        """Whatever has no candidate yet. The untouched leaves of a stone that has been read are read first.

        Other untouched rubbings are left, since they may be bones.
        """
        every = self.project.rubbings()
        written, marked = self.project.having(Kind.SET_CHARACTERS), self.project.having(Kind.PAINT)
        begun, stones = written | marked, {rubbing.stone for rubbing in every if rubbing.id in written} - {""}
        unread = [rubbing for rubbing in rubbings if rubbing.id not in begun and rubbing.stone in stones]
        ready, reading = [r for r in rubbings if r.id in begun or r in unread], len(unread) / len(rubbings) / 2
        yield from (reading * share for share in self.read(unread))
        count = 0
        for share, drawn in self._draw_lacking(ready, region):
            count += drawn
            yield reading + (1 - reading) * share
        told = [tr("New candidates: {count}. They wait in the review (Ctrl+G).", count=count)] if count else []
        if left := len(rubbings) - len(ready):
            told.append(tr("Rubbings that must first be read, or have their damage marked: {count}.", count=left))
        return " ".join(told) or tr("There is nothing new to restore.")

    def weigh(self, rubbing: Rubbing, key: int, readings: Sequence[str]) -> Turns:
        step = self.worker.call(tasks.weigh, self._address(rubbing), self.equipment.of("cinet"), key, readings)
        self._record(rubbing, step)
        yield 1
        return rivals_told(step)

    def self_test(self, rubbing: Rubbing, key: int | None) -> Turns:
        """With one character's damage, or for None, with the page's."""
        equipment, text = self.equipment, pasted(self.project.known_text(rubbing))
        settings = equipment.for_reading, equipment.of(equipment.models[0])
        self._record(rubbing, step := self.worker.call(tasks.self_test, self._address(rubbing), *settings, key, text))
        yield 1
        return tr("Self-test: {result}.", result=self_test_told(step))

    def collate(self, rubbing: Rubbing, others: Sequence[Rubbing]) -> Turns:
        """Those that have no characters yet are read first."""
        if unread := [one for one in (rubbing, *others) if not state_of(self.project, one).characters]:
            yield from (share / 2 for share in self.read(unread))
        found: list[Step] = []
        for number, other in enumerate(others, 1):
            if state_of(self.project, other).characters:
                address = self._address(rubbing)
                if collated := self.worker.call(tasks.collate, address, self.equipment.for_reading, other):
                    self._write(partial(attesting.keep, self.project, rubbing, collated, WINDOW))
                    found.append(collated.steps[0])
            yield 1 - (1 - number / len(others)) / (1 + bool(unread))
        if not found:
            raise TabenError(tr("They are of different stones, or of parts of one that have too little in common."))
        shared, differing = (sum(len(step.detail[name]) for step in found) for name in ("registered", "differences"))
        return tr("Characters registered: {shared}. They differ in {count}.", shared=shared, count=differing)

    def learn(self, rubbing: Rubbing) -> Turns:
        """In a process of its own, and in turns that only wait, so that a click on a character can pass it."""
        teachers, learner, shares = hands.teachers(self.project, rubbing), Worker(), deque([0.0], 1)

        def work() -> Learnt:
            with watching(lambda _, share: shares.append(share)):
                return learner.call(hands.learnt, self.project.path, teachers, self.equipment.of("cinet"))

        with ThreadPoolExecutor(1) as thread, closing(learner):
            job = thread.submit(work)
            while not wait([job], TURN).done:
                yield shares[0]
        advance("Storing", 1)
        return learning_told(self.write(partial(hands.keep, self.project, rubbing, job.result(), WINDOW)))

    def _record(self, rubbing: Rubbing, step: Step) -> None:
        self._write(partial(self.project.record, rubbing.id, step, via=WINDOW))

    def _draw_lacking(self, rubbings: Sequence[Rubbing], region: Box | None) -> Iterator[tuple[float, int]]:
        """The share that is done, and how many more were drawn. Orpaint takes what has no characters."""
        for number, rubbing in enumerate(rubbings):
            boxes = [character.box for character in state_of(self.project, rubbing).characters.values()]
            written = any(not region or 2 * (box & region).area > box.area for box in boxes)
            address, seed = self._address(rubbing), self.project.count_candidates(rubbing.id)
            wanted = [
                (subject, model)
                for model in (self.equipment.models if written else ["orpaint"])
                for subject in self.worker.call(tasks.wanting, address, model, region)
            ]
            for done, (subject, model) in enumerate(wanted, 1):
                yield (number + done / len(wanted)) / len(rubbings), self._draw(rubbing, subject, model, seed)

    def _draw(self, rubbing: Rubbing, subject: Subject, model: str, seed: int) -> int:
        candidates = self.worker.call(tasks.restore, self._address(rubbing), self.equipment.of(model), subject, seed)
        if candidates:
            self._write(partial(self.project.add_candidates, rubbing.id, candidates))
        return len(candidates)

    def _take(self, rubbing: Rubbing, finding: Finding) -> None:
        def record() -> None:
            if new := finding.steps(state_of(self.project, rubbing)):
                self.project.record(rubbing.id, *new, via=WINDOW)

        self._write(record)

    def _write(self, change: Callable[[], object]) -> None:
        advance("Storing", 1)  # A job that was cancelled meanwhile changes nothing.
        self.write(change)

    def _address(self, rubbing: Rubbing) -> Address:
        return Address.of(self.project, rubbing)
