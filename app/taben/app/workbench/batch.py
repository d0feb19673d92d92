"""Working through many scans, as `taben import` and `taben read` do."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taben.app.workbench import models
from taben.app.workbench.hands import with_hand
from taben.app.workbench.outputs import Outputs
from taben.app.workbench.reports import Report, fatal, guarded
from taben.engine.errors import EncodingError, TabenError
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_mask
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.large import be_lavish
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.engine.lanes import LANES, Lanes
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Candidate, Settings
from taben.engine.text.books import Book
from taben.engine.text.parallels import Consult
from taben.engine.text.readings import Readings
from taben.engine.text.transcripts import described, plain_lines, write_description
from taben.projects.corpus.consulting import consulting, with_text
from taben.projects.imports.inputs import Companions, Input, gather, page_names
from taben.projects.imports.transcriptions import SUFFIXES, read_transcription
from taben.projects.store import steps
from taben.projects.store.project import Project, Rubbing

MOST_AHEAD, LARGEST_AHEAD = 6 * LANES, 80_000_000
"""Nothing more is opened while so many scans, or so many samples, wait to be finished."""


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
    stone: str | None = None
    """The one that all the scans are of."""


class Leaf(NamedTuple):
    """One page of one file."""

    file: ScanFile
    number: int
    name: str
    about: dict[str, str]


class Begun(NamedTuple):
    """A leaf that may still be being read."""

    leaf: Leaf
    scan: Scan
    document: dict[str, Any]
    """The description so far: the readings file, if there is one, and what does the reading."""
    transcript: Callable[[], Transcript]

    def witness(self) -> Witness:
        return Witness(self.leaf.name, self.scan.pixels, self.transcript())


class Batch:
    """Reads. A bad file is reported and the others are done, and a model loads only once there is work for it."""

    def __init__(self, order: Order, project: Path | None = None) -> None:
        self._order, self._project_path, self._open = order, project, ExitStack()
        self._masks = Companions(order.masks, (".png", ".json"), "mask") if order.masks else None
        self._readings = Companions(order.readings, SUFFIXES, "readings file") if order.readings else None
        self._lanes, self._begun = Lanes(sharing=True), deque[Begun]()

    def run(self) -> Iterator[Report]:
        order, (inputs, errors) = self._order, gather(self._order.paths)
        yield from (Report(str(error), failed=True) for error in errors)
        beside = [path for folder in (self._masks, self._readings) if folder for path in folder.paths.values()]
        others = [order.settings.weights, order.settings.guide_font, order.text, *(order.corpora or ())]
        given = filter(None, [*(source.path for source in inputs), *beside, *others])
        self._outputs = Outputs(order.out, self._project_path, given)
        be_lavish()
        with self._open, self._lanes:
            for source in inputs:
                yield from guarded(source.name, self._do_file(source))
            yield from self._finish_all()

    def _do_file(self, source: Input) -> Iterator[Report]:
        with source.opened() as file:
            for number, name in page_names(source.name, file.pages()).items():
                yield from guarded(file.name, self._do(Leaf(file, number, name, source.about)))
            if source.remote:  # Its file is about to go.
                yield from self._finish_all()

    def _do(self, leaf: Leaf) -> Iterator[Report]:
        """Small leaves are read ahead. They are finished in order."""
        self._begun.append(self._begin(leaf))
        while len(self._begun) > MOST_AHEAD or sum(begun.scan.pixels.size for begun in self._begun) > LARGEST_AHEAD:
            yield from self._finish_all(but=len(self._begun) - 1)

    def _finish_all(self, but: int = 0) -> Iterator[Report]:
        while len(self._begun) > but:
            yield from guarded(self._begun[0].leaf.file.name, self._finish(self._begun.popleft()))

    @cached_property
    def _project(self) -> Project:
        with fatal():
            return Project(self._project_path or Path(), create=True)

    @cached_property
    def _held(self) -> dict[tuple[str, int], Rubbing]:
        """What the project had before this run, by scan and page."""
        there = self._project_path and self._project_path.exists()
        return {(rubbing.sha256, rubbing.page): rubbing for rubbing in (self._project.rubbings() if there else ())}

    def _rubbing(self, leaf: Leaf) -> Rubbing:
        """As the project has it, where the editor may have named its stone, or else with no id."""
        held = self._held.get((leaf.file.sha256, leaf.number))
        stone = self._order.stone or (held and held.about.get("stone"))
        about = leaf.about | ({"stone": stone} if stone else {})
        return Rubbing(held.id if held else 0, leaf.name, leaf.file.sha256, leaf.number, about)

    def _settings(self, leaf: Leaf) -> Settings:
        """With the hand that the project has learnt of its stone."""
        settings = self._order.settings
        return with_hand(settings, self._project, self._rubbing(leaf)) if self._held else settings

    def _store(self, leaf: Leaf, transcript: Transcript) -> int:
        """Returns the new rubbing."""
        self._project.catch_up()
        rubbing = self._project.add_rubbing(leaf.name, self._project.add_source(leaf.file), leaf.number, leaf.about)
        if transcript.lines or transcript.damage.any():
            self._project.record(rubbing.id, *steps.transcribe(transcript))
        return rubbing.id

    def _begin(self, leaf: Leaf) -> Begun:
        self._outputs.claim(leaf.name, leaf.file.sha256, [self._outputs.image(leaf.name, "damage")])
        return self._read(leaf)

    def _finish(self, begun: Begun) -> Iterator[Report]:
        leaf, document, transcript = begun.leaf, begun.document, begun.transcript()
        if self._project_path:
            self._store(leaf, transcript)
        write_mask(self._outputs.image(leaf.name, "damage"), transcript.damage, signed=True)
        write_description(path := self._outputs.description(leaf.name), described(document, transcript))
        damaged = sum(character.damaged for character in transcript.characters.values())
        heading = f"{path}: {len(transcript.characters)} characters, {damaged} damaged"
        yield from self._notices(leaf, transcript, [])
        yield Report("\n  ".join([heading, *plain_lines(transcript)]))

    def _notices(self, leaf: Leaf, transcript: Transcript, candidates: list[Candidate]) -> Iterator[Report]:
        notices = [candidate.notice for candidate in candidates] if transcript.lines else ["no characters were found"]
        notices += ["no parallel was found"] if transcript.lines and transcript.unmatched else []
        yield from (Report(f"{leaf.file.name}: {notice}", notice=True) for notice in dict.fromkeys(notices) if notice)

    def _read(self, leaf: Leaf, *, unasked: bool = False) -> Begun:
        """`unasked`, the page is read only to place a transcription that has no boxes."""
        order, scan = self._order, leaf.file.decode(leaf.number)
        damage = read_mask(self._masks.of(leaf.name), scan) if self._masks else None
        known = self._readings and read_transcription(self._readings.of(leaf.name), Box.of(scan.pixels), order.encoding)
        given = known if isinstance(known, Readings) else None
        document, source = given.document if given else {}, {"source_sha256": leaf.file.sha256}
        complete = given and damage is not None and all(character.reading for character in given.characters.values())
        if complete or (unasked and not isinstance(known, Book)):
            damage = np.zeros(scan.pixels.shape[:2], bool) if damage is None else damage
            lines, blanks = (given.lines, given.blanks) if given else ([], [])
            return Begun(leaf, scan, document | {"reader": source}, partial(Transcript.given, lines, blanks, damage))
        with fatal():
            consult, reader = self._consult, models.reader(self._settings(leaf))
        consult = with_text(known, consult) if isinstance(known, Book) else consult
        read = naming_scan(leaf.file)(reader.read)
        reading = self._lanes.submit(read, scan.pixels, damage, given, consult, left_to_right=order.left_to_right)
        return Begun(leaf, scan, document | {"reader": reader.about | source}, reading.result)

    @cached_property
    def _consult(self) -> Consult | None:
        try:
            return self._open.enter_context(consulting(self._order.corpora, self._order.text, self._order.encoding))
        except EncodingError as error:
            raise TabenError(f"{error}, or name its --encoding") from error


class ImportingBatch(Batch):
    def _begin(self, leaf: Leaf) -> Begun:
        return self._read(leaf, unasked=True)

    def _finish(self, begun: Begun) -> Iterator[Report]:
        leaf, scan, transcript = begun.leaf, begun.scan, begun.transcript()
        known = {(rubbing.sha256, rubbing.page, rubbing.name) for rubbing in self._project.rubbings()}
        if not (self._masks or self._readings) and (leaf.file.sha256, leaf.number, leaf.name) in known:
            yield Report(f"{leaf.name}: is in the project already")
            return
        self._store(leaf, transcript)
        yield from self._notices(leaf, transcript, []) if self._readings else ()
        yield Report(
            f"{leaf.name}: {scan.pixels.shape[1]:,} × {len(scan.pixels):,}, {len(transcript.characters)} characters"
        )


@contextmanager
def naming_scan(file: ScanFile) -> Iterator[None]:
    try:
        yield
    except TabenError as error:
        raise TabenError(f"{file.name}: {error}") from error
