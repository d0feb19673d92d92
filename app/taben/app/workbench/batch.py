"""Working through many scans, as `taben import`, `taben read` and `taben restore` do."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taben.app.workbench import models
from taben.app.workbench.outputs import Outputs
from taben.app.workbench.recording import record_run
from taben.app.workbench.reports import Report, fatal, guarded
from taben.engine.errors import EncodingError, TabenError
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.engine.progress import advance
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Candidate, Request, Restorer, Settings
from taben.engine.text.books import Book
from taben.engine.text.parallels import Consult
from taben.engine.text.readings import Readings
from taben.engine.text.transcripts import described, plain_lines, write_description
from taben.projects.corpus.consulting import consulting, with_text
from taben.projects.imports.inputs import Companions, Input, gather, page_names
from taben.projects.imports.transcriptions import SUFFIXES, read_transcription
from taben.projects.plates.clean import clean_plate
from taben.projects.plates.restored import restored, write_unmarked
from taben.projects.store import steps
from taben.projects.store.project import SUFFIX, Project, Rubbing


@dataclass(frozen=True)
class Order:
    """What to read, and what is known of it already."""

    paths: Sequence[str | Path]
    out: Path
    settings: Settings = field(default_factory=Settings)
    masks: Path | None = None
    readings: Path | None = None
    corpora: Sequence[Path] | None = None
    """None for the user's own corpus."""
    text: Path | None = None
    encoding: str = "utf-8"
    left_to_right: bool = False


@dataclass(frozen=True)
class Restoring:
    project: Path | None = None
    seed: int = 0
    candidates: int = 1
    clean_plate: bool = False


class Leaf(NamedTuple):
    """One page of one file."""

    file: ScanFile
    number: int
    name: str
    about: dict[str, str]


class Batch:
    """Reads. A bad file is reported and the others are done, and a model loads only once there is work for it."""

    def __init__(self, order: Order, project: Path | None = None) -> None:
        self._order, self._project_path, self._open = order, project, ExitStack()
        self._masks = Companions(order.masks, (".png", ".json"), "mask") if order.masks else None
        self._readings = Companions(order.readings, SUFFIXES, "readings file") if order.readings else None

    def run(self) -> Iterator[Report]:
        order, (inputs, errors) = self._order, gather(self._order.paths)
        yield from (Report(str(error), failed=True) for error in errors)
        beside = [path for folder in (self._masks, self._readings) if folder for path in folder.paths.values()]
        others = [order.settings.weights, order.settings.guide_font, order.text, *(order.corpora or ())]
        given = filter(None, [*(source.path for source in inputs), *beside, *others])
        self._outputs = Outputs(order.out, self._project_path, given)
        with self._open:
            for source in inputs:
                yield from guarded(source.name, self._do_file(source))

    def _do_file(self, source: Input) -> Iterator[Report]:
        with source.opened() as file:
            for number, name in page_names(source.name, file.pages()).items():
                yield from guarded(file.name, self._do(Leaf(file, number, name, source.about)))

    @cached_property
    def _project(self) -> Project:
        with fatal():
            return Project(self._project_path or Path(), create=True)

    def _store(self, leaf: Leaf, transcript: Transcript) -> int:
        """Returns the new rubbing."""
        self._project.catch_up()
        rubbing = self._project.add_rubbing(leaf.name, self._project.add_source(leaf.file), leaf.number, leaf.about)
        if transcript.lines or transcript.damage.any():
            self._project.record(rubbing.id, *steps.transcribe(transcript))
        return rubbing.id

    def _do(self, leaf: Leaf) -> Iterator[Report]:
        self._outputs.claim(leaf.name, leaf.file.sha256, [mask_path := self._outputs.image(leaf.name, "damage")])
        _, transcript, document = self._read(leaf)
        if self._project_path:
            self._store(leaf, transcript)
        write_mask(mask_path, transcript.damage, signed=True)
        write_description(path := self._outputs.description(leaf.name), described(document, transcript))
        damaged = sum(character.damaged for character in transcript.characters.values())
        heading = f"{path}: {len(transcript.characters)} characters, {damaged} damaged"
        yield from self._notices(leaf, transcript, [])
        yield Report("\n  ".join([heading, *plain_lines(transcript)]))

    def _notices(self, leaf: Leaf, transcript: Transcript, candidates: list[Candidate]) -> Iterator[Report]:
        notices = [candidate.notice for candidate in candidates] if transcript.lines else ["no characters were found"]
        notices += ["no parallel was found"] if transcript.lines and transcript.unmatched else []
        yield from (Report(f"{leaf.file.name}: {notice}", notice=True) for notice in dict.fromkeys(notices) if notice)

    def _read(self, leaf: Leaf, *, unasked: bool = False) -> tuple[Scan, Transcript, dict[str, Any]]:
        """Also gives the description so far: the readings file, if there is one, and what did the reading.

        `unasked`, the page is read only to place a transcription that has no boxes.
        """
        order, scan = self._order, leaf.file.decode(leaf.number)
        damage = read_mask(self._masks.of(leaf.name), scan) if self._masks else None
        known = self._readings and read_transcription(self._readings.of(leaf.name), Box.of(scan.pixels), order.encoding)
        given = known if isinstance(known, Readings) else None
        document, source = given.document if given else {}, {"source_sha256": leaf.file.sha256}
        complete = given and damage is not None and all(character.reading for character in given.characters.values())
        if complete or (unasked and not isinstance(known, Book)):
            damage = np.zeros(scan.pixels.shape[:2], bool) if damage is None else damage
            return (
                scan,
                Transcript.given(given.lines if given else [], given.blanks if given else [], damage),
                document | {"reader": source},
            )
        with fatal():
            consult, reader = self._consult, models.reader(order.settings)
        consult = with_text(known, consult) if isinstance(known, Book) else consult
        with _about(leaf.file):
            transcript = reader.read(scan.pixels, damage, given, consult, left_to_right=order.left_to_right)
        return scan, transcript, document | {"reader": reader.about | source}

    @cached_property
    def _consult(self) -> Consult | None:
        try:
            return self._open.enter_context(consulting(self._order.corpora, self._order.text, self._order.encoding))
        except EncodingError as error:
            raise TabenError(f"{error}, or name its --encoding") from error


