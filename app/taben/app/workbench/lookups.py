"""Looking things up for the reading panel: parallels, characters by component, and the corpus's books."""

from dataclasses import dataclass
from pathlib import Path

from taben.app.workbench.sheet import Sheet
from taben.engine.restoring.values import State
from taben.engine.text.books import Book, book_files, carved, read_book
from taben.engine.text.ids import UNREAD
from taben.engine.text.parallels import Difference, Parallel
from taben.projects.corpus.consulting import consulting, own_corpus, with_text
from taben.projects.corpus.index import Index, Shelved

REACH = 12
"""Characters on each side of the one that is looked up."""
KNOWN_TEXT = "known text"


@dataclass(frozen=True)
class Passage:
    """The characters about one, as a query."""

    keys: tuple[int, ...]
    text: str

    @classmethod
    def about(cls, sheet: Sheet, key: int) -> Passage:
        at = sheet.order.index(key)
        keys = sheet.order[max(at - REACH, 0) : at + REACH + 1]
        return cls(tuple(keys), "".join(carved(sheet.entries[k].reading or "")[:1] or UNREAD for k in keys))

    def readings(self, parallel: Parallel, sheet: Sheet) -> dict[int, str | None]:
        """What applying all of `parallel` gives. Clear characters, the editor's own, and the stone's spelling stand."""
        given: dict[int, str | None] = {}
        for at, (key, theirs) in enumerate(zip(self.keys, parallel.readings, strict=True)):
            if theirs not in {None, UNREAD} and sheet.has(key):
                entry, spelling = sheet.entries[key], parallel.differences.get(at)
                if entry.state is not State.CLEAR and not sheet.state.characters[key].reading:
                    given[key] = entry.reading if spelling in {Difference.VARIANT, Difference.TABOO} else theirs
        return given


def pasted(text: str) -> Book | None:
    lines = [(f"line {number}", carved(line)) for number, line in enumerate(text.splitlines(), 1) if carved(line)]
    return Book(KNOWN_TEXT, KNOWN_TEXT, lines) if lines else None


def parallels(query: str, text: str) -> list[Parallel]:
    """In the known `text`, and then in the user's corpus."""
    book = pasted(text)
    with consulting() as corpus:
        return [*(with_text(book, None)(query) if book else ()), *(corpus(query) if corpus else ())]


def books() -> list[Shelved]:
    with Index.open(own_corpus()) as corpus:
        return corpus.books()


def add_books(path: Path, encoding: str) -> None:
    with Index.open(own_corpus()) as corpus:
        for files in book_files(path):
            corpus.add(read_book(files, encoding))


def remove_book(key: str) -> None:
    with Index.open(own_corpus()) as corpus:
        corpus.remove(key)
