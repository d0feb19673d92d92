"""While the hand moves the view or a brush, nothing else may come between its frames."""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QTransform

REST, LONG_REST = 50, 500
"""Milliseconds without a frame, after which the hand is taken to have stopped, and not just to be between strokes."""


class Pace(QObject):
    hurried = Signal(bool)

    def __init__(self, parent: QObject, repaint: Callable[[], object]) -> None:
        super().__init__(parent)
        self._repaint, self._owed, self._holding, self._painted = repaint, False, False, QTransform()
        self._moving = QTimer(self, singleShot=True)
        self._moving.timeout.connect(self._rest)
        self._sweeping = QTimer(self, interval=LONG_REST, singleShot=True)
        self._sweeping.timeout.connect(gc.enable)
        self.destroyed.connect(gc.enable)

    def frame(self) -> None:
        """A collection of garbage takes half a frame, so it waits."""
        gc.disable()
        self._sweeping.start()
        self._moving.start(REST)
        self._holding = True
        self.hurried.emit(True)

    def refresh(self) -> None:
        """There is something new to show. The next frame does that, if one comes."""
        if self._moving.isActive():
            self._owed = True
        else:
            self._repaint()

    def hurries(self, view: QTransform) -> bool:
        """Whether this frame is of a view in motion. It may then be rough, since it is painted again at rest."""
        hasty, self._painted = self._moving.isActive() and view != self._painted, view
        self._owed |= hasty
        return hasty

    def _rest(self) -> None:
        """First the panels catch up, and then the canvas: both at once would be late for a new stroke."""
        if self._holding:
            self._holding = False
            self._moving.start(REST // 2)
            self.hurried.emit(False)
        elif self._owed:
            self._owed = False
            self._repaint()
