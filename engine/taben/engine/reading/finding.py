"""Where a rubbing's characters stand: the page network finds them, and the recogniser vouches for them."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from taben.engine.encoders.recogniser import Recogniser, Sight
from taben.engine.imaging.geometry import Box, Mask, Pixels, grade, resize
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey, sample
from taben.engine.layout.columns import Filling, Place, in_columns, with_gaps
from taben.engine.layout.sifting import without_seals, without_strays
from taben.engine.layout.survey import CERTAIN, LIKELY, Survey, Surveyor
from taben.engine.restoring.framing import framings
from taben.engine.restoring.values import LARGEST_CHARACTER, SMALLEST_CHARACTER

WRITING = 1.12
"""The finds' likeness to characters and their score must add up to this."""
VOUCHING, DOUBTFUL = 3.0, 0.45
"""What a find's score gains from being more like a character than the page's others are."""
LEAST_TRACE = 0.02


class Layout(NamedTuple):
    columns: list[list[Place]]
    survey: Survey
    glances: dict[Box, Sight]
    """Of the characters that were found."""


def find(pixels: Pixels, damage: Mask, surveyor: Surveyor, recogniser: Recogniser) -> Layout | None:
    """None where the picture holds no writing. `damage` is what the user has masked."""
    finds, light = surveyor.probe(pixels)
    if not finds:
        return None
    survey = surveyor.survey(pixels, usual_side([find.box for find in finds]), light_strokes=light)
    ground = _Ground(survey, pixels, damage)
    # The network expects a character wherever the grid has a place, but one with no trace at all is a blank.
    scores = {f.box: f.score for f in survey.finds if _fits(f.box) and (f.score > CERTAIN or ground.marked(f.box))}
    likely = without_seals(pixels, [box for box, score in scores.items() if score >= LIKELY], light_strokes=light)
    if not likely:
        return None

    def glanced(boxes: list[Box]) -> dict[Box, tuple[Sight, Box]]:
        return dict(zip(boxes, recogniser.refit(framings(pixels, damage, boxes, light_strokes=light)), strict=True))

    seen = glanced(likely)
    likeness = recogniser.likeness([sight for sight, _ in seen.values()])
    if (usual := np.median(likeness)) + np.mean([f.score for f in survey.finds if f.score >= LIKELY]) < WRITING:
        return None
    merits = {box: _merit(scores[box], like - usual) for box, like in zip(likely, likeness, strict=True)}
    faint = [box for box, score in scores.items() if score < LIKELY]
    columns = with_gaps(without_strays(in_columns(likely), merits), faint, ground.covered, Box.of(pixels))
    found = [place.box for column in columns for place in column if place.filling is Filling.FOUND]
    seen |= glanced([box for box in found if box not in seen])
    better = {old: new for old in found if _fits(new := seen[old][1] & Box.of(pixels))}
    glances = {better.get(box, box): seen[box][0] for box in found}
    return Layout([[p._replace(box=better.get(p.box, p.box)) for p in column] for column in columns], survey, glances)


def usual_side(boxes: Sequence[Box]) -> float:
    return float(np.quantile([box.side for box in boxes], 0.6))


def _merit(score: float, likeness: float) -> float:
    """Damage makes a character unlike any, so that counts only against a find that is in doubt already."""
    return score + VOUCHING * (likeness if score < DOUBTFUL else max(likeness, 0))


def _fits(box: Box) -> bool:
    return SMALLEST_CHARACTER <= box.side <= LARGEST_CHARACTER and min(box.width, box.height) > 1


class _Ground:
    """What lies where a character might stand."""

    def __init__(self, survey: Survey, pixels: Pixels, damage: Mask) -> None:
        self._survey, self._pixels, self._damage, self._page = survey, pixels, damage, Box.of(pixels)
        self._written = reduce(or_, [find.box for find in survey.finds if find.score > CERTAIN] or [self._page])

    def marked(self, box: Box) -> bool:
        return self._bare(box) > LEAST_TRACE

    def covered(self, cell: Box) -> float:
        # Where the stone is broken through, the paper is as bare as a mount, which the network takes for no damage.
        seen = float(self._survey.damage_in(cell, 16, 16).mean())
        return max(seen, 2 * self._bare(cell) - 1, grade(self._damage, cell & self._page))

    def _bare(self, box: Box) -> float:
        """The share of the box that is as light as the strokes about it. A mount, being lighter, must have no say."""
        about = box.grown(2 * box.side) & (self._written | box)
        near, own = (resize(grey(sample(self._pixels, part & self._page)), 64, 64) for part in (about, box))
        return float(np.mean(Levels.of(near, light_strokes=self._survey.light_strokes).normalise(own) > 0.6))
