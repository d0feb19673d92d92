"""Drawing candidates from a rubbing's state, with what is needed to draw them again."""

from collections.abc import Mapping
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


def request_for(page: Page, subject: Subject, seed: int, *, bare: bool = False) -> Request | None:
    """None where it has no damage. A `bare` hole lies between characters, and is filled with ground."""
    if not isinstance(subject, Box):
        return page.request(subject, seed) if subject in page.characters else None
    requests = page.requests(seed) if bare else page.holes(seed)
    if same := next((r for r in requests if r.character is None and area_of(r) == subject), None):
        return same
    return max(page.holes(seed, subject), key=lambda request: area_of(request).area, default=None)


def draw(request: Request, settings: Settings) -> list[Candidate]:
    """One candidate, or Orpaint's consensus and then its samples."""
    return models.restorer(settings).samples([request])[0]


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
