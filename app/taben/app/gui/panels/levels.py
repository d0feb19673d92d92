"""Levels and rotation, for viewing only."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QPushButton, QSlider, QWidget

from taben.app.gui.canvas.canvas import Canvas
from taben.app.gui.canvas.view import View
from taben.app.gui.widgets import plain_label
from taben.app.workbench.wording import tr

STEPS = 1000


def slider(name: str, least: int, most: int, value: int) -> QSlider:
    made = QSlider(Qt.Orientation.Horizontal)
    made.setRange(least, most)
    made.setValue(value)
    made.setAccessibleName(name)
    made.setToolTip(name)
    return made


class Levels(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas, form = canvas, QFormLayout(self)
        self.black, self.white = slider(tr("Black"), 0, STEPS, 0), slider(tr("White"), 0, STEPS, STEPS)
        self.middle, self.angle = slider(tr("Midtones"), -STEPS, STEPS, 0), slider(tr("Rotation"), -360, 360, 0)
        self._usual = {one: one.value() for one in (self.black, self.middle, self.white, self.angle)}
        for one in self._usual:
            form.addRow(one.accessibleName(), one)
            one.valueChanged.connect(self._apply)
        form.addRow(reset := QPushButton(tr("Reset")))
        form.addRow(plain_label(tr("For viewing only. Exports are not changed."), quiet=True))
        reset.clicked.connect(self.reset)
        self.setMinimumWidth(340)

    def reset(self) -> None:
        for one, value in self._usual.items():
            one.setValue(value)

    def turn(self, degrees: int) -> None:
        self.angle.setValue((self.angle.value() + 2 * degrees + 360) % 720 - 360)

    def _apply(self) -> None:
        self._canvas.steer(View.turn, self.angle.value() / 2)
        black, white, middle = (one.value() / STEPS for one in (self.black, self.white, self.middle))
        self._canvas.set_look(black=black, white=white, gamma=4**middle)
