"""Restoring many scans, as `taben restore` does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taben.app.workbench import models
from taben.app.workbench.batch import Batch, Begun, Leaf, Order, naming_scan
from taben.app.workbench.checking import checked
from taben.app.workbench.lending import Loan, Loans, Sibling, credited, siblings, usual_side
from taben.app.workbench.recording import record_run
from taben.app.workbench.reports import Report, fatal, guarded
from taben.engine.errors import TabenError
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.scan import Scan
from taben.engine.lanes import LANES, Lanes
from taben.engine.progress import advance
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Candidate, Request, Restorer
from taben.engine.text.transcripts import described, write_description
from taben.engine.text.variants import fold
from taben.projects.plates.clean import clean_plate
from taben.projects.plates.restored import restored, write_unmarked
from taben.projects.store import steps
from taben.projects.store.candidates import is_contradicted
from taben.projects.store.project import SUFFIX
from taben.projects.store.steps import State


class Place(NamedTuple):
    """Of a character, as the concordance gives it."""

    rubbing: str
    line: int
    place: int

    @classmethod
    def typed(cls, text: str) -> Place:
        if not (found := re.fullmatch(r"(.+)[: ]([1-9]\d{0,8})\.([1-9]\d{0,8})", text)):
            raise TabenError(f"--exemplar takes a rubbing, a line and a place, such as leaf-p003:2.5, and not {text!r}")
        return cls(found[1], int(found[2]), int(found[3]))


@dataclass(frozen=True)
class Restoring:
    project: Path | None = None
    seed: int = 0
    candidates: int = 1
    clean_plate: bool = False
    exemplars: Sequence[Place] = ()


class Read(NamedTuple):
    """A leaf that waits for the rest of its stone to be read. Its steps hold its mask, and the project its scan."""

    leaf: Leaf
    sibling: Sibling
    transcript: Transcript
    document: dict[str, Any]


class RestoringBatch(Batch):
    def __init__(self, order: Order, restoring: Restoring) -> None:
        super().__init__(order, restoring.project or order.out / f"restorations{SUFFIX}")
        self._restoring, self._by_holes = restoring, order.settings.model == "orpaint"
        self._waiting: list[Read] = []

    def run(self) -> Iterator[Report]:
        yield from super().run()
        for read in self._waiting:
            yield from guarded(read.leaf.file.name, self._resume(read))

    def _begin(self, leaf: Leaf) -> Begun:
        images = [self._outputs.image(leaf.name, kind) for kind in self._kinds]
        self._outputs.claim(leaf.name, leaf.file.sha256, images)
        return self._read(leaf, unasked=self._by_holes)

    def _finish(self, begun: Begun) -> Iterator[Report]:
        leaf, scan, document = begun.leaf, begun.scan, begun.document
        with fatal():
            models.restorer(self._settings(leaf))
        transcript, rubbing = begun.transcript(), self._rubbing(leaf)
        self._project.add_source(leaf.file)
        if self._by_holes or not (self._restoring.exemplars or rubbing.stone):
            yield from self._restore(Read(leaf, Sibling(rubbing, ()), transcript, document), scan, [])
        else:
            sibling, unmasked = Sibling(rubbing, steps.transcribe(transcript)), np.zeros((0, 0), bool)
            self._waiting.append(Read(leaf, sibling, replace(transcript, damage=unmasked), document))

    @property
    def _kinds(self) -> list[str]:
        others = (f"candidate-{number}" for number in range(2, self._restoring.candidates + 1))
        return ["", "masks", *others, *["clean"] * self._restoring.clean_plate]

    def _resume(self, read: Read) -> Iterator[Report]:
        with fatal():
            _ = self._chosen
        rubbing, at = read.sibling.rubbing, self._siblings.index(read.sibling)
        scan = self._project.source(rubbing).decode(rubbing.page)
        damage = State.after(read.sibling.steps, *scan.pixels.shape[:2]).damage
        nearest = sorted(enumerate(self._siblings), key=lambda pair: abs(pair[0] - at))[1:]
        kin = [sibling for _, sibling in nearest if rubbing.stone and sibling.rubbing.stone == rubbing.stone]
        yield from self._restore(read._replace(transcript=replace(read.transcript, damage=damage)), scan, kin)

    @cached_property
    def _siblings(self) -> list[Sibling]:
        """The leaves of this run, and then the project's other rubbings that may be wanted."""
        own = [read.sibling for read in self._waiting]
        scans, stones = {(o.rubbing.sha256, o.rubbing.page) for o in own}, {o.rubbing.stone for o in own}
        named = {place.rubbing for place in self._restoring.exemplars}
        others = (rubbing for scan, rubbing in self._held.items() if scan not in scans)
        return own + siblings(self._project, [r for r in others if r.name in named or r.stone in stones - {""}])

    @cached_property
    def _loans(self) -> Loans:
        return Loans(self._project)

    @cached_property
    def _chosen(self) -> dict[str, list[Loan]]:
        """By word."""
        chosen = {}
        for name, line, place in self._restoring.exemplars:
            if not (sibling := next((sibling for sibling in self._siblings if sibling.rubbing.name == name), None)):
                raise TabenError(f"--exemplar: no rubbing here is called {name}")
            if line > len(lines := sibling.state.lines()) or place > len(lines[line - 1]):
                raise TabenError(f"--exemplar: {name} has no character at line {line}, place {place}")
            character = sibling.state.characters[lines[line - 1][place - 1]]
            if character.damaged or not (reading := character.taken_for()):
                raise TabenError(f"--exemplar: the character at {name}:{line}.{place} is damaged or unread")
            chosen[fold(reading)] = [loan | {"chosen": True} for loan in self._loans.of(sibling, [character.box])]
        return chosen

    def _restore(self, read: Read, scan: Scan, kin: Sequence[Sibling]) -> Iterator[Report]:
        (leaf, sibling, transcript, document), wanted, outputs = read, self._restoring, self._outputs
        image_path, mask_path, *others = (outputs.image(leaf.name, kind) for kind in self._kinds)
        model = models.restorer(self._settings(leaf))
        page = Page(scan.pixels, transcript.damage, transcript.characters, light_strokes=transcript.light_strokes)
        entries = (entry for line in document.get("lines", ()) for entry in line)
        spared = {key for key, entry in enumerate(entries) if entry.get("restore") is False}
        with naming_scan(leaf.file):
            first, *rest = self._results(model, page, spared, kin)

        further = [candidate for more in rest for candidate in more]
        if notice := record_run(self._project, sibling.rubbing, transcript, first, further):
            yield Report(f"{leaf.file.name}: {notice}", notice=True)
        write_unmarked(image_path, mask_path, scan, [candidate.patch for candidate in first])
        for path, candidates in zip(others, rest, strict=False):
            write_image(path, restored(scan, [c.patch for c in candidates]), generated=bool(candidates), signed=True)
        if wanted.clean_plate:
            write_image(others[-1], clean_plate(scan, page, model.redraw, wanted.seed), generated=True)
        about = {"restoration": model.about | {"seed": wanted.seed, "source_sha256": leaf.file.sha256}}
        write_description(outputs.description(leaf.name), described(document, transcript, first) | about)
        if self._by_holes and not page.characters:
            yield Report(f"{image_path}: {len(first)} holes filled")
        else:
            yield from self._summary(read, page, first)

    def _summary(self, read: Read, page: Page, first: list[Candidate]) -> Iterator[Report]:
        leaf, characters = read.leaf, page.characters
        yield from self._notices(leaf, read.transcript, first)
        if not self._masks and (unseen := sum(c.damaged and not page.is_damaged(k) for k, c in characters.items())):
            told = f"no damage was found on {unseen} marked as damaged; give --masks"
            yield Report(f"{leaf.file.name}: {told}", notice=True)
        places = [(n, at) for n, line in enumerate(read.transcript.lines, 1) for at in range(1, len(line) + 1)]
        for one in first:
            if one.character is not None and is_contradicted(one.provenance):
                told = "the traces at line {}, place {} contradict {reading}, and favour {against}".format(
                    *places[one.character], **one.provenance["traces"]
                )
                yield Report(f"{leaf.file.name}: {told}; in the project it stays a proposal", notice=True)
        drawn = {candidate.character for candidate in first} - {None}
        left = sum(c.damaged and not c.taken_for() and key not in drawn for key, c in characters.items())
        summary = f"{self._outputs.image(leaf.name)}: {len(drawn)} of {len(characters)} characters restored"
        yield Report(f"{summary}; {left} too doubtful to draw" if left else summary)

    def _results(self, model: Restorer, page: Page, spared: set[int], kin: Sequence[Sibling]) -> list[list[Candidate]]:
        """As many as are wanted, each with a candidate for every request. A seed may give several."""
        seed, wanted = self._restoring.seed, self._restoring.candidates
        if not self._by_holes:
            requests = (request for request in self._requests(page, seed) if request.character not in spared)
            lent = (self._lent(page, request, kin) for request in requests)
            with Lanes() as lanes:
                each = list(lanes.map(partial(self._drawn, model), lent, buffersize=2 * LANES))
            return [[candidates[number] for candidates in each] for number in range(wanted)]
        results: list[list[Candidate]] = []
        while (lacking := wanted - len(results)) > 0:
            each = model.samples([r for r in self._requests(page, seed) if r.character not in spared], lacking)
            results += [list(result) for result in zip(*each, strict=True)] or [[]]
            seed += 1
        return results

    def _lent(self, page: Page, request: Request, kin: Sequence[Sibling]) -> tuple[Request, list[Loan]]:
        loans = self._chosen.get(fold(request.reading or ""), []) if self._restoring.exemplars else []
        if kin and not loans:
            loans = self._loans.sought(request, usual_side(page.characters.values()), lambda: kin)
        return self._loans.lent(request, loans), loans

    def _drawn(self, model: Restorer, lent: tuple[Request, list[Loan]]) -> list[Candidate]:
        """With each seed."""
        (request, loans), seeds = lent, range(self._restoring.candidates)
        drawn = model.restore([replace(request, seed=request.seed + seed) for seed in seeds])
        return [credited(one, loans) for one in checked(request, drawn, self._order.settings, briefly=True)]

    def _requests(self, page: Page, seed: int) -> Iterator[Request]:
        """All that the user masked is filled. Of damage that was detected, only what can be read is."""
        if self._by_holes and not page.characters:
            yield from page.holes(seed)
        for request in page.requests(seed) if self._masks else page.character_requests(seed):
            advance("Restoring", 1 if request.character is None else request.character / len(page.characters))
            if self._masks or request.reading:
                yield request
