"""Two pieces of work at a time. One alone keeps all cores busy only while it is inside a network."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import override

from taben.engine.progress import Cancelled, Watcher, watcher, watching

LANES = 2


class Lanes(ThreadPoolExecutor):
    """Work in a lane tells the caller's watcher of its progress. Leaving the `with` block cancels it."""

    def __init__(self) -> None:
        super().__init__(LANES, "lane")
        self._left = False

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
            if callers:
                callers(doing, share)

        with watching(told):
            return work()
