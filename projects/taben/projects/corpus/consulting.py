"""The texts that a page is read against: the user's corpus, books for one run, and a pasted transcription."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from platformdirs import user_data_path

from taben.engine.errors import TabenError
from taben.engine.text.alignment import MATCH, align
from taben.engine.text.books import Book, book_files, read_book
from taben.engine.text.ids import UNREAD
from taben.engine.text.parallels import Consult, Parallel, parallel_of
from taben.engine.text.variants import fold
from taben.projects.corpus.index import Index
from taben.projects.corpus.search import search
from taben.projects.imports.transcriptions import read_known_text

SHORTEST_QUERY = 5
"""Fewer characters than this stand in many books by chance."""
MOST_PARALLELS = 3
LONGEST_TEXT = 50_000
INDEX_SUFFIX = ".sqlite"
_SEARCHING = Lock()
"""Pages that are read side by side share a connection."""


def own_corpus() -> Path:
    return user_data_path("Taben", appauthor=False) / f"corpus{INDEX_SUFFIX}"


@contextmanager
def consulting(
    corpora: Sequence[Path] | None = None, text: Path | None = None, encoding: str = "utf-8"
) -> Iterator[Consult | None]:
    """`corpora` are books, folders of them, or corpus files. None is the user's own corpus, if there is one."""
    if corpora is None:
        corpora = [own_corpus()] if own_corpus().exists() else []
    with ExitStack() as stack:
        sources: list[Consult] = []
        if text:
            sources.append(_known(read_known_text(text, encoding)))
        files = [path for path in corpora if path.suffix == INDEX_SUFFIX and path.is_file()]
        indexes = [stack.enter_context(Index.open(path)) for path in files]
        if books := [found for path in corpora if path not in files for found in book_files(path)]:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            indexes.append(index := stack.enter_context(Index.open(folder / "corpus")))
            for number, found in enumerate(books, 1):
                book = read_book(found, encoding)
                taken = any(shelved.key == book.key for shelved in index.books())
                index.add(replace(book, key=f"{book.key}-{number}") if taken else book)
        sources += [partial(_in_corpus, index) for index in indexes]
        yield partial(_in_first, sources) if sources else None


def with_text(book: Book, others: Consult | None) -> Consult:
    """For a page that has a transcription of its own."""
    return partial(_in_first, [_known(book), *([others] if others else [])])


def _known(book: Book) -> Consult:
    if sum(len(page) for _, page in book.pages) > LONGEST_TEXT:
        raise TabenError(f"{book.title}: over the limit of {LONGEST_TEXT:,} characters; give it as a --corpus")
    return partial(_in_text, book)


def _in_first(sources: list[Consult], query: str) -> list[Parallel]:
    return next(filter(None, (_piecewise(source, query) for source in sources)), [])


def _piecewise(source: Consult, query: str, start: int = 0, end: int | None = None) -> list[Parallel]:
    """A page may hold several texts, so what the best parallel leaves over on each side is looked up by itself."""
    end = len(query) if end is None else end
    if not (found := source(query[start:end])):
        return []
    span, before, after = found[0].span, [None] * start, [None] * (len(query) - end)
    placed = [replace(parallel, readings=[*before, *parallel.readings, *after]) for parallel in found]
    sides = (start, start + span.start), (start + span.stop, end)
    return placed + [
        p for side in sides if side[1] - side[0] >= SHORTEST_QUERY for p in _piecewise(source, query, *side)
    ]


def _in_corpus(index: Index, query: str) -> list[Parallel]:
    runs = query.split(UNREAD)
    if max(map(len, runs)) < 2 or sum(map(len, runs)) < SHORTEST_QUERY:
        return []
    with _SEARCHING:
        found = search(index, query, MOST_PARALLELS)
    return [parallel for parallel in found if parallel.score > 0.75 * found[0].score]


def _in_text(book: Book, query: str) -> list[Parallel]:
    """The user says that this is the text, so far less agreement will do than a corpus needs."""
    text = "".join(page for _, page in book.pages)
    [alignment] = align(fold(query), [fold(text)])
    if alignment.score < min(MATCH * (2 + (len(text) > 300)) - 3, MATCH * len(query) / 2):
        return []
    ends = accumulate(len(page) for _, page in book.pages)
    page = next(label for (label, _), end in zip(book.pages, ends, strict=True) if end > alignment.pairs[0][1])
    return [parallel_of(book.key, book.title, page, query, text, alignment)]