class ImportingBatch(Batch):
    def _do(self, leaf: Leaf) -> Iterator[Report]:
        scan, transcript, _ = self._read(leaf, unasked=True)
        known = {(rubbing.sha256, rubbing.page, rubbing.name) for rubbing in self._project.rubbings()}
        if not (self._masks or self._readings) and (leaf.file.sha256, leaf.number, leaf.name) in known:
            yield Report(f"{leaf.name}: is in the project already")
            return
        self._store(leaf, transcript)
        yield from self._notices(leaf, transcript, []) if self._readings else ()
        yield Report(
            f"{leaf.name}: {scan.pixels.shape[1]:,} × {len(scan.pixels):,}, {len(transcript.characters)} characters"
        )


class RestoringBatch(Batch):
    def __init__(self, order: Order, restoring: Restoring) -> None:
        super().__init__(order, restoring.project or order.out / f"restorations{SUFFIX}")
        self._restoring, self._by_holes = restoring, order.settings.model == "orpaint"

    def _do(self, leaf: Leaf) -> Iterator[Report]:
        wanted, outputs, name = self._restoring, self._outputs, leaf.name
        image_path, mask_path, plate_path = (outputs.image(name, kind) for kind in ("", "masks", "clean"))
        others = [outputs.image(name, f"candidate-{number}") for number in range(2, wanted.candidates + 1)]
        outputs.claim(name, leaf.file.sha256, [image_path, mask_path, *others, *[plate_path] * wanted.clean_plate])
        scan, transcript, document = self._read(leaf, unasked=self._by_holes)
        with fatal():
            model, project = models.restorer(self._order.settings), self._project
        page = Page(scan.pixels, transcript.damage, transcript.characters, light_strokes=transcript.light_strokes)
        entries = (entry for line in document.get("lines", ()) for entry in line)
        spared = {key for key, entry in enumerate(entries) if entry.get("restore") is False}
        with _about(leaf.file):
            first, *rest = self._results(model, page, spared)

        rubbing = Rubbing(0, name, project.add_source(leaf.file), leaf.number, leaf.about)
        if notice := record_run(project, rubbing, transcript, first, [other for more in rest for other in more]):
            yield Report(f"{leaf.file.name}: {notice}", notice=True)
        write_unmarked(image_path, mask_path, scan, [candidate.patch for candidate in first])
        for path, candidates in zip(others, rest, strict=True):
            write_image(path, restored(scan, [c.patch for c in candidates]), generated=bool(candidates), signed=True)
        if wanted.clean_plate:
            write_image(plate_path, clean_plate(scan, page, model.redraw, wanted.seed), generated=True)
        about = model.about | {"seed": wanted.seed, "source_sha256": leaf.file.sha256}
        write_description(outputs.description(name), described(document, transcript, first) | {"restoration": about})

        if self._by_holes and not page.characters:
            yield Report(f"{image_path}: {len(first)} holes filled")
            return
        yield from self._notices(leaf, transcript, first)
        if not self._masks and (
            unseen := sum(c.damaged and not page.is_damaged(key) for key, c in page.characters.items())
        ):
            yield Report(
                f"{leaf.file.name}: no damage was found on {unseen} marked as damaged; give --masks", notice=True
            )
        drawn = {candidate.character for candidate in first} - {None}
        left = sum(c.damaged and not c.taken_for() and key not in drawn for key, c in page.characters.items())
        summary = f"{image_path}: {len(drawn)} of {len(page.characters)} characters restored"
        yield Report(f"{summary}; {left} too doubtful to draw" if left else summary)

    def _results(self, model: Restorer, page: Page, spared: set[int]) -> list[list[Candidate]]:
        """As many as are wanted, each with a candidate for every request. A seed may give several."""
        results: list[list[Candidate]] = []
        seed = self._restoring.seed
        while (lacking := self._restoring.candidates - len(results)) > 0:
            requests = (request for request in self._requests(page, seed) if request.character not in spared)
            groups = [list(requests)] if self._by_holes else ([request] for request in requests)
            each = [candidates for group in groups for candidates in model.samples(group, lacking)]
            results += [list(result) for result in zip(*each, strict=True)] or [[]]
            seed += 1
        return results

    def _requests(self, page: Page, seed: int) -> Iterator[Request]:
        """All that the user masked is filled. Of damage that was detected, only what can be read is."""
        if self._by_holes and not page.characters:
            yield from page.holes(seed)
        for request in page.requests(seed) if self._masks else page.character_requests(seed):
            advance("Restoring", 1 if request.character is None else request.character / len(page.characters))
            if self._masks or request.reading:
                yield request


@contextmanager
def _about(file: ScanFile) -> Iterator[None]:
    try:
        yield
    except TabenError as error:
        raise TabenError(f"{file.name}: {error}") from error
