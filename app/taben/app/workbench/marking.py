"""Marking damage by hand: brush, lasso, rectangle, a click on a spall, growing and shrinking."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

import cv2
import numpy as np

from taben.app.workbench.desk import Desk
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Mask, marks_of
from taben.engine.imaging.large import shrunk, tiles
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey, has_light_strokes
from taben.projects.store import steps

type Point = tuple[float, float]

WORKING_SIDE = 128
"""A character's side while a spall is sought."""
NECK = 0.5
"""What is joined to a spall by less than this share of its width is not part of it."""


class Shape(Protocol):
    @property
    def bounds(self) -> Box: ...

    def within(self, tile: Box) -> Mask: ...


@dataclass(frozen=True)
class Stroke:
    points: Sequence[Point]
    widths: Sequence[float]
    """At each point, since a pen's pressure changes it."""

    @property
    def bounds(self) -> Box:
        return _around(self.points).grown(round(max(self.widths) / 2) + 2)

    def within(self, tile: Box) -> Mask:
        marked, path = np.zeros((tile.height, tile.width), np.uint8), _moved(self.points, tile).tolist()
        for (start, end), width in zip(pairwise([path[0], *path]), self.widths, strict=True):
            cv2.line(marked, start, end, (1,), max(1, round(width)))
        return marked.view(bool)


@dataclass(frozen=True)
class Outline:
    points: Sequence[Point]

    @property
    def bounds(self) -> Box:
        return _around(self.points)

    def within(self, tile: Box) -> Mask:
        marked = np.zeros((tile.height, tile.width), np.uint8)
        cv2.fillPoly(marked, [_moved(self.points, tile)], (1,))
        return marked.view(bool)


@dataclass(frozen=True)
class Rectangle:
    bounds: Box

    def within(self, tile: Box) -> Mask:
        return np.ones((tile.height, tile.width), bool)


@dataclass(frozen=True)
class Stencil:
    bounds: Box
    marked: Mask

    def within(self, tile: Box) -> Mask:
        return self.marked[tile.within(self.bounds).slices]


def mark(desk: Desk, shape: Shape, *, erase: bool = False) -> None:
    """One act, or none if it changes nothing."""
    new: list[steps.Step] = []
    for tile in tiles(shape.bounds & desk.bounds, "Marking"):
        if (marked := shape.within(tile)).any():
            new += steps.paint_trimmed(tile, marked, erase=erase)
    if any(_changes(desk, step) for step in new):
        desk.record(*new)


def spall_at(desk: Desk, x: float, y: float) -> Stencil:
    """The light patch under a point, without the strokes that run into it."""
    pixels, side, point = desk.scan.pixels, usual_side(desk), Box(0, 0, 1, 1).moved(int(x // 1), int(y // 1))
    light = has_light_strokes(pixels, desk.state.damage, [c.box for c in desk.state.characters.values()])
    for reach in () if (point & desk.bounds).empty else (side, 3 * side, 9 * side):
        region = point.grown(reach) & desk.bounds
        tones = grey(shrunk(pixels[region.slices], max(1, side // WORKING_SIDE)))
        scale = tones.shape[1] / region.width
        tones = np.asarray(cv2.GaussianBlur(tones, (0, 0), max(0.5, side * scale / 100)), np.float32)
        at = min(int((y - region.y0) * scale), len(tones) - 1), min(int((x - region.x0) * scale), tones.shape[1] - 1)
        if not (bright := Levels.of(tones, light_strokes=light).normalise(tones) > 0.5)[at]:
            break
        found = _body(bright, at, max(1, round(side * scale / 50)))
        if reach == 9 * side or not (found[[0, -1]].any() or found[:, [0, -1]].any()):
            whole = cv2.resize(found.view(np.uint8) * np.uint8(255), (region.width, region.height))
            return Stencil(region, np.asarray(whole > 127))
    raise TabenError(tr("There is no spall there. Click inside one."))


def grow(desk: Desk, region: Box, *, shrink: bool = False) -> None:
    """By a fiftieth of a character, inside `region`."""
    radius, damage = max(1, round(usual_side(desk) / 50)), desk.state.damage
    new: list[steps.Step] = []
    for tile in tiles(region & desk.bounds, "Marking"):
        if (old := damage[(near := tile.grown(radius) & desk.bounds).slices]).any():
            changed = _widened(~old if shrink else old, radius) & (old == shrink)
            new += steps.paint_trimmed(tile, changed[tile.within(near).slices], erase=shrink)
    desk.record(*new)


def usual_side(desk: Desk) -> int:
    """Of a character. With none boxed, as on an oracle bone, a guess from the scan's size."""
    sides = [character.box.side for character in desk.state.characters.values()]
    return int(np.median(sides)) if sides else min(max(desk.bounds.side // 6, 32), 800)


def _changes(desk: Desk, step: steps.Step) -> bool:
    box = Box(*step.detail["box"])
    steps.replay([step], after := desk.state.damage[box.slices].copy(), box)
    return not np.array_equal(after, desk.state.damage[box.slices])


def _body(bright: Mask, at: tuple[int, int], rim: int) -> Mask:
    """The part about `at` that is nearly as broad as it is there."""
    solid = ~_widened(~_widened(bright, rim), rim)
    depth = cv2.distanceTransform(solid.astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    for _ in range(max(depth.shape)):  # Climb to the middle.
        near = Box(at[1], at[0], at[1] + 1, at[0] + 1).grown(max(1, int(depth[at]))) & Box.of(depth)
        row, column = divmod(int(depth[near.slices].argmax()), near.width)
        if depth[higher := (near.y0 + row, near.x0 + column)] <= depth[at]:
            break
        at = higher
    neck = NECK * min(float(depth[at]), max(depth.shape))
    cores, _ = marks_of(depth > neck)
    return _widened(_widened(cores == cores[at], neck + rim) & solid, rim)


def _widened(marked: Mask, radius: float) -> Mask:
    return np.asarray(cv2.distanceTransform((~marked).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= radius)


def _around(points: Sequence[Point]) -> Box:
    corners = np.floor(points).astype(int)
    return Box(*corners.min(0).tolist(), *(corners.max(0) + 1).tolist())


def _moved(points: Sequence[Point], tile: Box) -> np.ndarray:
    return np.asarray(np.floor(points) - tile[:2], np.int32)
