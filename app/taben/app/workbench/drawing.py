"""Drawing candidates from a rubbing's state, with what is needed to draw them again."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from taben.app.workbench import models
from taben.app.workbench.sheet import Subject
from taben.engine.imaging.geometry import Box, Mask
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Candidate, Character, Request, Settings
from taben.projects.store.marks import fingerprint

RANKED = 5


def area_of(request: Request) -> Box:
    """On the page."""
    return Box.around(request.area).moved(*request.crop.region[:2])


def request_for(page: Page, subject: Subject, model: str, seed: int) -> Request | None:
    """None where it has no damage. Only Orpaint draws in a hole; the others fill it with bare ground."""
    if not isinstance(subject, Box):
        return page.request(subject, seed) if subject in page.characters else None
    holes: Iterable[Request] = page.holes(seed, subject) if model == "orpaint" else page.requests(seed)
    near = (request for request in holes if request.character is None and not (area_of(request) & subject).empty)
    return max(near, key=lambda r: (area_of(r) & subject).area / (area_of(r) | subject).area, default=None)


def draw(request: Request, settings: Settings) -> list[Candidate]:
    """One candidate, or Orpaint's consensus and then its samples."""
    if settings.model == "orpaint":
        return models.orpaint(settings).samples([request])[0]
    return models.restorer(settings).restore([request])


def stamped(
    candidate: Candidate, damage: Mask, characters: Mapping[int, Character], step: int, **more: object
) -> Candidate:
    """With the step whose state it was drawn from, that state's mask, and the grounds for its reading."""
    character = None if candidate.character is None else characters[candidate.character]
    box = candidate.patch.box | character.box if character else candidate.patch.box
    made: dict[str, Any] = {"step": step, "mask_box": list(box), "mask_sha256": fingerprint(damage, box)}
    if character and (guess := character.guess):
        made |= {"ranked": guess.ranked[:RANKED], "parallel": guess.source}
    return replace(candidate, provenance=candidate.provenance | {"made_from": made | more})
