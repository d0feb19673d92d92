"""Finding the passages of a corpus that a damaged transcription may come from."""

from taben.engine.errors import TabenError
from taben.engine.text.alignment import MATCH, align
from taben.engine.text.books import carved
from taben.engine.text.ids import UNREAD
from taben.engine.text.parallels import Parallel, parallel_of
from taben.engine.text.variants import fold
from taben.projects.corpus.index import PASSAGE, Index

LONGEST_QUERY = 3000
LEAST_SCORE = 32.0
"""More than chance gives among tens of millions of characters: about seven in a row, or more with errors between."""
LEAST_SHARE = 0.15
"""Of a perfect score. A stock phrase in a long text does not make a parallel."""
CELLS = 1_500_000
"""How much aligning a query may do, which sets how many stretches are tried."""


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
            found[start] = parallel_of(book.key, book.title, index.page(start), query, passage, alignment)
    return list(found.values())
