"""The tool bars: tools down the left, and the usual commands along the top."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow, QMenu, QSlider, QToolBar, QToolButton, QWidget, QWidgetAction

from taben.app.gui.commands import Commands
from taben.app.gui.widgets import button, icon, plain_label
from taben.app.workbench.wording import tr


class Bars:
    def __init__(self, window: QMainWindow, commands: Commands) -> None:
        self.top, self.tools = QToolBar(tr("Commands")), QToolBar(tr("Tools"))
        for name, bar, area in (
            ("commands", self.top, Qt.ToolBarArea.TopToolBarArea),
            ("tools", self.tools, Qt.ToolBarArea.LeftToolBarArea),
        ):
            bar.setObjectName(name)
            bar.setMovable(False)
            bar.setStyleSheet("QToolBar { border: none; spacing: 1px; padding: 3px }")
            bar.setIconSize(QSize(22, 22))
            window.addToolBar(area, bar)
        for number, action in enumerate(commands.tools.values()):
            if number in {3, 8}:
                self.tools.addSeparator()
            self.tools.addAction(action)

        layers, levels = QMenu(window), QMenu(window)
        layers.addActions([*commands.layers.values()])
        (sliders := QWidgetAction(levels)).setDefaultWidget(commands.levels)
        levels.addAction(sliders)
        self.levels: QToolButton = _menu_button(tr("Levels and rotation…"), "tune-variant", levels)
        for slider in (commands.brush_size, commands.sensitivity):
            slider.setFixedWidth(90)
        steps = (commands.read, commands.restore_page, commands.review, commands.export)
        for group in (
            [commands.open, commands.undo, commands.redo],
            [button(action, flat=True) for action in steps],
            [_menu_button(tr("Evidence"), "scale-balance", commands.evidence)],
            [commands.zoom_out, commands.zoom_in, commands.fit],
            [commands.original, commands.wipe, commands.invert, self.levels],
            [_menu_button(tr("Layers"), "layers-outline", layers)],
            [commands.brush_size, commands.shrink, commands.grow],
            [commands.detect, commands.sensitivity],
        ):
            for part in group:
                if isinstance(part, QSlider):
                    self.top.addWidget(plain_label(f" {part.accessibleName()} ", quiet=True, wrap=False))
                if isinstance(part, QAction):
                    self.top.addAction(part)
                elif isinstance(part, QWidget):
                    self.top.addWidget(part)
            self.top.addSeparator()


def _menu_button(text: str, picture: str, menu: QMenu) -> QToolButton:
    made = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setIcon(icon(picture))
    made.setToolTip(text)
    made.setAccessibleName(text)
    made.setMenu(menu)
    return made
