"""The open project and rubbing. The window's thread never touches the file: a clerk does, and hands back a sheet."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, QTimer, Signal

from taben.app.gui.threads import Lane
from taben.app.workbench import tasks
from taben.app.workbench.commissions import Commissions
from taben.app.workbench.desk import Desk
from taben.app.workbench.equipment import Equipment
from taben.app.workbench.opening import Incomplete
from taben.app.workbench.queue import Job, Queue, Status, Turns
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.wording import tr
from taben.app.workbench.worker import Worker
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Pixels
from taben.engine.imaging.large import pyramid, release_all
from taben.engine.progress import watching
from taben.projects.store.project import Project, Rubbing

FOLLOWING = 2000
"""Milliseconds between looks at what another program may have written."""
FIRST_FRAMES = 400
"""Milliseconds in which a rubbing that has just opened has the processor to itself."""


class Standing(NamedTuple):
    """All that the window shows of a project."""

    project: Project | None = None
    rubbings: tuple[Rubbing, ...] = ()
    desk: Desk | None = None
    levels: tuple[Pixels, ...] = ()
    sheet: Sheet | None = None
    known_text: str = ""
    can_undo: bool = False
    can_redo: bool = False

    @property
    def kin(self) -> list[Rubbing]:
        """The rubbings of the open one's stone, itself among them."""
        return [rubbing for rubbing in self.rubbings if self.sheet and self.sheet.rubbing.is_kin(rubbing)]


