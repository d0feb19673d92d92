"""Reading and writing whole files, with failures put in a user's words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from taben.engine.errors import EncodingError, TabenError

LONGEST_NAME = 180
"""Bytes."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn the system's refusal into one line that names `path`."""
    try:
        yield
    except OSError as error:
        raise TabenError(f"{path}: {error.strerror or error}") from error


def files_in(folder: Path) -> list[Path]:
    """Hidden files are left out: macOS puts a `._scan.tif` beside each scan on a shared drive."""
    with naming(folder):
        return sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))


def safe_name(text: str) -> str:
    """`text` as one file name that any system takes, with room left for a suffix."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text).strip(". ")
    while len(name.encode(errors="replace")) > LONGEST_NAME:
        name = name[:-9] + name[-8:]  # The end may be a page number.
    return f"_{name}" if re.match(r"$|[-=+@]|(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name, re.IGNORECASE) else name


def read_bytes(path: Path) -> bytes:
    with naming(path):
        return path.read_bytes()


def read_text(path: Path, encoding: str = "utf-8") -> str:
    return decode_text(read_bytes(path), str(path), encoding)


def decode_text(data: bytes, name: str, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise TabenError(f"there is no text encoding called {encoding!r}") from error
    except UnicodeDecodeError as error:
        raise EncodingError(f"{name}: not {encoding.upper()} text (at byte {error.start}); save it as UTF-8") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which becomes `path` only once it is whole."""
    part = path.with_name(f".part{os.getpid()}{path.suffix}")
    with naming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield part
            part.replace(path)
        finally:
            part.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as part:
        part.write_bytes(data)
