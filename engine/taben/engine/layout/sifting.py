"""Telling writing from what only looks like it: collectors' seals, notes, stains and the edges of strips."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from taben.engine.imaging.geometry import Box, Pixels, resize
from taben.engine.imaging.scan import colours
from taben.engine.imaging.tone import sample

REDDER = 0.045
"""A seal's strokes are at least so much redder than the writing's, as a share of their light."""
APART = 1.1
"""A gap of more than this many characters parts two runs of a column."""
ALONE, TOGETHER = 0.93, 1.45
"""The score that a run needs, over the page's usual one: in its best find, or in all of them."""
LAST, COLUMN = 0.3, 3.0
"""That which a find needs to begin or end a column, and all of a much damaged column's together."""


def without_seals(pixels: Pixels, boxes: Sequence[Box], *, light_strokes: bool) -> list[Box]:
    """Writing under a seal stays, because its strokes stand out more than the seal's."""
    if colours(pixels).shape[2] < 3 or not boxes:
        return list(boxes)
    redness = []
    for box in boxes:
        patch = resize(colours(sample(pixels, box)), 24, 24).reshape(-1, 3).clip(1)
        red, green, _ = strokes = patch[np.argsort(patch.sum(1) * (-1 if light_strokes else 1))[:80]].mean(0)
        redness.append((red - green) / strokes.sum())
    return [box for box, red in zip(boxes, redness, strict=True) if red < np.median(redness) + REDDER]


def without_strays(columns: list[list[Box]], scores: Mapping[Box, float]) -> list[list[Box]]:
    """Drop the doubtful finds at either end of a column, or in no column. Standing apart needs a better score."""
    usual, kept = np.median([scores[box] for column in columns for box in column] or [0]), []
    side = int(np.median([box.side for column in columns for box in column] or [0]))
    for whole in columns:
        fit = [n for n, box in enumerate(whole) if scores[box] > LAST * usual]
        if not (column := whole[fit[0] : fit[-1] + 1] if fit else []):
            continue
        gaps = [n for n, (a, b) in enumerate(pairwise(column), 1) if b.y0 - a.y1 > APART * max(a.side, b.side, side)]
        runs = [
            (start, end, [scores[box] / usual for box in column[start:end]])
            for start, end in pairwise([0, *gaps, len(column)])
        ]
        if written := [run for run in runs if _is_written(run[2])]:
            kept.append(column[written[0][0] : written[-1][1]])
        elif sum(sum(run[2]) for run in runs) >= COLUMN:
            kept.append(column)
    return kept


def _is_written(scores: list[float]) -> bool:
    return max(scores) >= ALONE or (sum(scores) >= TOGETHER and bool(np.mean(scores) > 0.72))
