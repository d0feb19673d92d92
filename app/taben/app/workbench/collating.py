"""Collating one rubbing with others of its stone, as `taben collate` does."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from taben.app.workbench.batch import Batch, Leaf, Order
from taben.app.workbench.models import examiner
from taben.app.workbench.reports import Report, fatal
from taben.engine.errors import TabenError
from taben.engine.evidence.attesting import attested
from taben.engine.evidence.collation import Collation, Difference, collate
from taben.engine.evidence.impression import Impression
from taben.engine.evidence.registration import DifferentStonesError
from taben.engine.evidence.witness import Witness
from taben.engine.files import safe_name
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.geometry import Box, Mask
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Candidate
from taben.engine.text.ids import UNREAD
from taben.engine.text.transcripts import write_description
from taben.projects.plates import collated
from taben.projects.plates.finishing import finished, true_dpi
from taben.projects.plates.restored import restored, write_covered

FILLED = ("", "masks", "marked")


class Base(NamedTuple):
    """The rubbing that is filled."""

    scan: Scan
    impression: Impression
    damage: Mask | None
    sha256: str
    about: dict[str, Any]
    """What every description says of it."""


class CollatingBatch(Batch):
    """The first of the order's paths is the base. Each page of the others is collated with it by itself."""

    def __init__(self, order: Order, mask: Path | None = None) -> None:
        super().__init__(order)
        self._mask, self._compared = mask, 0
        self._base: Base | None = None
        self._fills: list[Candidate] = []

    def run(self) -> Iterator[Report]:
        first, failed = Path(self._order.paths[0]), False
        if (pages := len(ScanFile.read(first).pages())) > 1:
            raise TabenError(f"{first}: has {pages} pages, and the rubbing to fill must be one")
        for report in super().run():
            failed |= report.failed
            yield report
        if self._base and self._compared:
            yield self._fill(self._base)
        elif not failed:
            raise TabenError(f"{first}: name another rubbing to collate it with")

    def _do(self, leaf: Leaf) -> Iterator[Report]:
        if self._base:
            yield self._collate(self._base, leaf)
            return
        with fatal():
            self._claim(name := f"{leaf.name}-filled", leaf.file.sha256, [self._outputs.image(name, k) for k in FILLED])
            scan, transcript, document = self._read(leaf)
            about = {"rubbing": leaf.name, "reader": document["reader"]}
            damage = read_mask(self._mask, scan) if self._mask else None
            self._base = Base(
                scan, Impression(Witness(leaf.name, scan.pixels, transcript)), damage, leaf.file.sha256, about
            )

    def _claim(self, name: str, sha256: str, images: list[Path]) -> None:
        if self._mask and any(path.resolve() == self._mask.resolve() for path in images):
            raise TabenError(f"{self._mask}: is an input, and would be overwritten; choose another --out")
        self._outputs.claim(name, sha256, images)

    def _collate(self, base: Base, leaf: Leaf) -> Report:
        first = base.impression.witness.name
        name = safe_name(f"{first}+{leaf.name}")
        blink, overlay, plate = images = [self._outputs.image(name, k) for k in ("blink", "overlay", "differences")]
        self._claim(name, base.sha256, images)
        scan, transcript, _ = self._read(leaf)
        with fatal():
            eyes = examiner(self._order.settings)
        try:
            collation = collate(base.impression, Impression(Witness(leaf.name, scan.pixels, transcript)), eyes)
        except DifferentStonesError as error:
            raise TabenError(f"{first} and {leaf.name}: {error}") from error
        source = {"rubbing": leaf.name, "sha256": leaf.file.sha256, "page": leaf.number}
        done = {tuple(fill.provenance["box"]) for fill in self._fills}
        fills = [fill for fill in attested(collation, source, base.damage) if tuple(fill.provenance["box"]) not in done]

        second = collated.second_in_place(collation)
        write_image(blink, replace(base.scan, pixels=second), generated=False, signed=True)
        write_image(overlay, Scan(collated.overlaid(collation, second), base.scan.dpi), generated=False, signed=True)
        if collation.differences:
            write_image(plate, finished(collated.differences(collation), name, None), generated=False, signed=True)
        entries = [described(collation, difference) for difference in collation.differences]
        shared = [{"box": list(p.box), "other_box": list(p.warp.box(p.box))} for p in collation.placements]
        path = self._outputs.description(name)
        write_description(path, base.about | {"other": source, "differences": entries, "registered": shared})
        self._fills += fills
        self._compared += 1
        heading = f"{path}: {len(shared)} characters registered, {len(entries)} differ"
        return Report("\n  ".join([heading, *map(_line, entries)]))

    def _fill(self, base: Base) -> Report:
        name = base.impression.witness.name
        image, mask, plate = (self._outputs.image(f"{name}-filled", kind) for kind in FILLED)
        patches = [fill.patch for fill in self._fills]
        write_covered(mask, patches, Box.of(base.scan.pixels))
        write_image(image, restored(base.scan, patches), generated=False, signed=True)
        picture = collated.marked_as_attested(replace(base.scan, dpi=true_dpi(base.scan)), patches)
        sources = "、".join(dict.fromkeys(fill.provenance["source"]["rubbing"] for fill in self._fills))
        caption = f"{name}\n校本 filled from: {sources}" if sources else name
        write_image(plate, finished(picture, caption, None), generated=False, signed=True)
        filled = [fill.provenance for fill in self._fills]
        write_description(self._outputs.description(f"{name}-filled"), base.about | {"filled": filled})
        return Report(f"{image}: {len(patches)} characters filled, as attested")


def described(collation: Collation, difference: Difference) -> dict[str, Any]:
    placement = difference.placement
    line, place = (None, None) if placement.character is None else collation.first.witness.places[placement.character]
    return {
        "char": collation.reading(placement) or UNREAD,
        "line": line,
        "place": place,
        "box": list(placement.box),
        "other_box": list(placement.warp.box(placement.box)),
        "share": round(difference.comparison.share, 3),
        "better": difference.better,
    }


def _line(entry: dict[str, Any]) -> str:
    where = f"line {entry['line']}, place {entry['place']}" if entry["line"] else f"at {entry['box']}"
    return f"{entry['char']} {where}: {entry['share']:.0%} differs; better: {entry['better']}"
