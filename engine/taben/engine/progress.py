"""Long jobs say how far they are, and are cancelled when they say it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from taben.engine.errors import TabenError

type Watcher = Callable[[str, float], object]
"""Takes what is being done and the share of it that is. It may raise `Cancelled`."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class Cancelled(TabenError):
    def __init__(self) -> None:
        super().__init__("Cancelled. Nothing was left half written.")


@contextmanager
def watching(told: Watcher) -> Iterator[None]:
    with _watcher.set(told):
        yield


def watcher() -> Watcher | None:
    return _watcher.get()


def advance(doing: str, share: float) -> None:
    if told := watcher():
        told(doing, share)
