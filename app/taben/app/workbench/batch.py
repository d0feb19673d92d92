"""Restoring many scans from masks and readings files, as `taben restore` does."""

import copy
import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

from taben.engine.errors import TabenError
from taben.engine.files import read_bytes, write_atomically
from taben.engine.imaging.decode import ScanFile, read_mask
from taben.engine.imaging.encode import is_generated
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Candidate, Restorer, Settings
from taben.engine.text.ids import UNREAD
from taben.engine.text.readings import Readings, earlier_guess, read_readings
from taben.projects.imports.inputs import Companions, Input, name_inputs, page_names, scans_in
from taben.projects.plates.restored import write_unmarked
from taben.projects.store import steps
from taben.projects.store.project import SUFFIX, Project

REQUESTS_AT_ONCE = 16


class Report(NamedTuple):
    text: str
    failed: bool = False
    notice: bool = False


class Fatal(TabenError):
    """What stopped this scan would stop every other."""


class Batch:
    def __init__(
        self,
        paths: Sequence[Path],
        out: Path,
        masks: Path,
        readings: Path,
        project: Path | None,
        settings: Settings,
        seed: int,
    ) -> None:
        self._paths, self._out, self._settings, self._seed = paths, out, settings, seed
        self._masks, self._readings = Companions(masks, ".png", "mask"), Companions(readings, ".json", "readings file")
        self._project_path = project or out / f"restorations{SUFFIX}"
        self._given: set[tuple[int, int] | None] = set()
        self._written: set[str] = set()

    def run(self, open_restorer: Callable[[], Restorer]) -> Iterator[Report]:
        """A bad file is reported and the others are done. The model loads only once there is work for it."""

        @cache
        def restorer() -> Restorer:
            try:
                return open_restorer()
            except TabenError as error:
                raise Fatal(error) from error

        files = []
        for path in self._paths:
            try:
                files += scans_in(path) if path.is_dir() else [path]
            except TabenError as error:
                yield Report(str(error), failed=True)
        others = [
            *self._masks.paths.values(),
            *self._readings.paths.values(),
            self._settings.weights,
            self._settings.guide_font,
        ]
        self._given = {_identity(path) for path in (*files, *others, self._project_path) if path} - {None}
        for source in name_inputs(files):
            yield from _guarded(source.path, self._restore_file(source, restorer))

    @cached_property
    def _project(self) -> Project:
        try:
            project = Project(self._project_path, create=True)
        except TabenError as error:
            raise Fatal(error) from error
        self._given.add(_identity(project.path))
        return project

    def _restore_file(self, source: Input, restorer: Callable[[], Restorer]) -> Iterator[Report]:
        file = ScanFile.read(source.path)
        stored = cache(lambda: self._project.add_source(file))
        for number, name in page_names(source.name, file.pages()).items():
            yield from _guarded(source.path, self._restore_page(file, number, name, restorer, stored))

    def _restore_page(
        self, file: ScanFile, number: int, name: str, restorer: Callable[[], Restorer], stored: Callable[[], str]
    ) -> Iterator[Report]:
        image_path, mask_path, json_path = self._outputs(name)
        scan = file.decode(number)
        damage = read_mask(self._masks.of(name), scan)
        readings = read_readings(self._readings.of(name), Box.of(scan.pixels))
        model, project = restorer(), self._project
        page = Page(scan.pixels, damage, readings.characters)
        chunks = batched(page.requests(self._seed), REQUESTS_AT_ONCE, strict=False)
        try:
            candidates = [candidate for requests in chunks for candidate in model.restore(requests)]
        except TabenError as error:
            raise TabenError(f"{file.name}: {error}") from error

        project.catch_up()
        rubbing = project.add_rubbing(name, stored(), number)
        numbers = project.add_candidates(rubbing.id, candidates)
        project.record(
            rubbing.id,
            steps.set_characters(readings.characters),
            steps.paint(painted := Box.around(damage), damage[painted.slices]),
            steps.accept({n: c.character for n, c in zip(numbers, candidates, strict=True)}, "command line"),
        )
        write_unmarked(image_path, mask_path, scan, [candidate.patch for candidate in candidates])
        document = _described(readings, page, candidates) | {
            "restoration": model.about | {"seed": self._seed, "source_sha256": stored()}
        }
        write_atomically(
            json_path, json.dumps(document, ensure_ascii=False, indent=1).encode(errors="backslashreplace")
        )

        for notice in dict.fromkeys(candidate.notice for candidate in candidates if candidate.notice):
            yield Report(f"{file.name}: {notice}", notice=True)
        count = sum(candidate.character is not None for candidate in candidates)
        yield Report(f"{image_path}: {count} of {len(readings.characters)} characters restored")

    def _outputs(self, name: str) -> tuple[Path, Path, Path]:
        paths = self._out / f"{name}.png", self._out / "masks" / f"{name}.png", self._out / f"{name}.json"
        for path in paths:
            if _identity(path) in self._given or path.resolve() == self._project_path.resolve():
                raise TabenError(f"{path}: is an input, and would be overwritten; choose another --out")
        if stranger := _not_ours(*paths):
            raise TabenError(f"{stranger}: is not from an earlier run, and would be overwritten; choose another --out")
        if name.casefold() in self._written:
            raise TabenError(f"{paths[0]}: another input has this name too; rename one of them")
        self._written.add(name.casefold())
        return paths


def _guarded(path: Path, reports: Iterator[Report]) -> Iterator[Report]:
    try:
        yield from reports
    except Fatal:
        raise
    except TabenError as error:
        yield Report(str(error), failed=True)
    except MemoryError:
        yield Report(f"{path}: there is not enough memory for this scan", failed=True)


def _not_ours(image: Path, mask: Path, description: Path) -> Path | None:
    """The first of a scan's outputs that exists, unless an earlier run wrote them."""
    if image.exists():
        return None if is_generated(image) else image
    if description.exists():
        return None if b'"weights_sha256"' in read_bytes(description) else description
    return mask if mask.exists() else None


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for one file under any name: through a link, or in another case."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _described(readings: Readings, page: Page, candidates: Sequence[Candidate]) -> dict[str, Any]:
    """The readings file, with what was done to each character."""
    document = copy.deepcopy(readings.document)
    entries = [entry for line in document["lines"] for entry in line]
    for key, character in readings.characters.items():
        if earlier_guess(entries[key]):
            entries[key].pop("probability", None)
            entries[key].pop("alternatives", None)
        entries[key].pop("restored", None)
        if not character.reading:
            entries[key]["char"] = UNREAD
        entries[key] |= {"box": list(character.box), "damaged": character.damaged or page.is_damaged(key)}
    for candidate in candidates:
        if candidate.character is not None:
            entry = entries[candidate.character]
            entry["restored"] = {key: candidate.provenance[key] for key in ("reading", "reading_from", "guides")}
            if candidate.guesses:
                (entry["char"], entry["probability"]), *others = candidate.guesses
                entry["restored"]["guess"] = entry["char"]
                entry["alternatives"] = [reading for reading, _ in others]
    return document
