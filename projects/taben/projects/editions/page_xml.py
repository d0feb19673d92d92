"""The record as PAGE 2019, which `imports.transcriptions` reads back unchanged."""

from datetime import UTC, datetime
from functools import reduce
from operator import or_

lazy from lxml import etree
lazy from lxml.builder import ElementMaker

from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import State
from taben.engine.text.ids import UNREAD
from taben.projects.editions.record import Entry, Record
from taben.projects.editions.signs import BLANK

PAGE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"


def page_xml(record: Record) -> bytes:
    page = ElementMaker(namespace=PAGE, nsmap={None: PAGE})

    def outline(*boxes: Box) -> etree._Element:
        x0, y0, x1, y1 = reduce(or_, boxes)
        return page.Coords(points=f"{x0},{y0} {x1},{y0} {x1},{y1} {x0},{y1}")

    def glyph(entry: Entry, name: str) -> etree._Element:
        own = {"state": str(entry.state), "damaged": str(entry.damaged).lower(), "note": entry.note}
        readings: list[tuple[str, float | None]] = [] if entry.guess and entry.reading else [(_shown(entry), None)]
        if guess := entry.guess:
            own |= {"guess": _shown(entry), "grade": str(guess.grade), "source": guess.source}
            readings += guess.ranked
        equivalents = (
            page.TextEquiv(page.Unicode(reading), {} if conf is None else {"conf": str(conf)}, index=str(index))
            for index, (reading, conf) in enumerate(readings)
        )
        attributes = (page.UserAttribute(name=name, value=value) for name, value in own.items() if value)
        return page.Glyph(outline(entry.box), *equivalents, page.UserDefined(*attributes), id=name)

    def text_line(line: list[Entry], name: str) -> etree._Element:
        boxes, text = [entry.box for entry in line], "".join(map(_shown, line))
        (x, _), (last, _) = boxes[0].centre, boxes[-1].centre
        glyphs = (glyph(entry, f"{name}-{place}") for place, entry in enumerate(line, 1))
        return page.TextLine(
            outline(*boxes),
            page.Baseline(points=f"{round(x)},{boxes[0].y0} {round(last)},{boxes[-1].y1}"),
            page.Word(outline(*boxes), *glyphs, page.TextEquiv(page.Unicode(text)), id=f"{name}-word"),
            page.TextEquiv(page.Unicode(text)),
            id=name,
        )

    from_left = record.lines[0][0].box.x0 < record.lines[-1][0].box.x0
    region = page.TextRegion(
        outline(*(entry.box for entry in record.entries)),
        *(text_line(line, f"line-{number}") for number, line in enumerate(record.lines, 1)),
        id="text",
        readingDirection="top-to-bottom",
        textLineOrder="left-to-right" if from_left else "right-to-left",
    )
    now, size = datetime.now(UTC).isoformat(timespec="seconds"), record.page
    root = page.PcGts(
        page.Metadata(page.Creator("Taben"), page.Created(now), page.LastChange(now), page.Comments(record.title)),
        page.Page(region, imageFilename=record.image, imageWidth=str(size.width), imageHeight=str(size.height)),
    )
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _shown(entry: Entry) -> str:
    return BLANK if entry.state is State.BLANK else entry.reading or UNREAD
