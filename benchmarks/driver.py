"""Working the window with mouse and key events, for the tests, the benchmarks and the manual's pictures."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Self

from PySide6.QtCore import QEventLoop, QKeyCombination, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from taben.app.gui.launch import start
from taben.app.gui.threads import Lane
from taben.app.workbench.sheet import Sheet
from taben.engine.restoring.values import Settings

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def homes(folder: Path | str) -> dict[str, str]:
    """The environment that keeps the user's own projects, preferences and corpus out of a run, on Linux."""
    return {f"XDG_{kind}": str(folder) for kind in ("CONFIG_HOME", "CACHE_HOME", "DATA_HOME", "DOCUMENTS_DIR")}


def pause(milliseconds: int) -> None:
    """In an event loop. Unlike `QTest.qWait`, it lets the other threads have the interpreter."""
    loop, timer = QEventLoop(), QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(milliseconds)
    loop.exec()


class Driver:
    """Points are given in the scan's pixels."""

    patience = 900.0
    """Seconds."""

    def __init__(self, settings: Settings, size: tuple[int, int] = (1440, 900)) -> None:
        self.window = start(settings)
        self.session, self.focus, self.canvas = self.window.session, self.window.focus, self.window.canvas
        self.window.resize(*size)
        self.activate()

    @property
    def sheet(self) -> Sheet:
        assert self.session.sheet, self.message
        return self.session.sheet

    @property
    def message(self) -> str:
        return self.window.message.text()

    def activate(self) -> None:
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def until(self, condition: Callable[[], object]) -> None:
        started = monotonic()
        while not condition():
            waited = monotonic() - started
            assert waited < self.patience, f"waited in vain; the window says {self.message!r}"
            pause(round(min(5 + 10 * waited, 100)))  # Looking often would take the processor from a long job.

    def settle(self, *, jobs: bool = True) -> Self:
        def quiet() -> bool:
            QApplication.processEvents()
            lanes = [lane for lane in self.window.findChildren(Lane) if lane is not self.session.warming]
            timers = self.window.reading.parallels.timer, self.window.rubbings.fetching
            waiting = any(timer.isActive() for timer in timers) or (jobs and self.session.queue.busy)
            return not waiting and not any(lane.busy for lane in lanes)

        self.until(lambda: quiet() and quiet())
        return self

    def press(self, *keys: str, jobs: bool = True) -> None:
        for key in keys:
            both: QKeyCombination = QKeySequence(key)[0]  # type: ignore[index]
            QTest.keyClick(QApplication.focusWidget() or self.window, both.key(), both.keyboardModifiers())
            self.settle(jobs=jobs)

    def click(self, widget: QWidget, at: QPointF | None = None) -> None:
        QTest.mouseClick(widget, LEFT, pos=at.toPoint() if at else widget.rect().center())
        self.settle()

    def on_screen(self, x: float, y: float) -> QPoint:
        return self.canvas.view.to_screen.map(QPointF(x, y)).toPoint()

    def drag(self, *points: tuple[float, float], holding: Qt.KeyboardModifier = PLAIN, jobs: bool = True) -> None:
        first, *rest = [self.on_screen(*point) for point in points]
        QTest.mousePress(self.canvas, LEFT, holding, first)
        for point in rest:
            QTest.mouseMove(self.canvas, point)
        QTest.mouseRelease(self.canvas, LEFT, holding, [first, *rest][-1])
        self.settle(jobs=jobs)
