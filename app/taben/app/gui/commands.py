"""Every command of the window, with its icon, its keys and when it can be given, in its menu."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from taben.app.gui.canvas.gestures import Tool
from taben.app.gui.canvas.view import View
from taben.app.gui.dialogs import files as asking
from taben.app.gui.panels.levels import Levels, slider
from taben.app.gui.widgets import icon
from taben.app.workbench.boxes import Direction
from taben.app.workbench.wording import tr
from taben.projects.store.project import Project

if TYPE_CHECKING:
    from taben.app.gui.window import Window

type When = Callable[[], object]

HELD = 0.35
"""Seconds. A key that was down longer than this was held, and not tapped."""
ON_THE_CANVAS = frozenset({"Up", "Down", "Left", "Right", "Return", "Enter", "PgUp", "PgDown", *"12345678"})
"""Other widgets need these keys for themselves."""


class Commands:
    def __init__(self, window: Window) -> None:
        self._window, self._menu, self._pressed = window, QMenu(), 0.0
        self._conditions: dict[QAction, When] = {}
        session, focus, canvas = window.session, window.focus, window.canvas
        self._viewing: When = lambda: session.sheet
        self._editing: When = lambda: session.sheet and session.writable
        self._on_one: When = lambda: self._editing() and focus.key is not None
        self.brush_size = slider(tr("Brush size"), 2, 160, canvas.brush_size)
        self.brush_size.valueChanged.connect(partial(setattr, canvas, "brush_size"))
        self.brush_size.valueChanged.connect(lambda: canvas.update())
        self.sensitivity, self.levels = slider(tr("Sensitivity"), 0, 100, 50), Levels(canvas)
        for title, fill in (
            (tr("&File"), self._file),
            (tr("&Edit"), self._edit),
            (tr("&View"), self._view),
            (tr("&Damage"), self._damage),
            (tr("&Character"), self._character),
            (tr("&Restore"), self._restore),
            (tr("Ev&idence"), self._evidence),
        ):
            self._menu = window.menuBar().addMenu(title)
            fill()
        canvas.released.connect(self._let_go)
        focus.changed.connect(self.mirror)

    def mirror(self) -> None:
        for action, when in self._conditions.items():
            action.setEnabled(bool(when()))

    def _add(
        self, text: str, picture: str, slot: Callable[[], object], *keys: str, when: When | None = None
    ) -> QAction:
        action = self._menu.addAction(icon(picture), text) if picture else self._menu.addAction(text)
        action.setShortcuts([QKeySequence(one) for one in keys])
        shown = f" ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})" if keys else ""
        action.setToolTip(action.iconText() + shown)
        action.triggered.connect(lambda _=False: self._give(slot))
        if ON_THE_CANVAS.intersection(keys):
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self._window.canvas.addAction(action)
        if when:
            self._conditions[action] = when
        return action

    def _give(self, slot: Callable[[], object]) -> None:
        self._window.flush()
        slot()

    def _switch(self, text: str, picture: str, slot: Callable[[bool], object], *keys: str, on: bool = False) -> QAction:
        action = self._add(text, picture, lambda: None, *keys, when=self._viewing)
        action.setCheckable(True)
        action.setChecked(on)
        action.setAutoRepeat(False)
        action.setIconVisibleInMenu(False)
        action.toggled.connect(slot)
        return action

    def _file(self) -> None:
        window, files, add = self._window, self._window.files, self._add
        session = window.session
        self.new = add(tr("New project…"), "file-plus-outline", files.new, "Ctrl+N")
        self.open = add(tr("Open…"), "folder-open-outline", lambda: files.open(asking.ask_to_open(window)), "Ctrl+O")
        add(tr("Open a folder…"), "", lambda: files.open(asking.ask_for_folder(window)))
        add(tr("Open a IIIF manifest…"), "web", lambda: files.open(asking.ask_for_address(window)), "Ctrl+L")
        self._menu.addMenu(files.recent)
        self.sample = add(tr("Open the sample"), "image-outline", files.open_sample)
        self._menu.addSeparator()
        self.add_scans = add(
            tr("Add scans…"),
            "image-plus-outline",
            lambda: files.add(asking.ask_to_add(window)),
            "Ctrl+Shift+O",
            when=lambda: session.writable,
        )
        add(
            tr("Import a mask or transcription…"),
            "import",
            lambda: files.attach(asking.ask_to_attach(window)),
            "Ctrl+I",
            when=self._editing,
        )
        self.export = add(tr("Export…"), "export-variant", files.ask_to_export, "Ctrl+E", when=self._viewing)
        self._menu.addSeparator()
        add(tr("Quit"), "", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _edit(self) -> None:
        window, session, add = self._window, self._window.session, self._add
        self.undo = add(
            tr("Undo"),
            "undo",
            partial(session.travel, Project.undo),
            "Ctrl+Z",
            when=lambda: self._editing() and session.now.can_undo,
        )
        self.redo = add(
            tr("Redo"),
            "redo",
            partial(session.travel, Project.redo),
            "Ctrl+Shift+Z",
            "Ctrl+Y",
            when=lambda: self._editing() and session.now.can_redo,
        )
        self._menu.addSeparator()
        add(tr("Select all"), "", window.editing.select_all, "Ctrl+A", when=self._viewing)
        add(tr("Select nothing"), "", window.focus.select, "Ctrl+Shift+A", when=self._viewing)
        self._menu.addSeparator()
        self.tools, group = dict[Tool, QAction](), QActionGroup(window)
        for tool, text, picture, key in (
            (Tool.SELECT, tr("Select and move"), "cursor-default-outline", "V"),
            (Tool.PAN, tr("Pan"), "hand-back-right-outline", "H"),
            (Tool.BOX, tr("Box a character"), "vector-square", "M"),
            (Tool.BRUSH, tr("Brush damage"), "brush", "B"),
            (Tool.ERASER, tr("Erase brushing"), "eraser", "E"),
            (Tool.LASSO, tr("Lasso damage"), "lasso", "L"),
            (Tool.RECTANGLE, tr("Rectangle of damage"), "selection", "R"),
            (Tool.WAND, tr("Click a spall"), "auto-fix", "W"),
            (Tool.TOUCH_UP, tr("Touch up strokes"), "fountain-pen-tip", "T"),
        ):
            when = self._viewing if tool in {Tool.SELECT, Tool.PAN} else self._editing
            self.tools[tool] = group.addAction(
                add(text, picture, partial(window.canvas.set_tool, tool), key, when=when)
            )
            self.tools[tool].setCheckable(True)
        self.tools[window.canvas.tool].setChecked(True)
        size = self.brush_size
        add(tr("Smaller brush"), "", lambda: size.setValue(int(size.value() / 1.2)), "[", when=self._editing)
        add(tr("Larger brush"), "", lambda: size.setValue(int(size.value() * 1.2) + 1), "]", when=self._editing)
        self._menu.addSeparator()
        add(tr("Preferences…"), "cog-outline", window.ask_for_preferences, "Ctrl+,").setMenuRole(
            QAction.MenuRole.PreferencesRole
        )

    def _view(self) -> None:
        window, canvas, add = self._window, self._window.canvas, partial(self._add, when=self._viewing)
        self.zoom_in = add(
            tr("Zoom in"), "magnify-plus-outline", partial(canvas.steer, View.zoom_by, 1.5), "Ctrl++", "Ctrl+="
        )
        self.zoom_out = add(
            tr("Zoom out"), "magnify-minus-outline", partial(canvas.steer, View.zoom_by, 1 / 1.5), "Ctrl+-"
        )
        self.fit = add(tr("Fit"), "fit-to-screen-outline", partial(canvas.steer, View.fit), "Ctrl+0")
        add(
            tr("Actual pixels"),
            "",
            lambda: canvas.steer(View.zoom_by, 1 / canvas.view.zoom / canvas.devicePixelRatioF()),
            "Ctrl+1",
        )
        add(tr("Rotate left"), "rotate-left", partial(self.levels.turn, -90), "Ctrl+Left")
        add(tr("Rotate right"), "rotate-right", partial(self.levels.turn, 90), "Ctrl+Right")
        self._menu.addSeparator()
        self.original = self._switch(tr("Show the original"), "eye-outline", self._show_original, "O")
        self.wipe = self._switch(tr("Wipe"), "compare", lambda on: canvas.set_wipe(0.5 if on else None), "K")
        self.invert = self._switch(tr("Invert"), "invert-colors", lambda on: canvas.set_look(inverted=on), "Shift+I")
        add(tr("Levels and rotation…"), "tune-variant", lambda: window.bars.levels.showMenu(), "Shift+L")
        self._menu.addSeparator()
        self.layers = {
            name: self._switch(
                text,
                "",
                partial(self._show_layer, name),
                f"Alt+{number}",
                on=getattr(canvas.look, name),
            )
            for number, (name, text) in enumerate(
                (
                    ("source", tr("Source")),
                    ("mask", tr("Mask")),
                    ("boxes", tr("Boxes")),
                    ("restoration", tr("Restoration")),
                    ("supplied", tr("Supplied strokes")),
                ),
                1,
            )
        }
        self._menu.addSeparator()
        add(tr("Previous rubbing"), "", lambda: window.rubbings.turn(-1), "PgUp")
        add(tr("Next rubbing"), "", lambda: window.rubbings.turn(1), "PgDown")
        self.panels = self._menu.addMenu(tr("Panels"))

    def _damage(self) -> None:
        editing, add = self._window.editing, partial(self._add, when=self._editing)
        self.detect = add(
            tr("Detect damage"), "magnify-scan", lambda: editing.detect(self.sensitivity.value() / 100), "Ctrl+Shift+D"
        )
        self.grow = add(tr("Grow the mask"), "arrow-expand-all", partial(editing.grow, shrink=False), "Ctrl+]")
        self.shrink = add(tr("Shrink the mask"), "arrow-collapse-all", partial(editing.grow, shrink=True), "Ctrl+[")

    def _character(self) -> None:
        window, editing, review, focus = self._window, self._window.editing, self._window.review, self._window.focus
        add, on_one = partial(self._add, when=self._editing), partial(self._add, when=self._on_one)
        self.read = add(tr("Read the page"), "text-recognition", editing.read, "Ctrl+D")
        add(tr("Read the project"), "", editing.read_project)
        self.known_text = add(tr("Paste a known text…"), "content-paste", window.ask_for_text, "Ctrl+T")
        self.corpus = self._add(tr("Corpus…"), "bookshelf", window.ask_for_corpus)
        self._menu.addSeparator()
        self._add(tr("Previous character"), "", partial(review.step, -1), "Up", when=self._viewing)
        self._add(tr("Next character"), "", partial(review.step, 1), "Down", when=self._viewing)
        self._add(tr("Next doubtful character"), "skip-next-outline", review.next_doubtful, "N", when=self._viewing)
        self._menu.addSeparator()
        on_one(tr("Type its reading"), "", window.type_reading, "F2")
        self.components = on_one(tr("By component…"), "puzzle-outline", window.ask_for_components, "Ctrl+F")
        on_one(tr("Mark as illegible"), "", review.give_up, "I")
        menu, self._menu = self._menu, self._menu.addMenu(tr("Take a ranked reading"))
        for rank in range(8):
            on_one(str(rank + 1), "", partial(review.pick, rank), str(rank + 1))
        self._menu = menu
        menu.addSeparator()
        on_one(tr("Split the box"), "arrow-split-horizontal", editing.split, "Ctrl+Shift+J")
        self._add(
            tr("Merge the boxes"),
            "call-merge",
            editing.merge,
            "Ctrl+J",
            when=lambda: self._editing() and len(focus.keys) > 1,
        )
        self._add(
            tr("Remove the box"),
            "delete-outline",
            editing.remove,
            "Del",
            "Backspace",
            when=lambda: self._editing() and focus.keys,
        )
        on_one(tr("Move earlier"), "", partial(editing.shift, -1), "Alt+Up")
        on_one(tr("Move later"), "", partial(editing.shift, 1), "Alt+Down")
        self._menu = menu.addMenu(tr("Reading order"))
        names = (
            tr("Columns from the right"),
            tr("Columns from the left"),
            tr("Rows from the right"),
            tr("Rows from the left"),
        )
        self.directions = {
            way: add(name, "", partial(editing.direct, way)) for way, name in zip(Direction, names, strict=True)
        }

    def _restore(self) -> None:
        window, editing, review, focus = self._window, self._window.editing, self._window.review, self._window.focus
        add = partial(self._add, when=self._editing)
        self.restore = add(tr("Restore"), "creation", editing.restore, "Ctrl+R", "A")
        self.restore_page = add(tr("Restore the page"), "creation-outline", editing.restore_page, "Ctrl+Shift+R")
        self.restore_project = add(tr("Restore the project"), "", editing.restore_project)
        self._menu.addSeparator()
        self._add(tr("Previous candidate"), "", partial(focus.step_candidate, -1), "Left", when=self._viewing)
        self._add(tr("Next candidate"), "", partial(focus.step_candidate, 1), "Right", when=self._viewing)
        self.accept = self._add(
            tr("Accept"),
            "check",
            review.accept,
            "Ctrl+Return",
            "Ctrl+Enter",
            when=lambda: self._editing() and (focus.proposal or focus.subject in window.doubtful),
        )
        self.reject = self._add(
            tr("Reject"), "close", review.reject, "X", when=lambda: self._editing() and focus.chosen
        )
        self._menu.addSeparator()
        self.review = self._switch(tr("Review"), "playlist-check", review.switch, "Ctrl+G")
        review.switched.connect(self.review.setChecked)
        self._menu = QMenu(window)
        entering = self._add(
            "", "", lambda: review.accept() if review.active else window.type_reading(), "Return", "Enter"
        )
        window.addAction(escaping := self._add("", "", window.escape, "Esc"))
        for action in (self.restore, self.accept, self.reject, entering, escaping):
            action.setAutoRepeat(False)  # A key that is held must not decide for characters that nobody has seen.

    def _evidence(self) -> None:
        window, editing, focus = self._window, self._window.editing, self._window.focus
        add, viewing = partial(self._add, when=self._editing), partial(self._add, when=self._viewing)
        self.evidence = self._menu
        self.rivals = self._add(
            tr("Rival readings…"), "scale-balance", window.ask_for_rivals, "Ctrl+K", when=lambda: focus.key is not None
        )
        self.concordance = viewing(tr("Concordance…"), "view-grid-outline", window.ask_for_concordance, "Ctrl+Shift+F")
        self.collate = viewing(
            tr("Collate with another rubbing…"), "compare-horizontal", window.ask_to_collate, "Ctrl+B"
        )
        self._menu.addSeparator()
        self._add(
            tr("Self-test with this character's damage"),
            "",
            lambda: editing.self_test(focus.key),
            "Ctrl+U",
            when=self._on_one,
        )
        add(tr("Self-test the page"), "test-tube", partial(editing.self_test, None), "Ctrl+Shift+U")
        self._menu.addSeparator()
        self._add(
            tr("Confirm the selected readings"),
            "check-all",
            editing.confirm,
            "Ctrl+Shift+Return",
            when=lambda: self._editing() and focus.keys,
        )
        self.learn = add(tr("Learn this hand"), "school-outline", editing.learn)

    def _show_layer(self, name: str, on: bool) -> None:
        self._window.canvas.set_look(**{name: on})

    def _show_original(self, on: bool) -> None:
        self._pressed = monotonic()
        self._window.canvas.show_original(on)

    def _let_go(self, key: int) -> None:
        if key == Qt.Key.Key_O and self.original.isChecked() and monotonic() - self._pressed > HELD:
            self.original.setChecked(False)