class Session(QObject):
    opened = Signal()
    """Another rubbing, or none. `changed` follows."""
    changed = Signal()
    queued = Signal()
    said = Signal(str)
    warned = Signal(str)

    def __init__(self, parent: QObject, equipment: Equipment) -> None:
        super().__init__(parent)
        self.equipment, self.now = equipment, Standing()
        self._latest = Standing()
        """The clerk's, which may be ahead of `now`."""
        self._warm = False
        self.clerk, self.warming = Lane(self), Lane(self)
        self.worker, self.librarian = Worker(), Worker()
        """One runs the models. The other looks up texts, which need not wait for them."""
        self.queue = Queue(lambda job: self.clerk.send(partial(self._job_changed, job, job.status)))
        self.clerk.failed.connect(self.warned)
        self._timer = QTimer(self, interval=FOLLOWING)
        self._timer.timeout.connect(self._follow)
        self._timer.start()

    @property
    def sheet(self) -> Sheet | None:
        return self.now.sheet

    @property
    def writable(self) -> bool:
        return bool(self.now.project and not self.now.project.read_only)

    def open(self, find: Callable[[], Project], *, stay: bool = False) -> None:
        """The project that `find` gives, which may be the open one with scans added. If it fails, nothing changes.

        A new rubbing goes on show, unless the window is to `stay`.
        """

        def work() -> str:
            try:
                project, warning = find(), ""
            except Incomplete as error:
                project, warning = error.project, str(error)
            before = self._latest
            same = before.project and before.project.path.exists() and before.project.path.samefile(project.path)
            project = before.project if same and before.project else project
            project.catch_up()
            rubbings = project.rubbings()
            new = [rubbing for rubbing in rubbings if not same or rubbing.id not in {r.id for r in before.rubbings}]
            if new and not stay:
                last = project.last_worked_on
                self._lay_out(project, next((rubbing for rubbing in new if rubbing.id == last), new[0]))
            elif not same:
                self._latest = Standing(project)
            if not same:
                self.queue.cancel(*self.queue.jobs)
                if before.project:
                    before.project.release()
            project.claim()
            return warning

        def announce(warning: str) -> None:
            if warning:
                self.warned.emit(warning)
            elif self.now.project and self.writable:
                self.said.emit(tr("Every step is kept in {path}", path=self.now.project.path))

        self._run(work, announce)

    def turn_to(self, rubbing: Rubbing) -> None:
        def work(project: Project) -> None:
            if project is self._latest.project:
                self._lay_out(project, rubbing)

        if project := self.now.project:
            self._run(partial(work, project))

    def edit[T](
        self, change: Callable[[Desk], T], then: Callable[[T], object] | None = None, desk: Desk | None = None
    ) -> None:
        """On the rubbing that is on show now, whichever is by the time its turn comes."""

        def work(desk: Desk) -> T:
            desk.reload()
            return change(desk)

        if desk := desk or self.now.desk:
            self._run(partial(work, desk), then)

    def travel(self, move: Callable[[Project], int | None]) -> None:
        """Undo or redo, and show the rubbing that it changed."""

        def work(desk: Desk) -> bool:
            if (changed := move(desk.project)) in {None, desk.rubbing.id}:
                return False
            self._lay_out(desk.project, next(r for r in desk.project.rubbings() if r.id == changed))
            return True

        elsewhere = tr("That undo or redo changed this rubbing, not the one you had open.")
        self.edit(work, lambda turned: self.said.emit(elsewhere if turned else ""))

    def commission(
        self, title: str, turns: Callable[[Commissions], Turns], *, urgent: bool = False, undivided: bool = False
    ) -> Job | None:
        """The job begins once the edits that were made before it are in the project."""
        if not (project := self.now.project):
            return None
        if project.read_only:
            self.warned.emit(f"{project.path}: {project.read_only}")
            return None

        def in_turn(commissions: Commissions) -> Turns:
            self.clerk.wait_for(project.catch_up)
            return (yield from turns(commissions))

        commissions = Commissions(project, self.worker, self.equipment, self._write)
        return self.queue.add(title, in_turn(commissions), urgent=urgent, undivided=undivided)

    def close(self) -> None:
        self._timer.stop()
        self.warming.abandon()
        self.queue.cancel(*self.queue.jobs)
        for worker in (self.worker, self.librarian):
            worker.close()
        self.queue.close()
        self.clerk.close()
        if self._latest.project:
            self._latest.project.release()

    def _run[T](self, work: Callable[[], T], then: Callable[[T], object] | None = None) -> None:
        self.clerk.run(partial(self._and_publish, work), then)

    def _write[T](self, change: Callable[[], T]) -> T:
        with watching(lambda *_: None):  # It is too late to cancel.
            return self.clerk.wait_for(partial(self._and_publish, change))

    def _follow(self) -> None:
        def look() -> None:
            with suppress(TabenError):
                project, desk = self._latest.project, self._latest.desk
                drawn = project and desk and project.count_candidates(desk.rubbing.id) != len(desk.proposals)
                if project and (project.catch_up() or drawn):
                    self._publish()

        if self.now.project and not self.clerk.busy:
            self.clerk.run(look)

    def _lay_out(self, project: Project, rubbing: Rubbing) -> None:
        desk = Desk(project, rubbing)
        self._latest = Standing(project, desk=desk, levels=pyramid(desk.scan.pixels))
        release_all(heap=True)

    def _and_publish[T](self, work: Callable[[], T]) -> T:
        """Whatever comes of the work, the window is shown the project as it now is."""
        try:
            result = work()
        except TabenError, MemoryError:
            with suppress(TabenError):
                self._publish()
            raise
        self._publish()
        return result

    def _publish(self) -> None:
        project, desk = self._latest.project, self._latest.desk
        if not project:
            return
        project.catch_up()
        rubbings = tuple(project.rubbings())
        latest = self._latest._replace(rubbings=rubbings, can_undo=project.can_undo, can_redo=project.can_redo)
        if desk:
            desk.rubbing = next(rubbing for rubbing in rubbings if rubbing.id == desk.rubbing.id)
            desk.reload()
            sheet = desk.sheet(shown=True).worked_out()
            latest = latest._replace(known_text=project.known_text(desk.rubbing), sheet=sheet)
        self._latest = latest
        self.clerk.send(partial(self._show, latest))

    def _show(self, standing: Standing) -> None:
        before, self.now = self.now, standing
        if standing.desk is not before.desk or standing.project is not before.project:
            self.opened.emit()
        self.changed.emit()
        if standing.desk and self.writable and not self._warm:
            self._warm = True  # Load the model while the user is still looking.
            warm_up = partial(self.worker.call, tasks.warm_up, self.equipment.of(self.equipment.models[0]))
            QTimer.singleShot(FIRST_FRAMES, self, lambda: self.warming.run(warm_up))

    def _job_changed(self, job: Job, status: Status) -> None:
        self.queued.emit()
        if status is Status.DONE:
            self.said.emit(job.outcome)
        elif status is Status.FAILED:
            self.warned.emit(job.outcome)
            if error := job.error:
                job.error = None
                raise error
