"""Every command of the window, with its icon and shortcut, and the menus and tool bar that hold them."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMainWindow, QSlider

from taben.app.gui.tools import BRUSH_SIZE, Tool
from taben.app.gui.widgets import icon_action


class Actions:
    def __init__(self, window: QMainWindow) -> None:
        self.open = icon_action(window, "&Open…", "folder-open-outline", "Ctrl+O")
        self.address = icon_action(window, "Open a IIIF &manifest…", "web", "Ctrl+L")
        self.attach = icon_action(window, "&Import a mask or transcription…", "import", "Ctrl+I")
        self.sample = icon_action(window, "Open the &sample", "image-outline")
        self.export = icon_action(window, "&Export…", "export-variant", "Ctrl+E")
        self.quit = icon_action(window, "&Quit", "exit-to-app", "Ctrl+Q")
        self.undo = icon_action(window, "&Undo", "undo", "Ctrl+Z")
        self.redo = icon_action(window, "&Redo", "redo", "Ctrl+Shift+Z", "Ctrl+Y")
        self.zoom_in = icon_action(window, "Zoom &in", "magnify-plus-outline", "Ctrl++", "Ctrl+=")
        self.zoom_out = icon_action(window, "Zoom &out", "magnify-minus-outline", "Ctrl+-")
        self.fit = icon_action(window, "&Fit", "fit-to-screen-outline", "Ctrl+0")
        self.original = icon_action(window, "Show the ori&ginal", "eye-outline", "O")
        self.original.setCheckable(True)
        self.read = icon_action(window, "Read the &page", "text-recognition", "Ctrl+D")
        self.next = icon_action(window, "&Next damaged character", "skip-next-outline", "N")
        self.restore = icon_action(window, "&Restore", "auto-fix", "Ctrl+R")
        self.accept = icon_action(window, "&Accept", "check", "Ctrl+Return", "Ctrl+Enter")
        self.reject = icon_action(window, "Re&ject", "close", "Esc")
        self.remove = icon_action(window, "Remove its &box", "delete-outline", "Del")
        self.tools = {
            Tool.PAN: icon_action(window, "&Pan", "hand-back-right-outline", "H"),
            Tool.BOX: icon_action(window, "Bo&x a character", "selection-drag", "M"),
            Tool.BRUSH: icon_action(window, "&Brush damage", "brush", "B"),
            Tool.ERASER: icon_action(window, "&Erase brushing", "eraser", "E"),
        }
        group = QActionGroup(window)
        for action in self.tools.values():
            group.addAction(action).setCheckable(True)
        self.tools[Tool.BOX].setChecked(True)
        self.brush_size = QSlider(Qt.Orientation.Horizontal)
        self.brush_size.setRange(2, 120)
        self.brush_size.setValue(BRUSH_SIZE)
        self.brush_size.setToolTip("Brush size")
        self.brush_size.setFixedWidth(120)

        views = [self.zoom_in, self.zoom_out, self.fit, self.original]
        for title, actions in {
            "&File": [self.open, self.address, self.sample, self.attach, self.export, self.quit],
            "&Edit": [self.undo, self.redo, *self.tools.values()],
            "&View": views,
            "&Character": [self.read, self.next, self.restore, self.accept, self.reject, self.remove],
        }.items():
            window.menuBar().addMenu(title).addActions(actions)
        bar = window.addToolBar("Tools")
        bar.setMovable(False)
        for actions in (
            [self.open, self.export],
            [self.undo, self.redo],
            [*views],
            [self.read, self.next],
            [*self.tools.values()],
        ):
            bar.addActions(actions)
            bar.addSeparator()
        bar.addWidget(self.brush_size)
        self.needing_a_rubbing = [self.attach, self.export, self.next, *views, *self.tools.values()]
