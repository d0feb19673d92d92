"""Plates and editions from a desk. The dialog and `taben export` both come here."""

from dataclasses import replace
from pathlib import Path

from taben.app.workbench.desk import Desk
from taben.app.workbench.printing import write_finished
from taben.engine.errors import TabenError
from taben.engine.files import safe_name, write_atomically
from taben.engine.imaging.large import release_all
from taben.engine.imaging.scan import MM_PER_INCH, Scan
from taben.projects.choices import OWN_SUFFIXES, Choices, Format, Product
from taben.projects.editions import signs
from taben.projects.editions.epidoc import epidoc
from taben.projects.editions.methods import methods
from taben.projects.editions.office import spreadsheet, word_document
from taben.projects.editions.page_xml import page_xml
from taben.projects.editions.record import Record, record_of
from taben.projects.plates.clean import Redraw, clean_plate, outlines
from taben.projects.plates.disputed import disputed
from taben.projects.plates.finishing import Picture, finished, printed_dpi, reduced, true_dpi
from taben.projects.plates.restored import ATTESTED, dotted, marked, restored, side_by_side, write_covered

PREVIEW_SIDE = 900
REDRAWN = "模型重繪，非原拓 Redrawn by a model; not the rubbing"
BEFORE_AND_AFTER = "左：原拓　右：修復 Left: the rubbing. Right: restored."


def export_paths(path: Path, choices: Choices) -> list[Path]:
    """An unmarked image always has its mask beside it."""
    return [path, path.with_name(f"{path.stem}-mask.png")] if choices.product is Product.UNMARKED else [path]


def suggested_name(desk: Desk, choices: Choices) -> str:
    return f"{safe_name(desk.rubbing.name)}-{choices.product}{choices.suffix}"


class Exporter:
    """Holds what has been accepted on the desk, which must not change while this is in use."""

    def __init__(self, desk: Desk, redraw: Redraw) -> None:
        self._desk, self._redraw = desk, redraw
        self._kept: tuple[Product, Picture] | None = None

    def preview(self, choices: Choices) -> Scan | str:
        match choices.product:
            case Product.UNMARKED:
                return reduced(self._picture(choices), PREVIEW_SIDE).scan
            case Product.DOCX | Product.SPREADSHEET:
                return self.preview(replace(choices, product=Product.TEXT))
            case product if product is Product.OUTLINES or product not in OWN_SUFFIXES:
                return finished(reduced(self._picture(choices), PREVIEW_SIDE), self._caption(choices), choices.width)
        return self._document(choices).decode()

    def write(self, path: Path, choices: Choices) -> list[Path]:
        desk, paths = self._desk, export_paths(path, choices)
        for one in paths:
            desk.project.spare(one)
        if choices.product in OWN_SUFFIXES:
            write_atomically(path, self._document(choices))
            return paths
        picture, title = self._picture(choices), self._record(choices).title
        release_all(heap=True)
        if choices.product is not Product.UNMARKED:
            plate = finished(picture, self._caption(choices), choices.width)
        else:
            write_covered(paths[1], desk.patches, desk.bounds)
            sized = choices.width or choices.dpi or choices.format is Format.PDF
            plate = replace(picture.scan, dpi=printed_dpi(picture.scan, choices.width) if sized else desk.scan.dpi)
        write_finished(path, plate, picture, title)
        return paths

    def _record(self, choices: Choices) -> Record:
        return record_of(self._desk.rubbing, self._desk.state, self._desk.restored, choices.title)

    def _caption(self, choices: Choices) -> str:
        record = self._record(choices)
        return "\n".join(filter(None, (record.title, record.credit)))

    def _written(self, choices: Choices) -> Record:
        if not (record := self._record(choices)).lines:
            raise TabenError(f"{record.name}: has no characters yet; read the page first")
        return record

    def _document(self, choices: Choices) -> bytes:
        record, style = self._written(choices), signs.STYLES[choices.style]
        match choices.product:
            case Product.TEXT:
                return signs.chinese(record, style, run_on=choices.run_on).encode()
            case Product.DOCX:
                return word_document(record, style, run_on=choices.run_on)
            case Product.LEIDEN:
                return signs.leiden(record).encode()
            case Product.METHODS:
                return methods(record).encode()
            case Product.OUTLINES:
                across, down = printed_dpi(replace(self._desk.scan, dpi=self._dpi(choices)), choices.width)
                size = record.page.width * MM_PER_INCH / across, record.page.height * MM_PER_INCH / down
                return outlines(self._desk.page(), self._redraw, f"{record.title}: {REDRAWN}", size)
        return {Product.EPIDOC: epidoc, Product.PAGE: page_xml, Product.SPREADSHEET: spreadsheet}[choices.product](
            record
        )

    def _dpi(self, choices: Choices) -> tuple[float, float] | None:
        return (choices.dpi, choices.dpi) if choices.dpi else true_dpi(self._desk.scan)

    def _picture(self, choices: Choices) -> Picture:
        """The last one is kept, so that a new caption or width needs no new picture."""
        if not self._kept or self._kept[0] != choices.product:
            self._kept = None
            self._kept = choices.product, self._composed(choices)
        picture = self._kept[1]
        return picture if picture.rows else replace(picture, scan=replace(picture.scan, dpi=self._dpi(choices)))

    def _composed(self, choices: Choices) -> Picture:
        scan, (generated, attested) = self._desk.scan, self._desk.patches_by_evidence()
        drawn, key = bool(generated), [ATTESTED] * bool(attested)
        match choices.product:
            case Product.MARKED:
                return Picture(restored(scan, marked(generated) + dotted(attested)), drawn, drawn, "".join(key))
            case Product.COMPARISON:
                both = side_by_side(scan, marked(generated) + dotted(attested))
                return Picture(both, drawn, drawn, "\n".join([BEFORE_AND_AFTER, *key]))
            case Product.UNMARKED:
                return Picture(restored(scan, self._desk.patches), drawn)
            case Product.DISPUTED:
                return disputed(scan, self._written(choices), self._desk.candidates_of)
        self._written(choices)
        return Picture(clean_plate(scan, self._desk.page(), self._redraw), True, remark=REDRAWN)
