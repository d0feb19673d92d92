"""Finding the passages of a corpus that a damaged transcription may come from."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise

from taben.engine.errors import TabenError
from taben.engine.text.alignment import MATCH, Alignment, align
from taben.engine.text.books import carved
from taben.engine.text.ids import UNREAD
from taben.engine.text.variants import fold, is_taboo_pair
from taben.projects.corpus.index import PASSAGE, Index, Shelved

LONGEST_QUERY = 3000
LEAST_SCORE = 32.0
"""More than chance gives among tens of millions of characters: about seven in a row, or more with errors between."""
LEAST_SHARE = 0.15
"""Of a perfect score. A stock phrase in a long text does not make a parallel."""
LOOSE_END = 3
CELLS = 1_500_000
"""How much aligning a query may do, which sets how many stretches are tried."""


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


def search(index: Index, text: str, most: int = 5) -> list[Parallel]:
    """Best first. In `text`, □ stands for a character that is not read, and punctuation is passed over."""
    query = carved(text)
    folded, read = fold(query), len(query) - query.count(UNREAD)
    if max(map(len, query.split(UNREAD))) < 2:
        raise TabenError("give at least two Chinese characters in a row to search for")
    if len(query) > LONGEST_QUERY:
        raise TabenError(f"{len(query):,} characters is over the limit of {LONGEST_QUERY:,} for one search")
    reach = len(query) // PASSAGE + 2
    tries = min(max(CELLS // (len(query) * 2 * reach * PASSAGE), 3), 40)
    stretches = [
        (book, first := max(middle - reach, book.first), *index.text(first, min(middle + reach, book.last)))
        for middle in index.likely_passages(folded, tries)
        for book in index.books_between(middle - reach, middle + reach)
    ]
    if not stretches:
        return []
    # A query too short to reach the least score must match whole.
    least = max(min(LEAST_SCORE, MATCH * read), LEAST_SHARE * MATCH * read)
    found: dict[int, Parallel] = {}
    alignments = align(folded, [stretch[3] for stretch in stretches])
    for (book, first, passage, _), alignment in sorted(
        zip(stretches, alignments, strict=True), key=lambda pair: -pair[1].score
    ):
        start, end = (first * PASSAGE + alignment.pairs[n][1] for n in (0, -1))
        if (
            alignment.score >= least
            and len(found) < most
            and not any(start <= seen + len(p.text) and seen <= end for seen, p in found.items())
        ):
            found[start] = _parallel(book, index.page(start), query, passage, alignment)
    return list(found.values())


def _parallel(book: Shelved, page: str, query: str, passage: str, alignment: Alignment) -> Parallel:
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
    return Parallel(
        book.key, book.title, page, text, readings, differences, omitted, agreeing, round(alignment.score, 1)
    )


def _difference(ours: str, theirs: str | None) -> Difference:
    if theirs is None:
        return Difference.EXTRA
    if ours == UNREAD:
        return Difference.SUPPLIED
    if fold(ours) == fold(theirs):
        return Difference.VARIANT
    return Difference.TABOO if is_taboo_pair(ours, theirs) else Difference.DIFFERENT
