"""Two pieces of work at a time. One alone keeps all cores busy only while it is inside a network."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import get_ident
from typing import override

from taben.engine.progress import Cancelled, Watcher, watcher, watching
lazy from taben.engine.networks.device import share_cores

LANES = 2


class Lanes(ThreadPoolExecutor):
    """Work in a lane tells the caller's watcher of its progress. Leaving the `with` block cancels it."""

    def __init__(self, *, sharing: bool = False) -> None:
        """`sharing` the cores is faster than competing for them, but can change the last bit of a float."""
        super().__init__(LANES, "lane")
        self._left, self._sharing, self._busy = False, sharing, set[int]()

    @override
    def submit[**P, T](self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return super().submit(self._watched, watcher(), partial(work, *args, **kwargs))

    @override
    def __exit__(self, *_: object) -> None:
        self.shutdown(wait=False, cancel_futures=True)
        self._left = True
        self.shutdown()

    def _watched[T](self, callers: Watcher | None, work: Callable[[], T]) -> T:
        def told(doing: str, share: float) -> None:
            if self._left:
                raise Cancelled
            share_cores(len(self._busy) if self._sharing else 1)
            if callers:
                callers(doing, share)

        self._busy.add(get_ident())
        try:
            share_cores(len(self._busy) if self._sharing else 1)
            with watching(told):
                return work()
        finally:
            self._busy.remove(get_ident())
            share_cores(1)  # New threads start with the last share that was set.
