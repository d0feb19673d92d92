"""What runs in the worker. It opens a rubbing for itself, since a scan is too large to send, and never writes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from taben.app.workbench import models
from taben.app.workbench.desk import Desk
from taben.app.workbench.drawing import area_of, draw, request_for, stamped
from taben.app.workbench.findings import Finding, redetected
from taben.app.workbench.hands import with_hand
from taben.app.workbench.lending import Loan, Loans, Sibling, credited, siblings, usual_side
from taben.app.workbench.sheet import Subject
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Plane
from taben.engine.imaging.large import release_all
from taben.engine.restoring.values import NEARLY_LOST, Candidate, Request, Settings
from taben.engine.text.books import Book
from taben.engine.text.readings import Readings
from taben.projects.corpus.consulting import consulting, with_text
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import Step
lazy from taben.app.workbench import attesting
lazy from taben.app.workbench.attesting import Collated, Pictures
lazy from taben.app.workbench.checking import checked, weighed
lazy from taben.app.workbench.selftesting import tested
lazy from taben.engine.evidence.registration import DifferentStonesError


class Address(NamedTuple):
    path: Path
    rubbing: int
    sha256: str

    @classmethod
    def of(cls, project: Project, rubbing: Rubbing) -> Address:
        return cls(project.path, rubbing.id, rubbing.sha256)


def warm_up(settings: Settings) -> None:
    models.restorer(settings)
    models.examiner(settings)


def read(address: Address, settings: Settings, text: Book | None) -> Finding:
    """A page that has been laid out keeps its boxes and its mask, and only its readings are weighed again."""
    desk = desk_at(address)
    reader = models.reader(_suited(settings, desk))
    state, pixels = desk.state, desk.scan.pixels
    laid_out = any(character.guess or character.line is not None for character in state.characters.values())
    with consulting() as corpus:
        consult = with_text(text, corpus) if text else corpus
        if not laid_out:
            return Finding.of(reader.read(pixels, consult=consult), desk_at(address).state)
        given = Readings({}, [[replace(state.characters[key], guess=None) for key in line] for line in state.lines()])
        masked = any(step.brushed for step in desk.steps)
        transcript = reader.read(pixels, state.damage if masked else None, given, consult)
    marks = [] if masked else Finding.of(transcript, desk_at(address).state).marks
    return Finding(list(transcript.characters.values()), marks, unmatched=transcript.unmatched)


def detect(address: Address, settings: Settings, region: Box | None, sensitivity: float) -> Finding:
    """The damage to the characters in `region`, or on the page."""
    desk = desk_at(address)
    region = (region or desk.bounds) & desk.bounds
    if not (characters := [c for c in desk.state.characters.values() if 2 * (c.box & region).area > c.box.area]):
        raise TabenError("there are no characters there; read the page, or draw their boxes")
    at = reduce(or_, (c.box.grown(c.box.side) for c in characters)) & desk.bounds
    lost = [bool(c.guess and c.guess.grade > NEARLY_LOST) for c in characters]
    boxes = [character.box.within(at) for character in characters]
    damage, hurt = models.reader(_suited(settings, desk)).detect(desk.scan.pixels[at.slices], boxes, lost, sensitivity)
    judged = [replace(character, damaged=flag) for character, flag in zip(characters, hurt, strict=True)]
    return Finding(judged, redetected(desk_at(address), region, damage, at))


def wanting(address: Address, model: str, region: Box | None) -> list[Subject]:
    """What `model` has still to draw in `region`, or on the page. A character that cannot be read is left."""
    desk = desk_at(address)
    sheet, characters = desk.sheet(), desk.state.characters
    keys = sheet.inside(region or desk.bounds)
    subjects: list[Subject] = [*filter(sheet.is_waiting if model == "orpaint" else sheet.can_be_drawn, keys)]
    if model == "orpaint":
        holes = (area_of(request) for request in desk.page().holes(0, region))
        subjects += [hole for hole in holes if all((hole & characters[key].box).empty for key in keys)]

    def is_drawn(subject: Subject) -> bool:
        return bool(sheet.accepted(subject)) or any(p.model == model for p in sheet.pending(subject))

    return [subject for subject in subjects if not is_drawn(subject)]


def restore(address: Address, settings: Settings, subject: Subject, seed: int) -> list[Candidate]:
    """None where it has no damage."""
    desk = desk_at(address)
    if not (request := request_for(page := desk.page(), subject, seed)):
        return []
    loans = [] if settings.model == "orpaint" else _borrowed(address, desk, request)
    drawn = checked(request, draw(_loans(address).lent(request, loans), _suited(settings, desk)), settings)
    return [stamped(credited(one, loans), page.damage, page.characters, desk.steps[-1].stamp.id) for one in drawn]


def weigh(address: Address, settings: Settings, key: int, readings: Sequence[str]) -> Step:
    return weighed(desk_at(address), key, readings, settings)


def self_test(address: Address, reading: Settings, restoring: Settings, key: int | None, text: Book | None) -> Step:
    """With no learnt hand, which has seen the characters that are on trial."""
    with consulting() as corpus:
        return tested(desk_at(address), key, reading, restoring, with_text(text, corpus) if text else corpus)


def collate(address: Address, settings: Settings, other: Rubbing) -> Collated | None:
    """None for a rubbing that has no passage in common with it."""
    theirs = Desk((desk := desk_at(address)).project, other)
    try:
        return attesting.collated(desk, theirs, attesting.compared(desk, theirs, models.examiner(settings)))
    except DifferentStonesError:
        return None


def collation_pictures(address: Address, others: Sequence[Rubbing]) -> Pictures:
    desk = desk_at(address)
    return attesting.pictures(desk, (Desk(desk.project, other) for other in others))


def attention(address: Address, settings: Settings, key: int, reading: str | None, seed: int) -> tuple[Box, Plane]:
    desk = desk_at(address)
    desk.character(key)
    return models.cinet(_suited(settings, desk)).attention(replace(desk.page().portrait(key, seed), reading=reading))


def redraw(settings: Settings, request: Request) -> tuple[Box, Plane]:
    return models.restorer(settings).redraw(request)


def _suited(settings: Settings, desk: Desk) -> Settings:
    """With the stone's learnt hand, which only the reader and CINet take."""
    return with_hand(settings, desk.project, desk.rubbing) if settings.model == "cinet" else settings


