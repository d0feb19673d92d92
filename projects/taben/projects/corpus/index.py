"""The corpus file: books cut into short passages, with an FTS5 index of each passage's pairs of characters."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.files import naming
from taben.engine.text.books import Book
from taben.engine.text.ids import UNREAD
from taben.engine.text.variants import fold

APPLICATION_ID = int.from_bytes(b"TBCO")
FORMAT = 1
PASSAGE = 64
COMMONEST_PAIR = 4000
"""A pair that stands in more passages than this says little, and takes long to fetch."""
SCHEMA = f"""
CREATE TABLE books (key TEXT PRIMARY KEY, title TEXT, characters INTEGER, first INTEGER UNIQUE, last INTEGER);
CREATE TABLE passages (id INTEGER PRIMARY KEY, text TEXT, folded TEXT);
CREATE TABLE pages (start INTEGER PRIMARY KEY, label TEXT);
CREATE VIRTUAL TABLE pairs USING fts5(tokens, content='', detail=none, columnsize=0, tokenize=ascii);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
"""


class Shelved(NamedTuple):
    key: str
    title: str
    characters: int
    first: int
    last: int
    """Its passages. A character's place in the corpus is `PASSAGE` times its passage, plus its place in that."""


class Index:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Self]:
        with naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(path, check_same_thread=False)) as connection:
                if not connection.execute("SELECT 1 FROM sqlite_schema").fetchone():
                    connection.executescript(f"BEGIN; {SCHEMA} COMMIT;")
                identity = connection.execute("SELECT * FROM pragma_application_id, pragma_user_version").fetchone()
                if identity != (APPLICATION_ID, FORMAT):
                    raise TabenError(f"{path}: not a corpus that this release of Taben reads")
                yield cls(connection)
        except sqlite3.DatabaseError as error:
            raise TabenError(f"{path}: cannot use the corpus ({error})") from error

    def books(self) -> list[Shelved]:
        return [Shelved(*row) for row in self._sql.execute("SELECT * FROM books ORDER BY key")]

    def add(self, book: Book) -> Shelved:
        """Adding the same book again changes nothing. Another text under a key that is taken is refused."""
        text = "".join(characters for _, characters in book.pages)
        folded, starts = fold(text), range(0, len(text), PASSAGE)
        with self._sql:
            self._sql.execute("BEGIN IMMEDIATE")
            if known := self._book(book.key):
                if self.text(known.first, known.last)[0] == text:
                    return known
                raise TabenError(f"the corpus has another text called {book.key}; remove that, or rename this one")
            first = self._sql.execute("SELECT coalesce(max(last), 0) + 1 FROM books").fetchone()[0]
            shelved = Shelved(book.key, book.title, len(text), first, first + len(starts) - 1)
            self._sql.execute("INSERT INTO books VALUES (?, ?, ?, ?, ?)", shelved)
            passages = ((n, text[at : at + PASSAGE], folded[at : at + PASSAGE]) for n, at in enumerate(starts, first))
            self._sql.executemany("INSERT INTO passages VALUES (?, ?, ?)", passages)
            places = accumulate((len(characters) for _, characters in book.pages), initial=first * PASSAGE)
            self._sql.executemany(
                "INSERT INTO pages VALUES (?, ?)", zip(places, (page[0] for page in book.pages), strict=False)
            )
            self._sql.executemany("INSERT INTO pairs (rowid, tokens) VALUES (?, ?)", enumerate(_tokens(folded), first))
        return shelved

    def remove(self, name: str) -> Shelved:
        """By its key, or by its title where only one book has that."""
        with self._sql:
            self._sql.execute("BEGIN IMMEDIATE")
            titled = [book for book in self.books() if book.title == name]
            if not (book := self._book(name) or (titled[0] if len(titled) == 1 else None)):
                raise TabenError(f"the corpus has no one book called {name}; `taben corpus list` shows their ids")
            tokens = enumerate(_tokens(self.text(book.first, book.last)[1]), book.first)
            self._sql.executemany("INSERT INTO pairs (pairs, rowid, tokens) VALUES ('delete', ?, ?)", tokens)
            self._sql.execute("DELETE FROM passages WHERE id BETWEEN ? AND ?", (book.first, book.last))
            self._sql.execute("DELETE FROM pages WHERE start / ? BETWEEN ? AND ?", (PASSAGE, book.first, book.last))
            self._sql.execute("DELETE FROM books WHERE key = ?", (book.key,))
        return book

    def likely_passages(self, folded: str, count: int) -> list[int]:
        """The middles of the stretches that share the most and the rarest pairs with `folded`, best first."""
        size = self._sql.execute("SELECT coalesce(max(last), 0) + 1 FROM books").fetchone()[0]
        reach = len(folded) // (2 * PASSAGE) + 1
        scores = np.zeros(size, np.float32)
        query = "SELECT group_concat(rowid, ' ') FROM (SELECT rowid FROM pairs WHERE pairs MATCH ? LIMIT ?)"
        pairs = {pair for at in range(len(folded) - 1) if UNREAD not in (pair := folded[at : at + 2])}
        limit = COMMONEST_PAIR if len(pairs) > PASSAGE else size
        for pair in sorted(pairs):
            found = np.fromstring(self._sql.execute(query, (f'"{pair}"', limit)).fetchone()[0] or "", np.int64, sep=" ")
            if 0 < len(found) < limit:
                # A pair counts once for a stretch, however often it stands there.
                scores[(found[:, None] + np.arange(-reach, reach + 1)).clip(0, size - 1)] += math.log1p(
                    size / len(found)
                )
        middles: list[int] = []
        while len(middles) < count and scores[start := int(scores.argmax())] > 0:
            middles.append(middle := start + int((scores[start : start + 2 * reach + 1] == scores[start]).sum()) // 2)
            scores[max(middle - 2 * reach, 0) : middle + 2 * reach + 1] = 0
        return middles

    def books_between(self, first: int, last: int) -> list[Shelved]:
        return [
            Shelved(*row)
            for row in self._sql.execute("SELECT * FROM books WHERE first <= ? AND last >= ?", (last, first))
        ]

    def text(self, first: int, last: int) -> tuple[str, str]:
        """Those passages as the book has them, and folded."""
        query = "SELECT text, folded FROM passages WHERE id BETWEEN ? AND ? ORDER BY id"
        rows = self._sql.execute(query, (first, last)).fetchall()
        return "".join(row[0] for row in rows), "".join(row[1] for row in rows)

    def page(self, place: int) -> str:
        query = "SELECT label FROM pages WHERE start <= ? ORDER BY start DESC LIMIT 1"
        return str(self._sql.execute(query, (place,)).fetchone()[0])

    def _book(self, key: str) -> Shelved | None:
        row = self._sql.execute("SELECT * FROM books WHERE key = ?", (key,)).fetchone()
        return Shelved(*row) if row else None


def _tokens(folded: str) -> Iterator[str]:
    """For each passage, its pairs with spaces between, the one that runs into the next passage included."""
    codes = np.frombuffer(f"{folded} ".encode("utf-32-le"), np.uint32)
    spaced = np.stack([codes[:-1], codes[1:], np.full(len(folded), ord(" "), np.uint32)], 1)
    return (spaced[at : at + PASSAGE].tobytes().decode("utf-32-le") for at in range(0, len(folded), PASSAGE))
