"""A process in which slow things run, so that the window never waits for one, nor dies with one."""

import ctypes
import multiprocessing
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from typing import Any

from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.progress import Cancelled, advance, watching

POLL, GRACE = 0.1, 3.0
"""Seconds between looks at the progress, and for a cancelled task to stop before its process is killed."""


class _Board(ctypes.Structure):
    """In memory that both processes see."""

    _fields_ = (("doing", ctypes.c_wchar * 64), ("share", ctypes.c_double), ("cancelled", ctypes.c_bool))


class Worker:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._board: Any = None
        self._turn, self._starting, self._closed = threading.Lock(), threading.Lock(), False

    def call[**P, R](self, work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
        """Waits for the answer, so this is not for the window's own thread. Progress and cancel pass through."""
        while not self._turn.acquire(timeout=POLL):
            advance("Waiting", 0)
        try:
            job = self._submit(partial(work, *args, **kwargs))
            try:
                while not wait([job], POLL).done:
                    advance(self._board.doing, self._board.share)
            except Cancelled:
                self._board.cancelled = True
                if not wait([job], GRACE).done:
                    self._stop()
                raise
            return _outcome(job)
        finally:
            self._turn.release()

    def close(self) -> None:
        with self._starting:
            self._closed = True
        self._stop()

    def _submit[R](self, work: Callable[[], R]) -> Future[R]:
        """A worker that has died is replaced."""
        with self._starting:
            if self._closed:
                raise Cancelled
            if self._pool:
                self._board.doing, self._board.share, self._board.cancelled = "", 0, False
                with suppress(BrokenProcessPool):
                    return self._pool.submit(_run, work)
            context = multiprocessing.get_context("spawn")
            self._board = context.RawValue(_Board)
            self._pool = ProcessPoolExecutor(1, context, _begin, (self._board,))
            try:
                return self._pool.submit(_run, work)
            except OSError as error:  # It died as it started.
                self._pool = None
                raise _stopped() from error

    def _stop(self) -> None:
        with self._starting:
            if self._pool:
                self._pool.kill_workers()
                self._pool = None


def _stopped() -> TabenError:
    return TabenError(tr("The worker process stopped. Nothing was lost, and you can try again."))


def _outcome[R](job: Future[R]) -> R:
    try:
        return job.result()
    except BrokenProcessPool as error:
        raise _stopped() from error
    except MemoryError as error:
        raise TabenError(
            tr("The device ran out of memory; nothing was lost. Free some, or choose the CPU in Preferences.")
        ) from error
    except RuntimeError as error:
        raise TabenError(tr("The model failed: {cause}", cause=str(error).partition("\n")[0])) from error


_board: Any = None
"""In the worker."""


def _begin(board: _Board) -> None:
    global _board
    _board = board
    if sys.platform != "win32":
        os.nice(max(0, 5 - os.nice(0)))  # The window's frames come first. It may have inherited as much.

    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


def _run[R](work: Callable[[], R]) -> R:
    def watch(doing: str, share: float) -> None:
        if _board.cancelled:
            raise TabenError("cancelled")
        _board.doing, _board.share = doing[:63], share

    try:
        with watching(watch):
            return work()
    except RuntimeError as error:
        # Torch reports a full GPU so, and unpickling its own class would import it in the window.
        raise (MemoryError if "out of memory" in str(error) else RuntimeError)(str(error)) from None
