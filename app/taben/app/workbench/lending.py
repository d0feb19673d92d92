"""Exemplars from the whole stone: what its other rubbings can lend, and what the editor chose."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from taben.app.workbench.desk import Desk
from taben.app.workbench.transcribing import reading_steps
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Pixels, frame_around
from taben.engine.imaging.scan import colours
from taben.engine.imaging.tone import has_light_strokes
from taben.engine.restoring.page import MOST_EXEMPLARS, SURE_EXEMPLAR
from taben.engine.restoring.values import Candidate, Character, Crop, Request
from taben.projects.store import steps
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import Kind, State, Step

type Loan = dict[str, Any]
"""JSON: a rubbing as it is cited, a `box` on it, and whether its strokes are `light`."""

KEPT_SCANS = 3


@dataclass(frozen=True)
class Sibling:
    """A rubbing as its steps have it. Its scan stays shut until it has something to lend."""

    rubbing: Rubbing
    steps: Sequence[Step]

    @cached_property
    def state(self) -> State:
        return State.over(np.zeros((0, 0), bool), self.steps)

    @cached_property
    def side(self) -> float:
        return usual_side(self.state.characters.values())

    def sound(self, reading: str, size: float) -> list[Box]:
        """Instances of like `size`, which is a multiple of the usual side, since rubbings differ in scale."""
        same = (c for c in self.state.characters.values() if not c.damaged and c.taken_for(SURE_EXEMPLAR) == reading)
        alike = (c.box for c in same if 0.7 < c.box.side / self.side / size < 1.4)
        return [box for box, _ in zip(filter(self._is_whole, alike), range(MOST_EXEMPLARS), strict=False)]

    def _is_whole(self, box: Box) -> bool:
        frame = frame_around(box)
        steps.replay(self.steps, damage := np.zeros((frame.height, frame.width), bool), frame)
        return bool(damage.mean() < 0.02)


def usual_side(characters: Iterable[Character]) -> float:
    return float(np.median([character.box.side for character in characters]))


def siblings(project: Project, rubbings: Sequence[Rubbing]) -> list[Sibling]:
    grouped: dict[int | None, list[Step]] = {rubbing.id: [] for rubbing in rubbings}
    for step in project.steps_of(rubbings) if rubbings else ():
        grouped[step.stamp.rubbing].append(step)
    return [Sibling(rubbing, grouped[rubbing.id]) for rubbing in rubbings]


class Loans:
    def __init__(self, project: Project) -> None:
        self._pixels: Callable[[str, str, int], Pixels] = lru_cache(KEPT_SCANS)(
            lambda name, sha256, page: project.source(Rubbing(0, name, sha256, page)).decode(page).pixels
        )

    def of(self, sibling: Sibling, boxes: Sequence[Box]) -> list[Loan]:
        pixels = self._pixels(*(cited := sibling.rubbing.cited).values())
        every = [character.box for character in sibling.state.characters.values() if not character.damaged] or boxes
        light = has_light_strokes(pixels, np.broadcast_to(False, pixels.shape[:2]), every)
        return [cited | {"box": list(box), "light": light} for box in boxes]

    def sought(self, request: Request, side: float, others: Callable[[], Iterable[Sibling]]) -> list[Loan]:
        """Where its own rubbing, whose usual side is `side`, has no exemplar: those of the first other that has."""
        for sibling in others() if request.reading and not request.exemplars else ():
            if boxes := sibling.sound(str(request.reading), request.crop.box.side / side):
                return self.of(sibling, boxes)
        return []

    def lent(self, request: Request, loans: Sequence[Loan]) -> Request:
        """With them in place of its own exemplars."""
        return replace(request, exemplars=tuple(self._crop(loan, request) for loan in loans)) if loans else request

    def _crop(self, loan: Loan, request: Request) -> Crop:
        pixels = self._pixels(loan["rubbing"], loan["sha256"], loan["page"])
        crop = Crop.about(pixels, np.broadcast_to(False, pixels.shape[:2]), Box(*loan["box"]))
        if loan["light"] != request.light_strokes:
            np.invert(colours(crop.pixels), out=colours(crop.pixels))
        return crop


def credited(candidate: Candidate, loans: Sequence[Loan]) -> Candidate:
    """Its guides name the rubbing that lent them, and it keeps the loans, so that it can be drawn again."""
    if not loans:
        return candidate
    named = {"rubbing": loans[0]["rubbing"]} | ({"chosen": True} if loans[0].get("chosen") else {})
    guides = [guide | named if "same_hand" in guide else guide for guide in candidate.provenance["guides"]]
    return replace(candidate, provenance=candidate.provenance | {"guides": guides, "exemplars": list(loans)})


def choose(desk: Desk, key: int, exemplar: Mapping[str, Any] | None, reading: str | None = None) -> None:
    """`exemplar` has the `id` and the name of a `rubbing`, and a `box` on it. None leaves the choice to Taben.

    Unless the editor has read the character, it takes the exemplar's `reading`.
    """
    character = desk.character(key)
    if not (reading := character.reading or reading or character.taken_for()):
        raise TabenError(tr("Give the character a reading first."))
    chosen = Step(Kind.CHOOSE_EXEMPLAR, {"key": key, "reading": reading, "exemplar": exemplar and dict(exemplar)})
    desk.record(*(reading_steps(desk, {key: reading}) if exemplar else ()), chosen)


def name_the_stone(desk: Desk) -> None:
    """Every rubbing of no stone is of this one's, as the leaves in a folder may be."""
    for rubbing in desk.project.rubbings():
        if not rubbing.stone:
            desk.project.record(rubbing.id, steps.describe({"stone": desk.rubbing.stone}), via=steps.WINDOW)
