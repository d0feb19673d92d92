"""The process in which models run, so that the window never waits for one, nor dies with one."""

import multiprocessing
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import lru_cache

from taben.engine.errors import TabenError
from taben.engine.restoring.values import Candidate, Request, Restorer, Settings
lazy from taben.engine.restoring.models import open_restorer


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool: ProcessPoolExecutor | None = None

    def restore(self, requests: Sequence[Request]) -> Future[list[Candidate]]:
        """With no requests, this only loads the model. A worker that has died is replaced."""
        if self._pool:
            try:
                return self._pool.submit(_restore, self._settings, requests)
            except BrokenProcessPool:
                self.stop()
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_die_with_parent)
        return self._pool.submit(_restore, self._settings, requests)

    def stop(self) -> None:
        """Abandon whatever is running. The next request starts a new process."""
        if self._pool:
            self._pool.kill_workers()
            self._pool = None


def outcome(job: Future[list[Candidate]]) -> list[Candidate]:
    """The candidates of a finished job, or why there are none."""
    try:
        return job.result()
    except BrokenProcessPool as error:
        raise TabenError("the worker process stopped; nothing was lost, and you can restore again") from error
    except (MemoryError, RuntimeError) as error:  # torch reports a full GPU as a RuntimeError.
        raise TabenError(f"the model failed: {str(error).partition('\n')[0] or 'out of memory'}") from error


def _restore(settings: Settings, requests: Sequence[Request]) -> list[Candidate]:
    try:
        return _restorer(settings).restore(requests)
    except RuntimeError as error:
        raise RuntimeError(str(error)) from None  # Unpickling torch's own class would import torch in the window.


@lru_cache(maxsize=1)
def _restorer(settings: Settings) -> Restorer:
    return open_restorer(settings)


def _die_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
