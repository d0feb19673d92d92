"""What the user does to the open rubbing, passed on to its desk or to the queue."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from operator import or_
from typing import Any

from PySide6.QtCore import QPointF

from taben.app.gui.focus import Focus
from taben.app.workbench import boxes, deciding, lending, marking, retouching, transcribing
from taben.app.workbench.desk import Desk
from taben.app.workbench.equipment import MODELS
from taben.app.workbench.queue import Job
from taben.app.workbench.sheet import Subject
from taben.app.workbench.wording import tr
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import State
from taben.engine.text.books import Book
from taben.projects.store import steps
from taben.projects.store.project import Rubbing


class Editing:
    def __init__(self, focus: Focus) -> None:
        self.focus, self.session = focus, focus.session

    @property
    def region(self) -> Box | None:
        """What is selected, as one box. None stands for the page."""
        if self.focus.region or not (self.focus.subjects and (sheet := self.session.sheet)):
            return self.focus.region
        return reduce(or_, ((box := sheet.box(subject)).grown(box.side // 4) for subject in self.focus.subjects))

    def click(self, point: QPointF, *, adding: bool) -> None:
        subject = self.session.sheet.subject_at(point.x(), point.y()) if self.session.sheet else None
        if subject is not None:
            (self.focus.toggle if adding else self.focus.select)(subject)
        elif not adding:
            self.focus.select()

    def select_region(self, region: Box) -> None:
        if (sheet := self.session.sheet) and not (region := region & sheet.bounds).empty:
            self.focus.select(*sheet.inside(region), region=region)

    def select_all(self) -> None:
        if sheet := self.session.sheet:
            self.select_region(sheet.bounds)

    def draw_box(self, box: Box) -> None:
        self._edit(lambda desk: boxes.draw(desk, box), self.focus.select)

    def place(self, moved: Mapping[int, Box]) -> None:
        self._edit(lambda desk: boxes.place(desk, moved))

    def remove(self) -> None:
        self._edit(partial(boxes.remove, keys=self.focus.keys))

    def split(self) -> None:
        if (key := self.focus.key) is not None:
            self._edit(partial(boxes.split, key=key), lambda keys: self.focus.select(*keys))

    def merge(self) -> None:
        self._edit(partial(boxes.merge, keys=self.focus.keys), self.focus.select)

    def shift(self, by: int) -> None:
        if (key := self.focus.key) is not None:
            self._edit(partial(boxes.shift, key=key, by=by))

    def direct(self, direction: boxes.Direction) -> None:
        self._edit(partial(boxes.direct, direction=direction))

    def mark(self, shape: marking.Shape, *, erase: bool) -> None:
        self._edit(partial(marking.mark, shape=shape, erase=erase))

    def mark_spall(self, point: QPointF, *, erase: bool) -> None:
        self._edit(lambda desk: marking.mark(desk, marking.spall_at(desk, point.x(), point.y()), erase=erase))

    def grow(self, *, shrink: bool) -> None:
        region = self.region
        self._edit(lambda desk: marking.grow(desk, region or desk.bounds, shrink=shrink))

    def touch_up(self, stroke: marking.Stroke, *, erase: bool) -> None:
        if not (chosen := self.focus.chosen) or not (sheet := self.session.sheet):
            self.session.warned.emit(tr("Choose a candidate to touch up."))
            return

        def draw(desk: Desk) -> int:
            number = chosen.number  # Strokes that were made in quick succession build on each other.
            for later in (proposal for proposal in desk.proposals.values() if proposal.number not in sheet.proposals):
                number = later.number if later.provenance.get("touched_up", {}).get("from") == number else number
            return retouching.touch_up(desk, number, stroke, erase=erase)

        def show(number: int) -> None:
            if self.session.sheet and self.focus.subject == subject:
                self.focus.choose(self.session.sheet.proposals[number])

        subject = self.focus.subject
        self._edit(draw, show)

    def set_readings(
        self,
        readings: Mapping[int, str | None],
        citation: str | None = None,
        then: Callable[[None], object] | None = None,
    ) -> None:
        self._edit(lambda desk: transcribing.set_readings(desk, readings, citation), then)

    def set_state(self, state: State | None, then: Callable[[None], object] | None = None) -> None:
        if (key := self.focus.key) is not None:
            self._edit(partial(transcribing.set_state, key=key, state=state), then)

    def accept(self, then: Callable[[None], object] | None = None) -> None:
        if (subject := self.focus.subject) is not None:
            number = self.focus.chosen.number if self.focus.chosen else None
            self._edit(partial(deciding.accept, subject=subject, number=number), then)

    def reject(self, then: Callable[[None], object] | None = None) -> None:
        if chosen := self.focus.chosen:
            self._edit(partial(deciding.reject, number=chosen.number), then)

    def accept_above(self, least: float, then: Callable[[], object]) -> None:
        def tell(count: int) -> None:
            self.session.said.emit(tr("Characters accepted: {count}.", count=count))
            then()

        self._edit(partial(deciding.accept_above, least=least), tell)

    def give_text(self, text: str) -> None:
        """It is kept for the stone's other rubbings too."""
        self._edit(lambda desk: desk.record(steps.set_text(text)), lambda _: self.read())

    def read(self, text: Book | None = None) -> None:
        if sheet := self.session.sheet:
            title = tr("Read {name}", name=sheet.rubbing.name)
            self.session.commission(title, lambda work: work.read([sheet.rubbing], text), urgent=True)

    def read_project(self) -> None:
        rubbings = self.session.now.rubbings
        self.session.commission(tr("Read the project"), lambda work: work.read(rubbings))

    def detect(self, sensitivity: float) -> None:
        if sheet := self.session.sheet:
            title, region = tr("Detect damage on {name}", name=sheet.rubbing.name), self.region
            self.session.commission(title, lambda work: work.detect(sheet.rubbing, region, sensitivity), urgent=True)

    def restore(self) -> None:
        """One character gets more candidates each time. A wider selection gets those that it lacks."""
        if not (sheet := self.session.sheet):
            return
        if self.focus.region or not self.focus.subjects:
            self.restore_page(self.focus.region)
            return
        damaged = [s for s in self.focus.subjects if isinstance(s, Box) or sheet.grades[s]]
        subjects: list[Subject] = damaged or self.focus.subjects[:1]
        self.focus.expect()
        self.session.said.emit("")
        title = self._titled(tr("Restore the selection"))
        self.session.commission(title, lambda work: work.restore(sheet.rubbing, subjects), urgent=len(subjects) == 1)

    def restore_page(self, region: Box | None = None) -> None:
        if sheet := self.session.sheet:
            title = self._titled(tr("Restore {name}", name=sheet.rubbing.name))
            self.session.commission(title, lambda work: work.restore_all([sheet.rubbing], region))

    def restore_project(self) -> None:
        rubbings = self.session.now.rubbings
        self.session.commission(
            self._titled(tr("Restore the project"), every=True), lambda work: work.restore_all(rubbings)
        )

    def weigh(self, key: int, readings: Sequence[str]) -> Job | None:
        if not (sheet := self.session.sheet):
            return None
        title = tr("Weigh {readings}", readings=" ".join(readings))
        return self.session.commission(title, lambda work: work.weigh(sheet.rubbing, key, readings), urgent=True)

    def choose_exemplar(self, exemplar: Mapping[str, Any] | None, reading: str | None = None) -> None:
        """A damaged character is then drawn after it."""

        def draw(_: None) -> None:
            if self.focus.key == key and key is not None and self.session.sheet and self.session.sheet.grades[key]:
                self.restore()

        if (key := self.focus.key) is not None:
            self._edit(partial(lending.choose, key=key, exemplar=exemplar, reading=reading), draw)

    def self_test(self, key: int | None) -> None:
        """With one character's damage, or for None, with the page's."""
        if not (sheet := self.session.sheet):
            return
        if not (any(sheet.grades.values()) if key is None else sheet.grades[key]):
            self.session.warned.emit(tr("There is no damage to test with. Read the page, or brush over the damage."))
            return
        title = tr("Self-test on {name}", name=sheet.rubbing.name)
        self.session.commission(title, lambda work: work.self_test(sheet.rubbing, key), undivided=True)

    def collate(self, others: Sequence[Rubbing]) -> Job | None:
        if not (sheet := self.session.sheet):
            return None
        title = tr("Collate {name}", name=sheet.rubbing.name)
        return self.session.commission(title, lambda work: work.collate(sheet.rubbing, others), urgent=True)

    def learn(self) -> None:
        if sheet := self.session.sheet:
            title = tr("Learn the hand of {name}", name=sheet.rubbing.stone or sheet.rubbing.name)
            self.session.commission(title, lambda work: work.learn(sheet.rubbing))

    def confirm(self) -> None:
        def tell(count: int) -> None:
            self.session.said.emit(
                tr("Readings confirmed: {count}. Those in doubt are left to the review.", count=count)
            )

        self._edit(partial(deciding.confirm, keys=self.focus.keys), tell)

    def accept_fills(self, numbers: Sequence[int]) -> None:
        def tell(count: int) -> None:
            self.session.said.emit(tr("Characters filled, as attested: {count}.", count=count))

        self._edit(partial(deciding.accept_fills, numbers=numbers), tell)

    def _titled(self, title: str, *, every: bool = False) -> str:
        """With the models that will draw: on a rubbing with no boxes that is Orpaint, unless it is `every` rubbing."""
        boxed = self.session.sheet and self.session.sheet.order
        models = self.session.equipment.models if boxed or every else ("orpaint",)
        return f"{title} ({', '.join(MODELS[model] for model in models)})"

    def _edit[T](self, change: Callable[[Desk], T], then: Callable[[T], object] | None = None) -> None:
        """`then` is dropped if another rubbing is on show by the time it is due."""
        desk = self.session.now.desk
        self.session.said.emit("")
        self.session.edit(change, lambda result: then and self.session.now.desk is desk and then(result))
