"""The queue of jobs. A job works in turns, so that a click on one character never waits for a whole page."""

import threading
from collections.abc import Callable, Generator
from dataclasses import dataclass
from enum import Enum, auto

from taben.engine.errors import TabenError
from taben.engine.progress import Cancelled, watching

type Turns = Generator[float, None, str]
"""Yields the share that is done, and returns what to tell the user."""

KEPT = 50
"""Jobs that have ended."""


class Status(Enum):
    WAITING = auto()
    RUNNING = auto()
    DONE = auto()
    CANCELLED = auto()
    FAILED = auto()


@dataclass(eq=False)
class Job:
    title: str
    turns: Turns
    urgent: bool
    undivided: bool = False
    """It is one long turn, so its share is that which the work reports."""
    status: Status = Status.WAITING
    share: float = 0.0
    outcome: str = ""
    error: Exception | None = None

    @property
    def ended(self) -> bool:
        return self.status not in {Status.WAITING, Status.RUNNING}


class Queue:
    def __init__(self, changed: Callable[[Job], object]) -> None:
        """`changed` is called from any thread."""
        self.jobs: list[Job] = []
        self._changed, self._signal, self._closed = changed, threading.Condition(), False
        self._thread = threading.Thread(target=self._serve, name="queue", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return any(not job.ended for job in self.jobs)

    def add(self, title: str, turns: Turns, *, urgent: bool = False, undivided: bool = False) -> Job:
        with self._signal:
            forgotten = [job for job in self.jobs if job.ended][:-KEPT]
            self.jobs = [
                *(job for job in self.jobs if job not in forgotten),
                new := Job(title, turns, urgent, undivided),
            ]
            self._signal.notify()
        self._changed(new)
        return new

    def cancel(self, *jobs: Job) -> None:
        for job in jobs:
            self._set(job, Status.CANCELLED)

    def close(self) -> None:
        self.cancel(*self.jobs)
        with self._signal:
            self._closed = True
            self._signal.notify()
        self._thread.join()

    def _set(self, job: Job, status: Status) -> None:
        with self._signal:
            if job.ended:
                return
            job.status = status
        self._changed(job)

    def _serve(self) -> None:
        begun: set[Job] = set()
        while True:
            with self._signal:
                self._signal.wait_for(lambda: self._closed or self.busy or begun)
                ended = {job for job in begun if job.ended}
                job = max((job for job in self.jobs if not job.ended), key=lambda job: job.urgent, default=None)
            for one in ended:
                one.turns.close()  # One that was cancelled between turns lets go of what it holds.
            begun.difference_update(ended)
            if job:
                begun.add(job)
                self._set(job, Status.RUNNING)
                self._set(job, self._take_turn(job))
            elif self._closed and not begun:
                return

    def _take_turn(self, job: Job) -> Status:
        def watch(doing: str, share: float) -> None:
            if job.ended:
                raise Cancelled
            job.share = share if job.undivided else job.share

        try:
            with watching(watch):
                job.share = next(job.turns)
        except StopIteration as stop:
            job.outcome = stop.value
            return Status.DONE
        except Exception as error:
            # A traceback would hold the job's pixels for as long as the job is listed.
            job.outcome, job.error = str(error), None if isinstance(error, TabenError) else error
            return Status.FAILED
        return Status.RUNNING
