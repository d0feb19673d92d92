"""Slow work on files, with progress and cancel."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from taben.app.gui.jobs import Jobs
from taben.engine.progress import Cancelled, watching

PATIENCE, STEPS = 500, 1000
"""Milliseconds before the progress shows, and the steps of its bar."""


class Background(QObject):
    """One job at a time. The window takes no input meanwhile, so what is being read cannot change."""

    _advanced = Signal(str, float)

    def __init__(self, window: QWidget, jobs: Jobs) -> None:
        super().__init__(window)
        self._window, self._jobs, self._cancelled = window, jobs, Event()
        self.files = ThreadPoolExecutor(1)
        self.progress: QProgressDialog | None = None
        self._advanced.connect(self._show)

    def run[T](self, doing: str, work: Callable[[], T], then: Callable[[Future[T]], None]) -> None:
        self._cancelled = cancelled = Event()
        self._window.setEnabled(False)
        self.progress = progress = QProgressDialog(doing, "Cancel", 0, STEPS, self._window, minimumDuration=PATIENCE)
        progress.setWindowTitle("Taben")
        progress.setEnabled(True)
        progress.setValue(0)
        progress.canceled.connect(cancelled.set)

        def watch(stage: str, share: float) -> None:
            if cancelled.is_set():
                raise Cancelled
            self._advanced.emit(stage, share)

        def watched() -> T:
            with watching(watch):
                return work()

        def finish(job: Future[T]) -> None:
            self.progress = None
            progress.reset()
            progress.deleteLater()
            self._window.setEnabled(True)
            then(job)

        self._jobs.when_done(self.files.submit(watched), finish)

    def close(self) -> None:
        self._cancelled.set()
        self.files.shutdown()

    def _show(self, stage: str, share: float) -> None:
        if self.progress and not self._cancelled.is_set():
            self.progress.setLabelText(f"{stage}…")
            self.progress.setValue(min(round(share * STEPS), STEPS - 1))
