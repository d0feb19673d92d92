"""A passage of a received text, set against a transcription place by place."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from taben.engine.text.alignment import Alignment
from taben.engine.text.ids import UNREAD
from taben.engine.text.variants import fold, is_taboo_pair

LOOSE_END = 3


class Difference(StrEnum):
    SUPPLIED = "supplied"
    VARIANT = "variant"
    TABOO = "taboo"
    EXTRA = "extra"
    DIFFERENT = "different"


@dataclass(frozen=True)
class Parallel:
    book: str
    title: str
    page: str
    text: str
    """The passage as the book has it."""
    readings: list[str | None]
    """For each character of the query, the book's, if it has one there."""
    differences: dict[int, Difference]
    omitted: dict[int, str]
    """What the book has, and the query lacks, before each place."""
    agreeing: int
    score: float

    @property
    def citation(self) -> str:
        return f"{self.title}, {self.page}" if self.title == self.book else f"{self.title} ({self.book}), {self.page}"

    @property
    def span(self) -> range:
        """The places of the query that it covers."""
        places = [at for at, reading in enumerate(self.readings) if reading]
        return range(places[0], places[-1] + 1)


type Consult = Callable[[str], list[Parallel]]
"""From a transcription, with □ for what is not read, to its parallels."""


def parallel_of(book: str, title: str, page: str, query: str, passage: str, alignment: Alignment) -> Parallel:
    places = dict(alignment.pairs)
    # A local alignment ends on a match, but what the book has for a few doubtful characters beyond is worth knowing.
    for (at, place), step in ((alignment.pairs[0], -1), (alignment.pairs[-1], 1)):
        beyond = query[:at][::-1] if step < 0 else query[at + 1 :]
        reach = (
            len(beyond) if len(beyond.replace(UNREAD, "")) <= LOOSE_END else len(beyond) - len(beyond.lstrip(UNREAD))
        )
        places |= {at + step * n: place + step * n for n in range(1, reach + 1) if 0 <= place + step * n < len(passage)}
    readings = [passage[places[at]] if at in places else None for at in range(len(query))]
    differences = {
        at: _difference(query[at], readings[at])
        for at in range(min(places), max(places) + 1)
        if readings[at] not in {UNREAD, query[at]}
    }
    omitted = {
        at: passage[last + 1 : place] for (_, last), (at, place) in pairwise(alignment.pairs) if place > last + 1
    }
    agreeing = sum(
        ours != UNREAD and fold(ours) == fold(theirs or "") for ours, theirs in zip(query, readings, strict=True)
    )
    text = passage[min(places.values()) : max(places.values()) + 1]
    return Parallel(book, title, page, text, readings, differences, omitted, agreeing, round(alignment.score, 1))


def _difference(ours: str, theirs: str | None) -> Difference:
    if theirs is None:
        return Difference.EXTRA
    if ours == UNREAD:
        return Difference.SUPPLIED
    if fold(ours) == fold(theirs):
        return Difference.VARIANT
    return Difference.TABOO if is_taboo_pair(ours, theirs) else Difference.DIFFERENT
