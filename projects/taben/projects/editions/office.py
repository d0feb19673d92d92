"""The 釋文 for a word processor, and the characters for a spreadsheet."""

import io

lazy import docx
lazy import xlsxwriter
lazy from docx.oxml import OxmlElement
lazy from docx.oxml.ns import qn
lazy from docx.shared import Pt, RGBColor

from taben.projects.editions.record import Entry, Record
from taben.projects.editions.signs import Run, Style, key, paragraphs

CHINESE_FONT = "PMingLiU"
"""Word pairs it with PMingLiU-ExtB for rare characters."""
HAIR = "\u200a"
"""Between two boxed characters, whose boxes would otherwise merge."""
COLUMNS = (
    *("line", "place", "reading", "code points", "state", "read by", "probability", "alternatives", "source"),
    *("x0", "y0", "x1", "y1", "restored by", "weights", "seed", "note"),
)


def word_document(record: Record, style: Style, *, run_on: bool) -> bytes:
    document = docx.Document()
    document.core_properties.title = record.title[:255]
    document.core_properties.author = document.core_properties.comments = ""
    for name, size in (("Normal", 12), ("Heading 1", 16), ("Heading 2", 13)):
        font = document.styles[name].font
        font.name, font.size, font.color.rgb = "Times New Roman", Pt(size), RGBColor(0, 0, 0)
        fonts = document.styles[name].element.rPr.rFonts
        for themed in ("asciiTheme", "hAnsiTheme", "eastAsiaTheme"):
            fonts.attrib.pop(qn(f"w:{themed}"), None)
        fonts.set(qn("w:eastAsia"), CHINESE_FONT)
        fonts.set(qn("w:hint"), "eastAsia")

    def add(runs: list[Run]) -> None:
        paragraph = document.add_paragraph()
        for before, run in zip([Run(""), *runs], runs, strict=False):
            if before.boxed and run.boxed:
                paragraph.add_run(HAIR)
            written = paragraph.add_run(run.text)
            if run.boxed:
                border = {qn(f"w:{name}"): value for name, value in (("val", "single"), ("sz", "4"), ("space", "0"))}
                written.element.get_or_add_rPr().append(OxmlElement("w:bdr", border))  # type: ignore[arg-type]

    for level, heading, part in ((1, record.title, paragraphs), (2, "凡例", key)):
        document.add_heading(heading, level)
        for runs in part(record, style, run_on=run_on):
            add(runs)
    document.save(data := io.BytesIO())
    return data.getvalue()


def spreadsheet(record: Record) -> bytes:
    """XLSX, since only that says that a cell is text: from a CSV file, a note could run as a formula."""
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(data := io.BytesIO(), options) as book:
        rows = [COLUMNS, *((line, place, *_cells(entry)) for line, place, entry in record.numbered())]
        about = [("title", record.title), ("rubbing", record.name), ("SHA-256", record.sha256), *record.about.items()]
        for name, table in (("characters", rows), ("rubbing", about)):
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(table):
                for column, cell in enumerate(cells):
                    (sheet.write_string if isinstance(cell, str) else sheet.write)(row, column, cell)
            sheet.autofit()
        book.worksheets()[0].freeze_panes(1, 0)
    return data.getvalue()


def _cells(entry: Entry) -> tuple[object, ...]:
    guess, restored, reading = entry.guess, entry.restored or {}, entry.reading
    others = guess.ranked[bool(reading) :] if guess else ()
    return (
        reading,
        reading and " ".join(f"U+{ord(char):04X}" for char in reading),
        str(entry.state),
        reading and ("model" if guess else "editor"),
        guess.ranked[0][1] if guess and reading else None,
        " ".join(f"{other} {probability:.2f}" for other, probability in others) or None,
        guess and guess.source,
        *entry.box,
        f"attested by {entry.attested}" if entry.attested else restored.get("model"),
        *map(restored.get, ("weights_sha256", "seed")),
        entry.note,
    )
