"""The main window: it passes what the user does to the desk, and mirrors the desk."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, override

from PySide6.QtCore import QPointF, QSignalBlocker, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QListWidget, QMainWindow, QStackedWidget, QWidget

from taben.app.gui import dialogs
from taben.app.gui.actions import Actions
from taben.app.gui.background import Background
from taben.app.gui.canvas import Canvas
from taben.app.gui.export_dialog import ExportDialog
from taben.app.gui.jobs import Jobs
from taben.app.gui.messages import MessageBar, Welcome
from taben.app.gui.panel import CharacterPanel
from taben.app.gui.tiles import Tiles
from taben.app.gui.tools import Drag, Tool
from taben.app.gui.widgets import chinese_families
from taben.app.workbench import opening
from taben.app.workbench.desk import Desk
from taben.app.workbench.exporting import Exporter, suggested_name
from taben.app.workbench.worker import Worker, outcome
from taben.engine.errors import TabenError
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Candidate, Settings
from taben.projects.choices import Choices
from taben.projects.store.project import Project, Rubbing


class Window(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.setWindowTitle("Taben")
        self.setAcceptDrops(True)
        font = self.font()
        font.setFamilies([self.fontInfo().family(), *reversed(chinese_families())])
        self.setFont(font)
        self.desk: Desk | None = None
        self.worker, self._jobs = Worker(settings), Jobs(self)
        self.background = Background(self, self._jobs)
        self._awaited: Future[Any] | None = None
        self._doing = ""
        self._rubbings: list[Rubbing] = []

        self.commands = commands = Actions(self)
        self.canvas, self.list, self.message = Canvas(), QListWidget(), MessageBar()
        self.panel = CharacterPanel(commands.restore, commands.accept, commands.reject)
        self._pages = QStackedWidget()
        self._pages.addWidget(Welcome(commands.open, commands.sample))
        self._pages.addWidget(self.canvas)
        self.setCentralWidget(self._pages)
        self._list_dock = self._dock("Rubbings", self.list, Qt.DockWidgetArea.LeftDockWidgetArea)
        self._panel_dock = self._dock("Character", self.panel, Qt.DockWidgetArea.RightDockWidgetArea)
        self.statusBar().addWidget(self.message, 1)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.resize(1200, 800)
        self._connect()
        self._mirror()

    def open_path(self, path: str | Path) -> None:
        self._load(partial(opening.open_path, path))

    def open_sample(self) -> None:
        self._load(opening.open_sample)

    def attach(self, path: Path) -> None:
        if desk := self.desk:
            work = partial(
                opening.attach, desk, path, lambda text: outcome(self.worker.read(desk.project, desk.rubbing, text))
            )
            self._in_background("Importing…", work, lambda _: self.message.say(f"Imported {path.name}"))

    def export(self, path: Path, choices: Choices, exporter: Exporter | None = None) -> None:
        if self.desk:
            write = (exporter or Exporter(self.desk, self.worker.redraw)).write
            self._in_background("Exporting…", partial(write, path, choices), self._exported)

    def _connect(self) -> None:
        commands, canvas = self.commands, self.canvas
        slots: dict[QAction, Callable[[], object]] = {
            commands.open: partial(self._ask, dialogs.ask_to_open, self.open_path),
            commands.address: partial(self._ask, dialogs.ask_for_address, self.open_path),
            commands.attach: partial(self._ask, dialogs.ask_to_attach, self.attach),
            commands.sample: self.open_sample,
            commands.export: self._ask_to_export,
            commands.quit: self.close,
            commands.undo: partial(self._travel, Project.undo),
            commands.redo: partial(self._travel, Project.redo),
            commands.zoom_in: partial(canvas.zoom_by, 1.5),
            commands.zoom_out: partial(canvas.zoom_by, 1 / 1.5),
            commands.fit: canvas.fit,
            commands.original: self._mirror,
            commands.read: self._read,
            commands.next: self._select_next,
            commands.restore: self._restore,
            commands.accept: partial(self._edit, Desk.accept),
            commands.reject: self._reject,
            commands.remove: partial(self._edit_selected, Desk.remove_character),
        }
        slots |= {action: partial(canvas.set_tool, tool) for tool, action in commands.tools.items()}
        for action, slot in slots.items():
            action.triggered.connect(lambda _=False, slot=slot: slot())
        commands.brush_size.valueChanged.connect(partial(setattr, canvas, "brush_size"))
        canvas.clicked.connect(self._clicked)
        canvas.dragged.connect(self._dragged)
        self.panel.reading.editingFinished.connect(self._take_reading)
        self.panel.reading.returnPressed.connect(self._restore)
        canvas.entered.connect(self.panel.reading.setFocus)
        canvas.entered.connect(self.panel.reading.selectAll)
        self.list.currentRowChanged.connect(self._turn_to)

    def _dock(self, title: str, widget: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = QDockWidget(title, self, features=QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        dock.setWidget(widget)
        self.addDockWidget(area, dock)
        return dock

    def _in_background[T](self, doing: str, work: Callable[[], T], then: Callable[[T], None]) -> None:
        def finish(job: Future[T]) -> None:
            with self._reporting():
                then(job.result())

        self.message.say(doing)
        self.background.run(doing, work, finish)

    def _load(self, open_project: Callable[[], Project], rubbing: int | None = None, note: str = "") -> None:
        def load() -> tuple[Tiles, str]:
            try:
                project, warning = open_project(), ""
            except opening.Incomplete as error:
                project, warning = error.project, str(error)
            if not (rubbings := project.rubbings()):
                raise TabenError(f"{project.path}: the project holds no rubbings")
            latest = [r for r in rubbings if r.name == rubbings[0].name][-1]  # A scan may have been restored twice.
            return Tiles(Desk(project, next((r for r in rubbings if r.id == rubbing), latest))), warning

        self._in_background("Opening…", load, lambda loaded: self._loaded(note, *loaded))

    def _loaded(self, note: str, tiles: Tiles, warning: str) -> None:
        self.desk, self._awaited = tiles.desk, None
        self._pages.setCurrentWidget(self.canvas)
        self.canvas.show_tiles(tiles)
        self.canvas.setFocus()
        self.setWindowTitle(f"{tiles.desk.rubbing.name} — Taben")
        self.message.say(note or f"Every step is kept in {tiles.desk.project.path}")
        if warning:
            self.message.warn(warning)
        self._select_next()
        self.worker.restore([])  # Load the model while the user is still looking.

    def _turn_to(self, row: int) -> None:
        if (desk := self.desk) and row >= 0:
            self._load(lambda: desk.project, self._rubbings[row].id)

    def _ask[T](self, question: Callable[[QWidget], T | None], then: Callable[[T], None]) -> None:
        if answer := question(self):
            then(answer)

    def _ask_to_export(self) -> None:
        def chosen(desk: Desk) -> None:
            if path := dialogs.ask_to_export(self, suggested_name(desk, dialog.choices), dialog.choices):
                self.export(path, dialog.choices, exporter)

        if self.desk:
            exporter = Exporter(self.desk, self.worker.redraw)
            dialog = ExportDialog(
                self, exporter, self.background.files, self.desk.rubbing.about.get("title", self.desk.rubbing.name)
            )
            dialog.accepted.connect(partial(chosen, self.desk))
            dialog.finished.connect(dialog.deleteLater)
            dialog.open()

    def _exported(self, paths: list[Path]) -> None:
        left_out = "; the proposal is not accepted, and was left out" if self.desk and self.desk.proposal else ""
        self.message.say(f"Wrote {' and '.join(map(str, paths))}{left_out}")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show what went wrong, if anything did, and in any case show the desk as it now is."""
        try:
            yield
        except TabenError as error:
            self.message.warn(str(error))
            with suppress(TabenError):
                if self.desk and self.desk.project.catch_up():
                    self.desk.reload()
        except MemoryError:
            self.message.warn("There is not enough memory for that.")
        self._mirror()

    def _edit(self, change: Callable[[Desk], object]) -> None:
        if self.desk:
            self.message.say("")
            with self._reporting():
                change(self.desk)

    def _edit_selected(self, change: Callable[[Desk, int], object]) -> None:
        if (key := self.canvas.selected) is not None:
            self._edit(lambda desk: change(desk, key))

    def _select(self, key: int | None) -> None:
        if self.desk and key != self.canvas.selected:
            self.canvas.selected, self.desk.proposal = key, None
            self.panel.reading.setModified(False)
        self._mirror()

    def _select_next(self) -> None:
        self._take_reading()
        if self.desk and (key := self.desk.next_damaged(self.canvas.selected)) is not None:
            self._select(key)
            self.canvas.reveal(self.desk.state.characters[key].box)

    def _clicked(self, point: QPointF) -> None:
        self._select(self.desk.character_at(point.x(), point.y()) if self.desk else None)

    def _dragged(self, drag: Drag) -> None:
        def apply(desk: Desk) -> None:
            if drag.tool is Tool.BOX:
                self._select(desk.draw_box(drag.box))
            elif brushed := drag.brushed(desk.bounds):
                desk.paint(*brushed, erase=drag.tool is Tool.ERASER)

        self._edit(apply)

    def _take_reading(self) -> None:
        if self.panel.reading.isModified():
            self._edit_selected(self._set_reading)

    def _set_reading(self, desk: Desk, key: int) -> None:
        desk.set_reading(key, self.panel.reading.text())
        self.panel.reading.setModified(False)

    def _restore(self) -> None:
        def start(desk: Desk, key: int) -> None:
            self._set_reading(desk, key)
            self._awaited, self._doing = self.worker.restore([desk.request(key)]), "Restoring…"
            self._jobs.when_done(self._awaited, partial(self._restored, desk, desk.version))
            self.canvas.setFocus()

        if not self._awaited:
            self._edit_selected(start)

    def _restored(self, desk: Desk, version: int, job: Future[list[Candidate]]) -> None:
        """The result goes to the desk that asked for it, whichever is on show by now."""
        if not (awaited := job is self._awaited) and (job.cancelled() or job.exception()):
            return
        with self._reporting():
            if awaited:
                self._awaited = None
            [candidate] = outcome(job)
            desk.propose(candidate, version if awaited and candidate.character == self.canvas.selected else None)
            if awaited and not desk.proposal:
                self.message.say("The rubbing or the selection changed while the model worked; restore again.")

    def _read(self) -> None:
        if (desk := self.desk) and not self._awaited:
            self._awaited, self._doing = self.worker.read(desk.project, desk.rubbing), "Reading the page… Esc stops."
            self._jobs.when_done(self._awaited, partial(self._was_read, desk))
            self._mirror()

    def _was_read(self, desk: Desk, job: Future[Transcript]) -> None:
        if job is self._awaited:
            if not self.isEnabled() or QApplication.activeModalWidget():  # An export is reading the desk.
                return QTimer.singleShot(200, self, partial(self._was_read, desk, job))
            self._awaited = None
            with self._reporting():
                count = desk.take(outcome(job))
                self.message.say(
                    f"Read {count} characters. The readings are guesses." if count else "Found nothing new."
                )
                self._select_next()
        return None

    def _reject(self) -> None:
        if self._awaited:
            self._awaited = None
            self.worker.stop()
        self._edit(Desk.reject)

    def _travel(self, move: Callable[[Project], int | None]) -> None:
        def apply(desk: Desk) -> None:
            changed = move(desk.project)
            desk.reload()
            if changed not in {None, desk.rubbing.id}:
                self._load(
                    lambda: desk.project, changed, "That undo or redo changed this rubbing, not the one you had open."
                )

        self._edit(apply)

    def _mirror(self) -> None:
        desk, commands, canvas = self.desk, self.commands, self.canvas
        if desk and canvas.selected not in desk.state.characters:
            canvas.selected = None
        selected, proposed, busy = canvas.selected is not None, bool(desk and desk.proposal), bool(self._awaited)
        for action in commands.needing_a_rubbing:
            action.setEnabled(bool(desk))
        commands.restore.setEnabled(selected and not busy)
        commands.read.setEnabled(bool(desk) and not busy)
        commands.remove.setEnabled(selected)
        commands.accept.setEnabled(proposed)
        commands.reject.setEnabled(proposed or busy)
        self.panel.mirror(desk, canvas.selected, self._doing if busy else "")
        self._panel_dock.setVisible(bool(desk))
        canvas.original = commands.original.isChecked()
        if canvas.tiles:
            canvas.tiles.forget()
        canvas.update()
        try:
            self._mirror_project()
        except TabenError as error:
            self.message.warn(str(error))

    def _mirror_project(self) -> None:
        project = self.desk.project if self.desk else None
        self.commands.undo.setEnabled(bool(project and project.can_undo))
        self.commands.redo.setEnabled(bool(project and project.can_redo))
        with QSignalBlocker(self.list):
            if (rubbings := project.rubbings() if project else []) != self._rubbings:
                self._rubbings = rubbings
                self.list.clear()
                runs: Counter[str] = Counter()
                for name in (rubbing.name for rubbing in rubbings):
                    runs[name] += 1
                    self.list.addItem(name if runs[name] == 1 else f"{name} (run {runs[name]})")
            if self.desk and self.desk.rubbing in rubbings:
                self.list.setCurrentRow(rubbings.index(self.desk.rubbing))
        self._list_dock.setVisible(len(rubbings) > 1)

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(len(urls := event.mimeData().urls()) == 1 and urls[0].isLocalFile())

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        self.open_path(Path(event.mimeData().urls()[0].toLocalFile()))

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        self._take_reading()
        self._jobs.close()
        self.worker.stop()
        self.background.close()
