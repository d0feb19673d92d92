"""Index a folder of books, then search it for spoilt passages: python benchmarks/corpus.py FOLDER"""

import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from taben.engine.text.books import book_files, read_book
from taben.engine.text.ids import UNREAD
from taben.engine.text.variants import fold
from taben.projects.corpus.index import PASSAGE, Index
from taben.projects.corpus.search import search

TRIALS = 60
SPOILT = 0.4


def passage(index: Index, length: int, chance: random.Random) -> str:
    books = [book for book in index.books() if book.characters > 4 * length + 4 * PASSAGE]
    [book] = chance.choices(books, [book.characters for book in books])
    span = length // PASSAGE + 2
    first = chance.randrange(book.first, book.last - span)
    return index.text(first, first + span)[0][chance.randrange(PASSAGE) :][:length]


def trial(index: Index, length: int, chance: random.Random) -> tuple[bool, bool, float]:
    """Whether a spoilt passage is found, whether the same characters shuffled are, and how long the search took."""
    true, others = passage(index, length, chance), passage(index, length, chance)
    spoilt = list(true)
    for at in chance.sample(range(length), round(SPOILT * length)):
        spoilt[at] = chance.choice((UNREAD, others[at]))
    kept = [at for at in range(length) if length < 100 or not 0 <= at - length // 2 < 20]  # A dropped line.
    started = time.perf_counter()
    parallels = search(index, "".join(spoilt[at] for at in kept))
    seconds = time.perf_counter() - started
    readings = parallels[0].readings if parallels else [None] * len(kept)
    right = np.mean([fold(reading or "") == fold(true[at]) for at, reading in zip(kept, readings, strict=True)])
    return bool(right >= 0.7), bool(search(index, "".join(chance.sample(true, length)))), seconds


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as name, Index.open(Path(name) / "corpus.sqlite") as index:
        started = time.perf_counter()
        characters = sum(index.add(read_book(files)).characters for files in book_files(folder))
        print(f"indexed {characters:,} characters in {time.perf_counter() - started:.1f} s")
        for length in (15, 30, 100, 500):
            found, false, seconds = np.transpose([trial(index, length, random.Random(n)) for n in range(TRIALS)])
            times = f"median {np.median(seconds):.3f} s, slowest {seconds.max():.3f} s"
            print(f"{length} characters: found {found.mean():.2f}, shuffled found {false.mean():.2f}, {times}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
