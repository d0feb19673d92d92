"""Doing work away from the window's thread, and bringing the result back to it."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from threading import Event
from time import monotonic

from PySide6.QtCore import QObject, Qt, Signal

from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.progress import Cancelled, watching

PATIENCE = 0.3
"""Seconds before work shows its progress."""


class Lane(QObject):
    """One thread. Work is done, and its results are delivered, in the order in which it was given."""

    failed = Signal(str)
    advanced = Signal(str, float)
    idle = Signal()
    _arrived = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._thread, self._open = ThreadPoolExecutor(1, initializer=_give_way), True
        self._waiting: list[Event] = []
        self._running = Event()
        self._arrived.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def run[T](self, work: Callable[[], T], then: Callable[[T], object] | None = None) -> None:
        if not self._open:
            return
        self._waiting.append(cancelled := Event())
        job = self._thread.submit(self._watched, work, cancelled)
        job.add_done_callback(lambda _: self.send(partial(self._finish, job, then, cancelled)))

    def supersede[T](self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """Only the latest work matters: what went before is dropped without a word."""
        self.drop()
        self.run(work, then)

    def wait_for[T](self, work: Callable[[], T]) -> T:
        """For other threads. Their progress and cancel pass through."""
        return self._thread.submit(copy_context().run, work).result()

    def send(self, call: Callable[[], object]) -> None:
        """From any thread to the window's."""
        if self._open:
            self._arrived.emit(call)

    def cancel(self) -> None:
        """What is being done now stops when it next reports its progress."""
        self._running.set()

    def drop(self) -> None:
        for cancelled in self._waiting:
            cancelled.set()
        self._waiting.clear()

    def abandon(self) -> None:
        """Drop everything, and do not wait for it to stop."""
        self._open = False
        self.drop()
        self._thread.shutdown(wait=False)

    def close(self) -> None:
        """Work that was given and not dropped is still done."""
        self._open = False
        self._thread.shutdown()

    def _watched[T](self, work: Callable[[], T], cancelled: Event) -> T:
        self._running, started = cancelled, monotonic()

        def watch(doing: str, share: float) -> None:
            if cancelled.is_set():
                raise Cancelled
            if monotonic() - started > PATIENCE:
                self.send(partial(self.advanced.emit, doing, share))

        with watching(watch):
            watch("", 0)
            return work()

    def _finish[T](self, job: Future[T], then: Callable[[T], object] | None, cancelled: Event) -> None:
        if cancelled not in self._waiting:
            return
        self._waiting.remove(cancelled)
        try:
            result = job.result()
        except Cancelled:
            self.failed.emit(tr("Cancelled. Nothing was left half written."))
        except TabenError as error:
            self.failed.emit(str(error))
        except MemoryError:
            self.failed.emit(tr("There is not enough memory for that."))
        else:
            if then:
                then(result)
        finally:
            if not self._waiting:
                self.idle.emit()

    def _deliver(self, call: Callable[[], object]) -> None:
        if self._open:
            call()


def _give_way() -> None:
    """To the window's thread. Only on Linux does a thread have a priority of its own."""
    if sys.platform == "linux":
        os.nice(5)
