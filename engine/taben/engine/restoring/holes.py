"""Divide damage into holes, for a model that needs no characters."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import pairwise
from math import ceil
from operator import or_

import numpy as np

from taben.engine.imaging.geometry import Box, Mask, Pixels, marks_of
from taben.engine.imaging.strokes import Strokes
from taben.engine.restoring.values import Crop, Request

SIGN, SPECK, PIECE = 14, 2, 48
"""In stroke widths: the side of a sign, of a hole that is done with its neighbours, and of the largest request."""
LARGEST_PIECE, SURVEY = 4000, 2000
"""Pixels. Holes are told apart on a copy of the mask that has at most so many across."""


def hole_requests(
    pixels: Pixels, damage: Mask, inside: Box, seed: int, *, light_strokes: bool | None
) -> Iterator[Request]:
    """Between them, their areas hold each damaged pixel of `inside` once."""
    if inside.empty or not (within := damage[inside.slices]).any():
        return
    cell = ceil(inside.side / SURVEY)
    coarse = np.array([within[y : y + cell].any(0) for y in range(0, inside.height, cell)])
    marks, stats = marks_of(np.logical_or.reduceat(coarse, range(0, inside.width, cell), 1))
    spots = np.argwhere(marks)[:, ::-1] * cell + inside[:2]
    strokes = Strokes.about(pixels, damage, spots[:: ceil(len(spots) / 999)].tolist(), light_strokes=light_strokes)
    light, side = strokes.levels.stroke > strokes.levels.ground, round(SIGN * strokes.width)
    speck, piece = SPECK * strokes.width / cell, min(PIECE * strokes.width, LARGEST_PIECE) / cell

    sides = stats[:, 2:4].max(1)
    specks = (sides <= speck)[marks] & (marks > 0)
    # Holes that would be seen through the same windows, as the lines of a hatching are, are done together.
    alike, step = defaultdict[tuple[float, ...], dict[int, Box]](dict), side / 2 / cell
    for mark, (x, y, w, h, _) in enumerate(stats.tolist()):
        if mark and sides[mark] > speck:
            box = Box(x, y, x + w, y + h)
            alike[tuple(n // step for n in box)][mark] = box
    holes = [
        (part, np.isin(marks[part.slices], list(group)))
        for group in alike.values()
        for part in _parts(reduce(or_, group.values()), piece)
    ]
    for part, own in [*holes, *((part, specks[part.slices]) for part in _parts(Box.around(specks), piece))]:
        if own.any():
            region = Box(*(cell * n for n in part)).moved(inside.x0, inside.y0) & inside
            hole = damage[region.slices] & own.repeat(cell, 0).repeat(cell, 1)[: region.height, : region.width]
            spot = Box.around(hole).moved(region.x0, region.y0)
            crop = Crop.about(pixels, damage, Box(0, 0, 0, 0).moved(*map(round, spot.centre)).grown(side // 2), spot)
            area = np.zeros_like(crop.damage)
            area[spot.within(crop.region).slices] = hole[spot.within(region).slices]
            yield Request(crop, area, light, None, seed=seed, strokes=strokes)


def _parts(box: Box, longest: float) -> list[Box]:
    """`box` cut evenly into as few as will do."""
    xs, ys = (
        np.linspace(low, high, ceil((high - low) / longest) + 1).round().astype(int).tolist()
        for low, high in ((box.x0, box.x1), (box.y0, box.y1))
    )
    return [Box(x0, y0, x1, y1) for y0, y1 in pairwise(ys) for x0, x1 in pairwise(xs)]
