"""Where a rubbing's characters stand: the page network finds them, and the recogniser vouches for them."""

from collections.abc import Sequence
from functools import reduce
from math import ceil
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

WRITING, MOST_VOUCHED = 1.12, 200
"""The finds' likeness to characters and their score must add up to this."""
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
    columns = _columns(survey, pixels, damage)
    found = [place.box for column in columns for place in column if place.filling is Filling.FOUND]
    if not found:
        return None
    sights, refitted = zip(*recogniser.refit(framings(pixels, damage, found, light_strokes=light)), strict=True)
    score = np.mean([find.score for find in survey.finds if find.score >= LIKELY] or [0])
    if np.median(recogniser.likeness(sights[:: ceil(len(sights) / MOST_VOUCHED)])) + score < WRITING:
        return None
    better = {old: new for old, box in zip(found, refitted, strict=True) if _fits(new := box & Box.of(pixels))}
    glances = {better.get(box, box): sight for box, sight in zip(found, sights, strict=True)}
    return Layout([[p._replace(box=better.get(p.box, p.box)) for p in column] for column in columns], survey, glances)


def usual_side(boxes: Sequence[Box]) -> float:
    return float(np.quantile([box.side for box in boxes], 0.6))


def _fits(box: Box) -> bool:
    return SMALLEST_CHARACTER <= box.side <= LARGEST_CHARACTER and min(box.width, box.height) > 1


def _columns(survey: Survey, pixels: Pixels, damage: Mask) -> list[list[Place]]:
    page, light = Box.of(pixels), survey.light_strokes
    written = reduce(or_, [find.box for find in survey.finds if find.score > CERTAIN] or [page])

    def bare(box: Box) -> float:
        """The share of the box that is as light as the strokes about it. A mount, being lighter, must have no say."""
        about = box.grown(2 * box.side) & (written | box)
        near, own = (resize(grey(sample(pixels, part & page)), 64, 64) for part in (about, box))
        return float(np.mean(Levels.of(near, light_strokes=light).normalise(own) > 0.6))

    def covered(cell: Box) -> float:
        # Where the stone is broken through, the paper is as bare as a mount, which the network takes for no damage.
        return max(float(survey.damage_in(cell, 16, 16).mean()), 2 * bare(cell) - 1, grade(damage, cell & page))

    # The network expects a character wherever the grid has a place, but one with no trace at all is a blank.
    scores = {f.box: f.score for f in survey.finds if _fits(f.box) and (f.score > CERTAIN or bare(f.box) > LEAST_TRACE)}
    likely = without_seals(pixels, [box for box, score in scores.items() if score >= LIKELY], light_strokes=light)
    faint = [box for box, score in scores.items() if score < LIKELY]
    return with_gaps(without_strays(in_columns(likely), scores), faint, covered, page)
