"""What a batch tells the user, and how one bad item is kept from stopping the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from taben.engine.errors import TabenError


class Report(NamedTuple):
    text: str
    failed: bool = False
    notice: bool = False


class Fatal(TabenError):
    """What stopped this item would stop every other."""


@contextmanager
def fatal() -> Iterator[None]:
    try:
        yield
    except TabenError as error:
        raise Fatal(error) from error


def guarded(name: str, reports: Iterator[Report]) -> Iterator[Report]:
    try:
        yield from reports
    except Fatal:
        raise
    except TabenError as error:
        yield Report(str(error), failed=True)
    except MemoryError:
        yield Report(f"{name}: there is not enough memory for this scan", failed=True)
