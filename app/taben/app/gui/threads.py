"""Doing work away from the window's thread, and bringing the result back to it."""

import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from threading import Event
from time import monotonic

from PySide6.QtCore import QObject, Qt, QTimer, Signal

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
        self._running, self._going = Event(), Event()
        self._going.set()
        self._held, self._undelivered = False, deque[Callable[[], object]]()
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

    def hold(self, held: bool) -> None:
        """While it is held the work goes on, and what is sent waits."""
        self._held = held
        self._deliver_one()

    def pause(self, paused: bool) -> None:
        """The work itself waits, from when it next reports its progress."""
        (self._going.clear if paused and self._open else self._going.set)()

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
        self._going.set()
        self._thread.shutdown(wait=False)

    def close(self) -> None:
        """Work that was given and not dropped is still done."""
        self._open = False
        self._thread.shutdown()

    def _watched[T](self, work: Callable[[], T], cancelled: Event) -> T:
        self._running, started = cancelled, monotonic()

        def watch(doing: str, share: float) -> None:
            self._going.wait()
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
        self._undelivered.append(call)
        self._deliver_one()

    def _deliver_one(self) -> None:
        """So that the hand can move again between one and the next."""
        if self._undelivered and self._open and not self._held:
            call = self._undelivered.popleft()
            if self._undelivered:
                QTimer.singleShot(0, self, self._deliver_one)
            call()


def _give_way() -> None:
    """To the window's thread. Only on Linux does a thread have a priority of its own."""
    if sys.platform == "linux":
        os.nice(5)
