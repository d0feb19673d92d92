"""The record as EpiDoc, with a facsimile zone for every line and character."""

from functools import reduce
from operator import or_
from urllib.parse import quote

lazy from lxml import etree
lazy from lxml.builder import ElementMaker

from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import State
from taben.projects.editions.record import Entry, Record
from taben.projects.imports.inputs import is_address

TEI, XML = "http://www.tei-c.org/ns/1.0", "{http://www.w3.org/XML/1998/namespace}"
ONE = {"quantity": "1", "unit": "character"}
ELEMENTS: dict[State, tuple[str, dict[str, str]]] = {
    State.DAMAGED: ("damage", {}),
    State.UNCLEAR: ("unclear", {}),
    State.SUPPLIED: ("supplied", {"reason": "lost"}),
    State.ILLEGIBLE: ("gap", {"reason": "illegible"} | ONE),
    State.LOST: ("gap", {"reason": "lost"} | ONE),
    State.BLANK: ("space", ONE),
}


def epidoc(record: Record) -> bytes:
    tei = ElementMaker(namespace=TEI, nsmap={None: TEI})
    sources = {source: f"source-{number}" for number, source in enumerate(record.sources, 1)}

    def zone(name: str, box: Box) -> etree._Element:
        return tei.zone({f"{XML}id": name} | dict(zip(("ulx", "uly", "lrx", "lry"), map(str, box), strict=True)))

    def marked(entry: Entry, name: str) -> list[etree._Element | str]:
        reading = entry.reading or ""
        content = tei.g(reading, type="IDS") if len(reading) > 2 else reading
        notes = [tei.note(entry.note)] if entry.note else []
        if entry.state is State.CLEAR:
            return [content, *notes]
        tag, attributes = ELEMENTS[entry.state]
        if entry.reading:
            attributes = attributes | {"resp": "#taben" if entry.guess else "#editor"}
            if entry.guess and entry.guess.source:
                attributes |= {"source": f"#{sources[entry.guess.source]}"}
            if entry.attested:
                attributes |= {"source": f"#{sources[entry.attested]}"}
            if entry.guess and entry.guess.ranked[0][1] < 0.9:
                attributes |= {"cert": "low"}
        return [tei(tag, *[content] * bool(reading), attributes | {"facs": f"#{name}"}), *notes]

    zones, text = [], list[etree._Element | str]()
    for number, line in enumerate(record.lines, 1):
        zones.append(zone(f"line-{number}", reduce(or_, (entry.box for entry in line))))
        text += ["\n", tei.lb(n=str(number), facs=f"#line-{number}")]
        for place, entry in enumerate(line, 1):
            zones.append(zone(name := f"character-{number}-{place}", entry.box))
            text += marked(entry, name)

    guessed = sum(bool(entry.guess and entry.reading) for entry in record.entries)
    header = tei.fileDesc(
        tei.titleStmt(
            tei.title(record.title),
            tei.respStmt({f"{XML}id": "editor"}, tei.resp("Readings given or confirmed"), tei.name("the editor")),
            tei.respStmt(
                {f"{XML}id": "taben"}, tei.resp(f"{guessed} readings proposed, unconfirmed"), tei.name("Taben")
            ),
        ),
        tei.publicationStmt(tei.authority(), tei.idno(record.name, type="filename")),
        tei.sourceDesc(
            tei.p(f"A rubbing whose scan has the SHA-256 {record.sha256}."),
            *(tei.p(f"{label}: {value}") for label, value in record.about.items()),
        ),
    )
    body = tei.body(tei.div({"type": "edition", f"{XML}lang": "lzh", f"{XML}space": "preserve"}))
    if sources:
        books = (tei.bibl(source, {f"{XML}id": name}) for source, name in sources.items())
        body.append(tei.div(tei.listBibl(*books), type="bibliography"))
    size = {"width": f"{record.page.width}px", "height": f"{record.page.height}px"}
    surface = tei.surface(
        tei.graphic(size, url=quote(record.image, safe=":/%?=&," if is_address(record.image) else "")),
        *zones,
        dict(zone("", record.page).items()[1:]),
    )
    root = tei.TEI({f"{XML}lang": "en"}, tei.teiHeader(header), tei.facsimile(surface), tei.text(body))
    etree.indent(root)
    body[0].append(tei.ab(*text, "\n"))  # After indenting, which would put spaces between the characters.
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"