def _borrowed(address: Address, desk: Desk, request: Request) -> list[Loan]:
    """The exemplar that the editor chose, or else those that the nearest rubbing of the stone can lend."""
    if request.character is None:
        return []
    project, loans = desk.project, _loans(address)
    if chosen := desk.state.exemplar(request.character):
        [sibling] = siblings(project, [rubbing for rubbing in project.rubbings() if rubbing.id == chosen["id"]])
        return [loan | {"chosen": True} for loan in loans.of(sibling, [Box(*chosen["box"])])]
    return loans.sought(request, usual_side(desk.state.characters.values()), lambda: _kin(address, project.head))


@lru_cache(maxsize=1)
def _kin(address: Address, head: int | None) -> list[Sibling]:
    """Nearest first. `head` tells the cache when the project has changed."""
    project = _opened(address).project
    own = next(rubbing for rubbing in project.rubbings() if rubbing.id == address.rubbing)
    others = (rubbing for rubbing in project.kin(own) if rubbing.id != own.id)
    return siblings(project, sorted(others, key=lambda rubbing: abs(rubbing.id - own.id)))


@lru_cache(maxsize=1)
def _loans(address: Address) -> Loans:
    return Loans(_opened(address).project)


def desk_at(address: Address) -> Desk:
    """As the project now stands."""
    desk = _opened(address)
    release_all(heap=True)
    desk.project.catch_up()
    desk.reload()
    return desk


@lru_cache(maxsize=1)
def _opened(address: Address) -> Desk:
    project = Project(address.path)
    return Desk(project, next(rubbing for rubbing in project.rubbings() if rubbing.id == address.rubbing))
