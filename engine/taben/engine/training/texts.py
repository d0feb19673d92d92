"""Turn books into the language model's pack, without the passages that it will be tested on."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from taben.engine.errors import TabenError
from taben.engine.files import files_in, read_text
from taben.engine.text.books import book_files, carved, read_book
from taben.engine.text.ids import UNREAD
from taben.engine.text.variants import fold
from taben.engine.training.pack import TextPack
from taben.engine.training.prepare import Sources

MOST_CHARACTERS = 5500
SHARED_RUN, MARGIN = 5, 12
"""Wherever a book shares this many characters in a row with a left-out text, they go, and so many on each side."""


def prepare_text(sources: Sources) -> TextPack:
    books = [read_book(files) for path in sources.texts for files in book_files(path)]
    if not books:
        raise TabenError("the language model needs --text")
    text = fold("".join(page for book in books for _, page in book.pages))
    text = without(text, [fold(passage) for path in sources.left_out for passage in _passages(path)])
    counts = Counter(text.replace(UNREAD, ""))
    characters = [char for char, _ in counts.most_common(min(sources.characters, MOST_CHARACTERS))]
    numbers = np.full(0x110000, len(characters), np.uint16)
    numbers[_codes("".join(characters))] = np.arange(len(characters))
    return TextPack(np.array(sources.listed()), np.array(characters), numbers[_codes(text)])


def without(text: str, passages: list[str]) -> str:
    if not (runs := [_runs(passage) for passage in passages if len(passage) >= SHARED_RUN]) or len(text) < SHARED_RUN:
        return text
    kept = np.ones(len(text), bool)
    for start in np.flatnonzero(np.isin(_runs(text), np.concatenate(runs))):
        kept[max(start - MARGIN, 0) : start + SHARED_RUN + MARGIN] = False
    return _codes(text)[kept].tobytes().decode("utf-32-le")


def _passages(path: Path) -> Iterator[str]:
    """Of a readings file, a text file, or each of those in a folder."""
    for file in [f for f in files_in(path) if f.suffix in {".json", ".txt"}] if path.is_dir() else [path]:
        try:
            lines = json.loads(read_text(file))["lines"] if file.suffix == ".json" else [[{"char": read_text(file)}]]
            yield carved("".join(entry["char"] for line in lines for entry in line))
        except (ValueError, KeyError, TypeError) as error:
            raise TabenError(f"{file}: not a readings file") from error


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _runs(text: str) -> NDArray[np.uint64]:
    """A hash of the run that starts at each place."""
    powers = np.uint64(1_000_003) ** np.arange(SHARED_RUN, dtype=np.uint64)
    return sliding_window_view(_codes(text).astype(np.uint64), SHARED_RUN) @ powers
