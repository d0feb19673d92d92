"""What is known of a page's text: a readings file, PAGE XML, or plain text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy from lxml import etree

from taben.engine.errors import TabenError
from taben.engine.files import read_bytes
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import State
from taben.engine.text.books import Book, carved, read_book
from taben.engine.text.ids import UNREAD
from taben.engine.text.readings import Readings, is_punctuation, read_readings, readings_of

SUFFIXES = (".json", ".xml", ".txt")


def read_transcription(path: Path, page: Box, encoding: str) -> Readings | Book:
    """A book where it gives the text but no box for each character."""
    if path.suffix.lower() == ".json":
        return read_readings(path, page)
    if path.suffix.lower() != ".xml":
        return read_book([path], encoding)
    root, lines = _parsed(path)
    if not any(_text(line) or _glyphs(line) for line in lines) or any(
        _text(line) and not _glyphs(line) for line in lines
    ):
        return read_known_text(path, encoding)
    try:
        size = int(root.get("imageWidth", "")), int(root.get("imageHeight", ""))
        entries = [[_entry(glyph) for glyph in _glyphs(line)] for line in lines if _glyphs(line)]
    except (ValueError, IndexError) as error:
        raise TabenError(f"{path}: a size, a Coords or a conf in it is broken") from error
    if size != page[2:]:
        raise TabenError(
            f"{path}: describes {size[0]} × {size[1]} pixels, but its image is {page.width} × {page.height}"
        )
    for number, line in enumerate(lines, 1):
        if _text(line) and carved(_text(line)) != carved(
            "".join(_text(glyph) or UNREAD * (_own(glyph).get("state") != State.BLANK) for glyph in _glyphs(line))
        ):
            raise TabenError(f"{path}: the text of line {number} differs from its glyphs'; make them agree")
    blanks = [entry["box"] for line in entries for entry in line if entry.get("state") == State.BLANK]
    written = [[entry for entry in line if not is_punctuation(entry["char"])] for line in entries]
    return readings_of({"lines": written, "blanks": blanks}, str(path), page)


def read_known_text(path: Path, encoding: str) -> Book:
    if path.suffix.lower() != ".xml":
        return read_book([path], encoding)
    lines = [
        (f"line {n}", carved(_text(line) or "".join(map(_text, _glyphs(line)))))
        for n, line in enumerate(_parsed(path)[1], 1)
    ]
    if not any(text for _, text in lines):
        raise TabenError(f"{path}: holds no Chinese text")
    return Book(path.stem, path.stem, [line for line in lines if line[1]])


def _parsed(path: Path) -> tuple[etree._Element, list[etree._Element]]:
    """The Page element and its lines in reading order, in any version of the schema."""
    try:
        root = etree.fromstring(read_bytes(path), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise TabenError(f"{path}: not well-formed XML ({error.msg})") from error
    if (page := root.find("{*}Page")) is None:
        raise TabenError(f"{path}: not PAGE XML; in eScriptorium, export as PAGE, not ALTO")
    order = {ref.get("regionRef"): ref.get("index", "").zfill(9) for ref in page.iterfind(".//{*}RegionRefIndexed")}
    regions = sorted(page.iterfind(".//{*}TextRegion"), key=lambda region: order.get(region.get("id"), "last"))
    return page, [line for region in regions for line in region.iterfind("{*}TextLine")]


def _glyphs(line: etree._Element) -> list[etree._Element]:
    return line.findall(".//{*}Glyph")


def _equivalents(element: etree._Element) -> Iterator[tuple[str, str]]:
    """Its readings and their confidences, the main one first."""
    for one in sorted(element.iterfind("{*}TextEquiv"), key=lambda one: one.get("index", "").zfill(9)):
        yield one.findtext("{*}Unicode") or "", one.get("conf", "0")


def _text(element: etree._Element) -> str:
    return next(_equivalents(element), ("", ""))[0].strip()


def _own(glyph: etree._Element) -> dict[str | None, str]:
    """What Taben adds to a glyph."""
    return {one.get("name"): one.get("value", "") for one in glyph.iterfind("{*}UserDefined/{*}UserAttribute")}


def _entry(glyph: etree._Element) -> dict[str, Any]:
    points = glyph.findall("{*}Coords")[0].get("points", "").split()
    x, y = zip(*(map(float, point.split(",")) for point in points), strict=True)
    own = _own(glyph)
    (char, probability), *others = [*_equivalents(glyph)] or [(UNREAD, "0")]
    entry: dict[str, Any] = {"char": char or UNREAD, "box": [min(x), min(y), max(x), max(y)]}
    entry |= {key: own[key] for key in ("state", "note", "source") if key in own}
    entry |= {"damaged": own["damaged"] == "true"} if "damaged" in own else {}
    if "guess" in own:
        entry |= {"guess": own["guess"], "probability": float(probability), "grade": float(own.get("grade", 0))}
        entry |= {"alternatives": [o[0] for o in others], "alternative_probabilities": [float(o[1]) for o in others]}
    return entry
