"""Collecting and searching the sound characters of many scans, as `taben concordance` does."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from taben.app.workbench.batch import Batch, Begun, Leaf, Order
from taben.app.workbench.printing import claim_plate, write_plate
from taben.app.workbench.reports import Report
from taben.engine.errors import TabenError
from taben.engine.evidence import concordance
from taben.engine.evidence.concordance import Instance
from taben.engine.evidence.shapes import painted
from taben.engine.files import files_in
from taben.engine.imaging.decode import ScanFile
from taben.engine.text.ids import UNREAD, checked_reading
from taben.projects.plates.concordance import concordance as plate_of


@dataclass(frozen=True)
class Query:
    char: str | None
    component: str | None
    shape: Path | None
    most: int
    """Of those like the shape."""
    guesses: bool


class ConcordingBatch(Batch):
    """The order's `out` is not used."""

    def __init__(self, order: Order, query: Query) -> None:
        super().__init__(order)
        self._query, self._found = query, list[Instance]()
        self._char, self._component = (None if t is None else checked_reading(t) for t in (query.char, query.component))
        self._shape = painted(ScanFile.read(query.shape).decode().pixels, str(query.shape)) if query.shape else None

    def listed(self, plate: Path | None, *, overwrite: bool, as_json: bool) -> Iterator[Report]:
        if plate:
            order = self._order
            given = [Path(path) for path in (*order.paths, order.masks, order.readings, self._query.shape) if path]
            claim_plate(
                plate, [*given, *(f for path in given if path.is_dir() for f in files_in(path))], overwrite=overwrite
            )
        yield from self.run()
        found, likenesses = self._searched()
        if not found:
            raise TabenError("no sound character matches" if self._found else "no sound character was found")
        if plate:
            write_plate(plate, plate_of(found), "")
        entries = [_described(instance) | more for instance, more in zip(found, likenesses, strict=True)]
        yield Report(json.dumps(entries, ensure_ascii=False, indent=1) if as_json else "\n".join(_lines(entries)))

    def _begin(self, leaf: Leaf) -> Begun:
        return self._read(leaf)

    def _finish(self, begun: Begun) -> Iterator[Report]:
        self._found += list(concordance.instances(begun.witness(), guesses=self._query.guesses))
        yield from self._notices(begun.leaf, begun.transcript(), [])

    def _searched(self) -> tuple[list[Instance], list[dict[str, float]]]:
        found = concordance.in_order(self._found)
        found = concordance.of_character(found, self._char) if self._char else found
        found = concordance.with_component(found, self._component) if self._component else found
        if self._shape is None:
            return found, [{}] * len(found)
        ranked = concordance.like_shape(found, self._shape)[: self._query.most]
        return [instance for instance, _ in ranked], [{"likeness": round(likeness, 2)} for _, likeness in ranked]


def _described(instance: Instance) -> dict[str, Any]:
    where = {name: getattr(instance, name) for name in ("confirmed", "rubbing", "line", "place", "box")}
    return {"char": instance.reading or UNREAD} | where


def _lines(entries: list[dict[str, Any]]) -> Iterator[str]:
    """One for each spelling, or in a search by shape, for each instance."""
    for (char, likeness), some in groupby(entries, lambda entry: (entry["char"], entry.get("likeness"))):
        places = ", ".join("{rubbing} {line}.{place}".format(**entry) for entry in some)
        yield f"{char}  {places}" if likeness is None else f"{likeness:.2f}  {char}  {places}"
