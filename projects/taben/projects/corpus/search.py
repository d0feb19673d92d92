"""Finding the passages of a corpus that a damaged transcription may come from."""

from dataclasses import dataclass
from enum import StrEnum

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
CELLS = 1_500_000
"""How much aligning a query may do, which sets how many stretches are tried."""


class Difference(StrEnum):
    SUPPLIED = "supplied"
    VARIANT = "variant"
    TABOO = "taboo"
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
    agreeing: int
    score: float


def search(index: Index, text: str, most: int = 5) -> list[Parallel]:
    """Best first. In `text`, □ stands for a character that is not read, and punctuation is passed over."""
    query = carved(text)
    folded, read = fold(query), len(query) - query.count(UNREAD)
    if read < 2:
        raise TabenError("give at least two Chinese characters to search for")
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
    # A local alignment ends on a match, but lost characters just beyond it are what the user wants to know.
    for (at, place), step in ((alignment.pairs[0], -1), (alignment.pairs[-1], 1)):
        while (
            0 <= (at := at + step) < len(query) and 0 <= (place := place + step) < len(passage) and query[at] == UNREAD
        ):
            places[at] = place
    readings = [passage[places[at]] if at in places else None for at in range(len(query))]
    differences = {
        at: _difference(ours, theirs)
        for at, (ours, theirs) in enumerate(zip(query, readings, strict=True))
        if theirs and theirs not in {UNREAD, ours}
    }
    agreeing = sum(
        ours != UNREAD and fold(ours) == fold(theirs or "") for ours, theirs in zip(query, readings, strict=True)
    )
    text = passage[min(places.values()) : max(places.values()) + 1]
    return Parallel(book.key, book.title, page, text, readings, differences, agreeing, round(alignment.score, 1))


def _difference(ours: str, theirs: str) -> Difference:
    if ours == UNREAD:
        return Difference.SUPPLIED
    if fold(ours) == fold(theirs):
        return Difference.VARIANT
    return Difference.TABOO if is_taboo_pair(ours, theirs) else Difference.DIFFERENT
