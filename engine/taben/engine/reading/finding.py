"""Where a rubbing's characters stand: the page network finds them, and the recogniser vouches for them."""

from collections.abc import Sequence
from functools import reduce
from math import ceil
from operator import or_
from typing import NamedTuple

import numpy as np

from taben.engine.encoders.recogniser import Recogniser
from taben.engine.imaging.geometry import Box, Mask, Pixels, grade, resize
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey, sample
from taben.engine.layout.columns import Filling, Place, in_columns, with_gaps
from taben.engine.layout.sifting import without_seals, without_strays
from taben.engine.layout.survey import CERTAIN, LIKELY, Survey, Surveyor
from taben.engine.restoring.framing import framings
from taben.engine.restoring.values import LARGEST_CHARACTER, SMALLEST_CHARACTER

SAMPLED, WRITING = 16, 1.12
"""So many finds are shown to the recogniser. Their likeness to characters and their score must add up to this."""
LEAST_TRACE = 0.02


class Layout(NamedTuple):
    columns: list[list[Place]]
    survey: Survey


def find(pixels: Pixels, damage: Mask, surveyor: Surveyor, recogniser: Recogniser) -> Layout | None:
    """None where the picture holds no writing. `damage` is what the user has masked."""
    finds, light = surveyor.probe(pixels)
    if not (boxes := [find.box for find in finds]):
        return None
    some = framings(pixels, damage, boxes[:: ceil(len(boxes) / SAMPLED)], light_strokes=light)
    likeness = np.median([recogniser.likeness(sight) for sight in recogniser.see(some)])
    if likeness + np.mean([find.score for find in finds]) < WRITING:
        return None
    survey = surveyor.survey(pixels, usual_side(boxes), light_strokes=light)
    columns = _columns(survey, pixels, damage)
    found = [place.box for column in columns for place in column if place.filling is Filling.FOUND]
    refitted = recogniser.refit(framings(pixels, damage, found, light_strokes=light))
    better = {old: new for old, box in zip(found, refitted, strict=True) if _fits(new := box & Box.of(pixels))}
    return Layout([[p._replace(box=better.get(p.box, p.box)) for p in column] for column in columns], survey)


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
