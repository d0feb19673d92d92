"""Books of a corpus, from plain text or Kanripo's files, reduced to what a stone could carry."""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from taben.engine.errors import TabenError
from taben.engine.files import decode_text, naming, read_text
from taben.engine.text.ids import LAYOUTS, UNREAD

NOT_CARVED = re.compile("[^\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff□]+")
GAP_SIGN = re.compile("&[A-Za-z0-9-]+;|[■〼\u2b1a\ue000-\uf8ff]")
INNERMOST_IDS = re.compile("|".join(f"{sign}[^{''.join(LAYOUTS)}]{{{len(parts)}}}" for sign, parts in LAYOUTS.items()))
PAGE_BREAK = re.compile(r"<pb:(?:[^>]*_)?([^>_]*)>")
NOTE = re.compile(r"\(([^()]*/[^()]*)\)")
LARGEST_BOOK = 500 << 20


@dataclass(frozen=True)
class Book:
    key: str
    """Kanripo's id, or the file's stem."""
    title: str
    pages: list[tuple[str, str]]
    """What to cite, and the characters there."""


def carved(text: str) -> str:
    """`text` with one character for each place on a stone: no punctuation, and □ for an IDS or a sign for a gap."""
    text, found = GAP_SIGN.sub(UNREAD, text), 1
    while found:
        text, found = INNERMOST_IDS.subn(UNREAD, text)
    return NOT_CARVED.sub("", text)


def book_files(path: Path) -> list[list[Path]]:
    """The files under `path`, a list for each book. The chapters of an unzipped Kanripo book belong together."""
    if not path.is_dir():
        return [[path]]
    books: defaultdict[Path, list[Path]] = defaultdict(list)
    for file in sorted(path.rglob("*")):
        if _is_wanted(file.relative_to(path), ".txt", ".zip"):
            chapter = re.fullmatch(r"(KR\d\w+)_\d+", file.stem)
            books[file.with_name(chapter[1]) if chapter else file].append(file)
    if not books:
        raise TabenError(f"{path}: the folder holds no .txt or .zip files")
    return list(books.values())


def read_book(files: list[Path], encoding: str = "utf-8") -> Book:
    texts = [text for path in files for text in texts_in(path, encoding)]
    headers = dict(re.findall(r"^#\+(TITLE|PROPERTY: ID):? *(.*?)\s*$", texts[0] if texts else "", re.MULTILINE)[::-1])
    key = headers.get("PROPERTY: ID") or files[0].stem
    pages = [page for text in texts for page in (_kanripo_pages if "<pb:" in text else _lines)(text) if page[1]]
    if not pages:
        raise TabenError(f"{files[0]}: holds no Chinese text")
    return Book(key, headers.get("TITLE") or key, pages)


def texts_in(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """A text file, or each one in a zip, which is UTF-8 as Kanripo writes it."""
    if path.suffix.lower() != ".zip":
        with naming(path):
            _check_size(path, path.stat().st_size)
        yield read_text(path, encoding)
        return
    try:
        with naming(path), zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if _is_wanted(Path(member.filename), ".txt")]
            _check_size(path, sum(member.file_size for member in members))
            for member in sorted(members, key=lambda member: member.filename):
                yield decode_text(archive.read(member), f"{path}: {member.filename}", "utf-8")
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise TabenError(f"{path}: the zip is broken, cut short or locked") from error


def _is_wanted(path: Path, *suffixes: str) -> bool:
    return path.suffix.lower() in suffixes and not any(part.startswith(".") for part in path.parts)


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_BOOK:
        raise TabenError(f"{path}: over the limit of {LARGEST_BOOK >> 20} MB of text for one book; split it")


def _lines(text: str) -> Iterable[tuple[str, str]]:
    return ((f"line {number}", carved(line)) for number, line in enumerate(text.splitlines(), 1))


def _kanripo_pages(text: str) -> Iterator[tuple[str, str]]:
    """The main text first, unbroken as a stone has it, and then the commentators' two-line notes."""
    parts = PAGE_BREAK.split(re.sub(r"^(#|\*+ ).*", "", text, flags=re.MULTILINE))
    pages = list(zip(["start", *parts[1::2]], parts[::2], strict=True))
    yield from ((label, carved(NOTE.sub("", page))) for label, page in pages)
    yield from ((f"{label}, note", carved("".join(NOTE.findall(page)))) for label, page in pages)
