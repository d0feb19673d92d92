"""Working through many scans, as `taben read` and `taben restore` do."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from taben.app.workbench import models
from taben.app.workbench.outputs import Outputs
from taben.engine.errors import EncodingError, TabenError
from taben.engine.imaging.decode import Scan, ScanFile, read_mask
from taben.engine.imaging.encode import write_mask, write_png
from taben.engine.imaging.geometry import Box
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Candidate, Restorer, Settings
from taben.engine.text.parallels import Consult
from taben.engine.text.readings import read_readings
from taben.engine.text.transcripts import described, plain_lines, write_description
from taben.projects.corpus.consulting import consulting
from taben.projects.imports.inputs import Companions, Input, name_inputs, page_names, scans_in
from taben.projects.plates.clean import clean_plate
from taben.projects.plates.restored import restored, write_unmarked
from taben.projects.store import steps
from taben.projects.store.project import SUFFIX, Project


@dataclass(frozen=True)
class Order:
    """What to read, and what is known of it already."""

    paths: Sequence[Path]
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


class Report(NamedTuple):
    text: str
    failed: bool = False
    notice: bool = False


class Fatal(TabenError):
    """What stopped this scan would stop every other."""


class Leaf(NamedTuple):
    """One page of one file."""

    file: ScanFile
    number: int
    name: str


class Batch:
    """Reads. A bad file is reported and the others are done, and a model loads only once there is work for it."""

    def __init__(self, order: Order, project: Path | None = None) -> None:
        self._order, self._project_path, self._open = order, project, ExitStack()
        self._masks = Companions(order.masks, ".png", "mask") if order.masks else None
        self._readings = Companions(order.readings, ".json", "readings file") if order.readings else None

    def run(self) -> Iterator[Report]:
        order, files = self._order, []
        for path in order.paths:
            try:
                files += scans_in(path) if path.is_dir() else [path]
            except TabenError as error:
                yield Report(str(error), failed=True)
        beside = [path for folder in (self._masks, self._readings) if folder for path in folder.paths.values()]
        others = [order.settings.weights, order.settings.guide_font, order.text, *(order.corpora or ())]
        self._outputs = Outputs(order.out, self._project_path, [*files, *beside, *filter(None, others)])
        with self._open:
            for source in name_inputs(files):
                yield from _guarded(source.path, self._do_file(source))

    def _do_file(self, source: Input) -> Iterator[Report]:
        file = ScanFile.read(source.path)
        for number, name in page_names(source.name, file.pages()).items():
            yield from _guarded(source.path, self._do(Leaf(file, number, name)))

    def _do(self, leaf: Leaf) -> Iterator[Report]:
        self._outputs.claim(leaf.name, [mask_path := self._outputs.image(leaf.name, "damage")])
        _, transcript, document = self._read(leaf)
        write_mask(mask_path, transcript.damage, signed=True)
        write_description(path := self._outputs.description(leaf.name), described(document, transcript))
        damaged = sum(character.damaged for character in transcript.characters.values())
        heading = f"{path}: {len(transcript.characters)} characters, {damaged} damaged"
        yield from self._notices(leaf, transcript, [])
        yield Report("\n  ".join([heading, *plain_lines(transcript)]))

    def _notices(self, leaf: Leaf, transcript: Transcript, candidates: list[Candidate]) -> Iterator[Report]:
        notices = [candidate.notice for candidate in candidates] if transcript.lines else ["no characters were found"]
        guesses = [character.guess for character in transcript.characters.values() if character.guess]
        if guesses and self._consult and not any(guess.source for guess in guesses):
            notices.append("no parallel was found")
        yield from (Report(f"{leaf.file.name}: {notice}", notice=True) for notice in dict.fromkeys(notices) if notice)

    def _read(self, leaf: Leaf) -> tuple[Scan, Transcript, dict[str, Any]]:
        """Also gives the description so far: the readings file, if there is one, and what did the reading."""
        order, scan = self._order, leaf.file.decode(leaf.number)
        damage = read_mask(self._masks.of(leaf.name), scan) if self._masks else None
        given = read_readings(self._readings.of(leaf.name), Box.of(scan.pixels)) if self._readings else None
        document = given.document if given else {}
        if given and damage is not None and all(character.reading for line in given.lines for character in line):
            return scan, Transcript.given(given.lines, damage), document
        with _fatal():
            consult, reader = self._consult, models.reader(order.settings)
        with _about(leaf.file):
            transcript = reader.read(scan.pixels, damage, given, consult, left_to_right=order.left_to_right)
        return scan, transcript, document | {"reader": reader.about | {"source_sha256": leaf.file.sha256}}

    @cached_property
    def _consult(self) -> Consult | None:
        try:
            return self._open.enter_context(consulting(self._order.corpora, self._order.text, self._order.encoding))
        except EncodingError as error:
            raise TabenError(f"{error}, or name its --encoding") from error


class RestoringBatch(Batch):
    def __init__(self, order: Order, restoring: Restoring) -> None:
        self._restoring, self._path = restoring, restoring.project or order.out / f"restorations{SUFFIX}"
        super().__init__(order, self._path)

    @cached_property
    def _project(self) -> Project:
        return Project(self._path, create=True)

    def _do(self, leaf: Leaf) -> Iterator[Report]:
        wanted, outputs, name = self._restoring, self._outputs, leaf.name
        image_path, mask_path, plate_path = (outputs.image(name, kind) for kind in ("", "masks", "clean"))
        others = [outputs.image(name, f"candidate-{number}") for number in range(2, wanted.candidates + 1)]
        outputs.claim(name, [image_path, mask_path, *others, *[plate_path] * wanted.clean_plate])
        scan, transcript, document = self._read(leaf)
        with _fatal():
            model, project = models.restorer(self._order.settings), self._project
        page = Page(scan.pixels, transcript.damage, transcript.characters, light_strokes=transcript.light_strokes)
        with _about(leaf.file):
            first, *rest = (self._candidates(model, page, wanted.seed + n) for n in range(wanted.candidates))

        project.catch_up()
        rubbing = project.add_rubbing(name, project.add_source(leaf.file), leaf.number)
        numbers = project.add_candidates(rubbing.id, [*first, *(candidate for more in rest for candidate in more)])
        accepted = {number: candidate.character for number, candidate in zip(numbers, first, strict=False)}
        project.record(
            rubbing.id, *steps.transcribe(page.characters, page.damage), steps.accept(accepted, "command line")
        )
        write_unmarked(image_path, mask_path, scan, [candidate.patch for candidate in first])
        for path, candidates in zip(others, rest, strict=True):
            write_png(path, restored(scan, (c.patch for c in candidates))[0], generated=bool(candidates), signed=True)
        if wanted.clean_plate:
            plate = clean_plate(page, model, wanted.seed)[..., None]
            write_png(plate_path, replace(scan, pixels=plate, profile=None), generated=True)
        about = model.about | {"seed": wanted.seed, "source_sha256": leaf.file.sha256}
        write_description(outputs.description(name), described(document, transcript, first) | {"restoration": about})

        yield from self._notices(leaf, transcript, first)
        drawn = {candidate.character for candidate in first} - {None}
        left = sum(c.damaged and not c.taken_for() and key not in drawn for key, c in page.characters.items())
        summary = f"{image_path}: {len(drawn)} of {len(page.characters)} characters restored"
        yield Report(f"{summary}; {left} too doubtful to draw" if left else summary)

    def _candidates(self, model: Restorer, page: Page, seed: int) -> list[Candidate]:
        """All that the user masked is filled. Of damage that was detected, only what can be read is."""
        requests = page.requests(seed) if self._masks else (r for r in page.character_requests(seed) if r.reading)
        return [candidate for request in requests for candidate in model.restore([request])]


@contextmanager
def _fatal() -> Iterator[None]:
    try:
        yield
    except TabenError as error:
        raise Fatal(error) from error


@contextmanager
def _about(file: ScanFile) -> Iterator[None]:
    try:
        yield
    except TabenError as error:
        raise TabenError(f"{file.name}: {error}") from error


def _guarded(path: Path, reports: Iterator[Report]) -> Iterator[Report]:
    try:
        yield from reports
    except Fatal:
        raise
    except TabenError as error:
        yield Report(str(error), failed=True)
    except MemoryError:
        yield Report(f"{path}: there is not enough memory for this scan", failed=True)
