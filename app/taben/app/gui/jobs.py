"""Bringing finished work back to the window's thread."""

from collections.abc import Callable
from concurrent.futures import Future

from PySide6.QtCore import QObject, Qt, Signal


class Jobs(QObject):
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._open = True
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def when_done[T](self, job: Future[T], then: Callable[[Future[T]], object]) -> None:
        def hand_over(_: Future[T]) -> None:
            if self._open:
                self._finished.emit(lambda: then(job))

        job.add_done_callback(hand_over)

    def close(self) -> None:
        self._open = False

    def _deliver(self, call: Callable[[], object]) -> None:
        if self._open:
            call()
