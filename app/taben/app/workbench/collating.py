"""Collating one rubbing with others of its stone, as `taben collate` does."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from taben.app.workbench import attesting
from taben.app.workbench.attesting import compared, described, keep
from taben.app.workbench.batch import Batch, Leaf, Order
from taben.app.workbench.desk import Desk
from taben.app.workbench.models import examiner
from taben.app.workbench.recording import desk_of
from taben.app.workbench.reports import Report, fatal
from taben.engine.errors import TabenError
from taben.engine.evidence.attesting import attested
from taben.engine.evidence.collation import collate
from taben.engine.evidence.impression import Impression
from taben.engine.evidence.registration import DifferentStonesError
from taben.engine.files import safe_name
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.geometry import Box, Mask
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Candidate
from taben.engine.text.transcripts import write_description
from taben.projects.plates import collated
from taben.projects.plates.finishing import finished, true_dpi
from taben.projects.plates.restored import restored, write_covered
from taben.projects.store.steps import COMMAND_LINE

FILLED = ("", "masks", "marked")


class Base(NamedTuple):
    """The rubbing that is filled."""

    scan: Scan
    impression: Impression
    desk: Desk | None
    damage: Mask | None
    sha256: str
    about: dict[str, Any]
    """What every description says of it."""


class CollatingBatch(Batch):
    """The first of the order's paths is the base. Each page of the others is collated with it by itself."""

    def __init__(self, order: Order, mask: Path | None = None, project: Path | None = None) -> None:
        """A `project` gives the boxes and masks, and takes the collation and its fills as proposals."""
        if project and (mask or order.readings):
            raise TabenError("--project has its own masks and readings, so give it without --mask and --readings")
        super().__init__(order, project)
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
            if desk := self._desk(leaf):
                scan, witness, reader = desk.scan, desk.witness()[0], {"source_sha256": leaf.file.sha256}
            else:
                begun = self._read(leaf)
                scan, witness, reader = begun.scan, begun.witness(), begun.document["reader"]
            about = {"rubbing": leaf.name, "reader": reader}
            damage = read_mask(self._mask, scan) if self._mask else None
            self._base = Base(scan, Impression(witness), desk, damage, leaf.file.sha256, about)

    def _desk(self, leaf: Leaf) -> Desk | None:
        if not self._project_path:
            return None
        if not self._held:
            raise TabenError(f"{self._project_path}: is not a project that holds rubbings")
        return desk_of(self._project, leaf.file, leaf.number)

    def _claim(self, name: str, sha256: str, images: list[Path]) -> None:
        if self._mask and any(path.resolve() == self._mask.resolve() for path in images):
            raise TabenError(f"{self._mask}: is an input, and would be overwritten; choose another --out")
        self._outputs.claim(name, sha256, images)

    def _collate(self, base: Base, leaf: Leaf) -> Report:
        first = base.about["rubbing"]
        name = safe_name(f"{first}+{leaf.name}")
        blink, overlay, plate = images = [self._outputs.image(name, k) for k in ("blink", "overlay", "differences")]
        self._claim(name, base.sha256, images)
        with fatal():
            eyes = examiner(self._order.settings)
        try:
            if base.desk and (other := self._desk(leaf)):
                base.desk.reload()
                collation = compared(base.desk, other, eyes)
                keep(self._project, base.desk.rubbing, attesting.collated(base.desk, other, collation), COMMAND_LINE)
            else:
                collation = collate(base.impression, Impression(self._read(leaf).witness()), eyes)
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
        name = base.about["rubbing"]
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


def _line(entry: dict[str, Any]) -> str:
    where = f"line {entry['line']}, place {entry['place']}" if entry["line"] else f"at {entry['box']}"
    return f"{entry['char']} {where}: {entry['share']:.0%} differs; better: {entry['better']}"
