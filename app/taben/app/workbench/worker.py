"""The process in which models run, so that the window never waits for one, nor dies with one."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from pathlib import Path

from taben.app.workbench import models
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Plane
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Candidate, Request, Settings
from taben.engine.text.books import Book
from taben.projects.corpus.consulting import consulting, with_text
from taben.projects.store.project import Project, Rubbing


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool: ProcessPoolExecutor | None = None

    def restore(self, requests: Sequence[Request]) -> Future[list[Candidate]]:
        """With no requests, this only loads the model."""
        return self._submit(_restore, requests)

    def read(self, project: Project, rubbing: Rubbing, text: Book | None = None) -> Future[Transcript]:
        """Against `text`, and the user's corpus if there is one. The worker opens the scan itself: it may be large."""
        return self._submit(_read, (project.path, rubbing, text))

    def redraw(self, request: Request) -> tuple[Box, Plane]:
        """Waits for the answer, so this is not for the window's own thread."""
        return outcome(self._submit(_redraw, request))

    def _submit[A, R](self, work: Callable[[Settings, A], R], given: A) -> Future[R]:
        """A worker that has died is replaced."""
        if self._pool:
            try:
                return self._pool.submit(_run, work, self._settings, given)
            except BrokenProcessPool:
                self.stop()
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=_die_with_parent)
        return self._pool.submit(_run, work, self._settings, given)

    def stop(self) -> None:
        """Abandon whatever is running. The next request starts a new process."""
        if self._pool:
            self._pool.kill_workers()
            self._pool = None


def outcome[R](job: Future[R]) -> R:
    """The result of a finished job, or why there is none."""
    try:
        return job.result()
    except BrokenProcessPool as error:
        raise TabenError("the worker process stopped; nothing was lost, and you can try again") from error
    except (MemoryError, RuntimeError) as error:  # torch reports a full GPU as a RuntimeError.
        raise TabenError(f"the model failed: {str(error).partition('\n')[0] or 'out of memory'}") from error


def _run[A, R](work: Callable[[Settings, A], R], settings: Settings, given: A) -> R:
    try:
        return work(settings, given)
    except RuntimeError as error:
        raise RuntimeError(str(error)) from None  # Unpickling torch's own class would import torch in the window.


def _restore(settings: Settings, requests: Sequence[Request]) -> list[Candidate]:
    return models.restorer(settings).restore(requests)


def _read(settings: Settings, given: tuple[Path, Rubbing, Book | None]) -> Transcript:
    path, rubbing, text = given
    scan = Project(path).source(rubbing).decode(rubbing.page)
    with consulting() as consult:
        return models.reader(settings).read(scan.pixels, consult=with_text(text, consult) if text else consult)


def _redraw(settings: Settings, request: Request) -> tuple[Box, Plane]:
    return models.restorer(
        settings if settings.model == "ciri" else replace(settings, model="ciri", weights=None)
    ).redraw(request)


def _die_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
