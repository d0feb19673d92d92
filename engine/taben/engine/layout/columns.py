"""From boxes to columns in reading order, with the places that the grid says are lost or left blank."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from taben.engine.imaging.geometry import Box

STEEPEST = 0.27
"""The slope of columns at 15 degrees."""
STRAY = 0.5
"""How far a character may stand from its column's line, as a share of a character's width."""
REGULAR = 0.14
"""The rows form a grid if the steps between characters vary by less than this share."""
MOSTLY_LOST = 0.4


class Filling(Enum):
    FOUND = auto()
    LOST = auto()
    BLANK = auto()


class Place(NamedTuple):
    box: Box
    filling: Filling = Filling.FOUND


def in_columns(boxes: Sequence[Box]) -> list[list[Box]]:
    """From the right, each from the top."""
    if not boxes:
        return []
    width, slope = float(np.median([box.width for box in boxes])), skew(boxes)
    columns: list[list[Box]] = []
    lines = np.empty(0)
    for box in sorted(boxes, key=lambda box: box.centre[1]):
        x, reach = _across(box, slope), STRAY * max(width, box.width)
        distances = np.abs(lines - x)
        near = sorted(np.flatnonzero(distances < reach).tolist(), key=distances.__getitem__)
        if (at := next((at for at in near if box.centre[1] > columns[at][-1].y1 - box.height / 8), None)) is None:
            columns.append([box])
            lines = np.append(lines, x)
        else:
            columns[at].append(box)
            lines[at] += (x - lines[at]) / 2  # A column may wander, so follow it.
    return sorted(columns, key=lambda column: -np.median([_across(box, slope) for box in column]))


def skew(boxes: Sequence[Box]) -> float:
    """How far the columns move right for each pixel down: the slope at which the centres line up best."""
    x, y = np.array([box.centre for box in boxes]).T
    step, slopes = np.median([box.width for box in boxes]) / 8, np.linspace(-STEEPEST, STEEPEST, 181)

    def sharpness(slope: float) -> float:
        across = (x - slope * y) / step
        counts = np.bincount(np.rint(across - across.min()).astype(int))
        # A grid also lines up along its diagonals, so the upright reading wins a tie.
        return float(np.square(np.convolve(counts, (1, 3, 4, 3, 1))).sum() * (1 - 0.4 * abs(slope)))

    return float(max(slopes, key=sharpness))


def with_gaps(
    columns: list[list[Box]], faint: Sequence[Box], damage: Callable[[Box], float], page: Box
) -> list[list[Place]]:
    """Fill the grid's empty places: with a `faint` find, as lost where `damage` covers them, or else as blanks."""
    steps = np.array([lower.centre[1] - upper.centre[1] for column in columns for upper, lower in pairwise(column)])
    if len(steps) < 3:
        return [[Place(box) for box in column] for column in columns]
    boxes, pitch = [box for column in columns for box in column], float(np.median(steps))
    grid = _Grid(pitch, skew(boxes), *np.median([(box.width, box.height) for box in boxes], 0).tolist())
    regular = np.median(np.abs(steps - pitch)) < REGULAR * pitch
    spare, taken = _Boxes(faint), _Boxes(boxes)

    def filled(cell: Box, between: bool) -> Place | None:
        if (cell & page).area < 0.7 * cell.area:
            return None
        if between and (find := spare.over(cell, 0.45)) and not taken.over(find, 0.3):
            place = Place(find)
        elif taken.over(cell, 0.3):
            return None
        else:
            place = Place(cell & page, Filling.LOST if regular and damage(cell) > MOSTLY_LOST else Filling.BLANK)
        taken.add(place.box)
        return place

    placed = []
    for number, column in enumerate(columns):
        right, left = ([*chain(*side)] for side in (columns[max(number - 3, 0) : number], columns[number + 1 :][:3]))
        placed.append(_column(column, (right, left), grid, filled))
    return _with_lost_columns(placed, filled) if regular else placed


type Fill = Callable[[Box, bool], Place | None]
"""From an empty cell, and whether it lies between two characters, to what is there."""


class _Grid(NamedTuple):
    pitch: float
    slope: float
    width: float
    height: float

    def cell(self, x: float, y: float) -> Box:
        return Box(
            *(round(n) for n in (x - self.width / 2, y - self.height / 2, x + self.width / 2, y + self.height / 2))
        )

    def onward(self, box: Box, limit: float) -> Iterator[Box]:
        """The cells from `box` as far as the row at `limit`, up or down."""
        x, y = box.centre
        for row in range(1, int(abs(limit - y) / self.pitch + 0.35) + 1):
            down = float(np.sign(limit - y)) * row * self.pitch
            yield self.cell(x + self.slope * down, y + down)


class _Boxes:
    def __init__(self, boxes: Sequence[Box]) -> None:
        self._corners = np.array(boxes, np.int64).reshape(-1, 4)

    def add(self, box: Box) -> None:
        self._corners = np.vstack([self._corners, box])

    def over(self, box: Box, share: float) -> Box | None:
        """The one that covers most of `box`, if that is more than `share` of the smaller of the two."""
        starts, ends = self._corners[:, :2], self._corners[:, 2:]
        shared = (np.minimum(ends, box[2:]) - np.maximum(starts, box[:2])).clip(0).prod(1)
        shared *= shared > share * np.minimum((ends - starts).prod(1), box.area)
        return Box(*self._corners[shared.argmax()].tolist()) if shared.any() else None


def _column(column: list[Box], sides: tuple[list[Box], list[Box]], grid: _Grid, filled: Fill) -> list[Place]:
    """An end of a column is short only as far as the columns on both `sides` reach: beyond that may be no stone."""
    rows = [[box.centre[1] for box in side] or [column[0].centre[1], column[-1].centre[1]] for side in sides]
    top = min(max(map(min, rows)), column[0].centre[1])
    bottom = max(min(map(max, rows)), column[-1].centre[1])
    cells = [*grid.onward(column[0], top), *grid.onward(column[-1], bottom)]
    ends = [place for cell in cells if (place := filled(cell, False))]
    cells = []
    for upper, lower in pairwise(column):
        pitch = max(grid.pitch, (upper.height + lower.height) / 2)  # A title's characters are further apart.
        count = round((lower.centre[1] - upper.centre[1]) / pitch)
        cells += [grid.cell(x, y) for x, y in np.linspace(upper.centre, lower.centre, max(count, 1) + 1)[1:-1]]
    places = sorted(
        [*map(Place, column), *ends, *filter(None, (filled(cell, True) for cell in cells))],
        key=lambda place: place.box.centre[1],
    )
    while places[-1].filling is Filling.BLANK:  # Where the text ends, nothing was left out.
        places.pop()
    return places


def _with_lost_columns(columns: list[list[Place]], filled: Fill) -> list[list[Place]]:
    """Put in those that a break in the stone took whole."""
    apart = [float(np.median([p.box.centre[0] for p in column])) for column in columns]
    if len(gaps := -np.diff(apart)) < 3 or (pitch := float(np.median(gaps))) <= 0:
        return columns
    whole = [columns[0]]
    for (right, left), gap in zip(pairwise(columns), gaps, strict=True):
        for number in range(1, count := round(gap / pitch)):
            places = [filled(place.box.moved(-round(gap * number / count), 0), True) for place in right]
            if 2 * len(written := [p for p in places if p and p.filling is not Filling.BLANK]) > len(places):
                whole.append(written)
        whole.append(left)
    return whole


def _across(box: Box, slope: float) -> float:
    return box.centre[0] - slope * box.centre[1]
