"""What the File menu does: new, open, add, import and export."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu, QWidget

from taben.app.gui.dialogs import files as asking
from taben.app.gui.editing import Editing
from taben.app.gui.preferences import Preferences
from taben.app.workbench import opening, tasks
from taben.app.workbench.desk import Desk
from taben.app.workbench.wording import tr
from taben.engine.text.books import Book
from taben.projects.choices import Choices
lazy from taben.app.gui.dialogs.export import ExportDialog
lazy from taben.app.workbench.exporting import Exporter, suggested_name


class Files:
    def __init__(self, window: QWidget, editing: Editing, preferences: Preferences) -> None:
        self._window, self._editing, self._session, self._preferences = window, editing, editing.session, preferences
        self.recent = QMenu(tr("Open recent"), window)
        self.recent.aboutToShow.connect(self._list_recent)
        self._session.opened.connect(self._remember)

    def new(self) -> None:
        if path := asking.ask_for_new_project(self._window):
            self._session.open(partial(opening.new_project, path))

    def open(self, given: Sequence[str | Path]) -> None:
        """Scans go into a new project that is still empty, and otherwise into one of their own."""
        now = self._session.now
        empty = now.project if self._session.writable and not now.rubbings else None
        if given:
            self._session.open(
                lambda: (
                    opening.add_paths(empty, given)
                    if empty and not opening.is_project(given[0])
                    else opening.open_path(*given)
                )
            )

    def add(self, given: Sequence[str | Path], *, stay: bool = False) -> None:
        if given and (project := self._session.now.project):
            self._session.open(partial(opening.add_paths, project, given), stay=stay)

    def open_sample(self) -> None:
        self._session.open(opening.open_sample)

    def attach(self, path: Path | None) -> None:
        def go_on(text: Book | None) -> None:
            if text and self._session.now.desk is desk:
                self._editing.read(text)
            elif path and not text:
                self._session.said.emit(tr("Imported {name}", name=path.name))

        if path and (desk := self._session.now.desk):
            self._session.edit(partial(opening.attach, path=path), go_on)

    def export(self, path: Path, choices: Choices, exporter: Exporter | None = None) -> None:
        def tell(paths: list[Path]) -> None:
            told = tr("Wrote {paths}.", paths=", ".join(map(str, paths)))
            if (sheet := self._session.sheet) and (waiting := len(sheet.doubtful)):
                told += " " + tr("Proposals are left out; still to decide: {count}.", count=waiting)
            self._session.said.emit(told)

        if desk := self._session.now.desk:
            self._session.clerk.run(partial((exporter or self.exporter(desk)).write, path, choices), tell)

    def ask_to_export(self) -> None:
        def chosen(desk: Desk) -> None:
            choices = dialog.choices
            if path := asking.ask_to_export(self._window, suggested_name(desk, choices), choices):
                self.export(path, choices, exporter)

        if desk := self._session.now.desk:
            exporter, title = self.exporter(desk), desk.rubbing.about.get("title", desk.rubbing.name)
            dialog = ExportDialog(self._window, exporter, self._session.clerk, title)
            dialog.accepted.connect(partial(chosen, desk))
            dialog.open()

    def exporter(self, desk: Desk) -> Exporter:
        worker, settings = self._session.worker, self._session.equipment.of("ciri")
        return Exporter(desk, lambda request: worker.call(tasks.redraw, settings, request))

    def _remember(self) -> None:
        if project := self._session.now.project:
            self._preferences.remember(project.path)

    def _list_recent(self) -> None:
        self.recent.clear()
        for path in self._preferences.recent:
            self.recent.addAction(str(path).replace("&", "&&")).triggered.connect(
                lambda _=False, p=path: self.open([p])
            )
