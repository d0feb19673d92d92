"""Boxes, and the square frame in which networks see a character."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

type Pixels = NDArray[Any]
"""(height, width, channels) of uint8 or uint16: grey, grey and alpha, RGB or RGBA."""
type Mask = NDArray[np.bool_]
type Plane = NDArray[np.float32]

FRAME_MARGIN = 1 / 14
"""Ground shown on each side of a character, as a share of its box: 56 of a frame's 64 pixels are the box."""
NARROWEST_FRAME = 0.6
"""A frame is stretched square, but no further than this, so that 一 stays a line."""


class Box(NamedTuple):
    """Pixels x0 <= x < x1 and y0 <= y < y1 of an upright image."""

    x0: int
    y0: int
    x1: int
    y1: int

    @classmethod
    def around(cls, mask: Mask) -> Self:
        x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
        return cls(x, y, x + width, y + height)

    @classmethod
    def of(cls, image: NDArray[Any]) -> Self:
        return cls(0, 0, image.shape[1], image.shape[0])

    @property
    def width(self) -> int:
        return self.x1 - self.x0

    @property
    def height(self) -> int:
        return self.y1 - self.y0

    @property
    def side(self) -> int:
        return max(self.width, self.height)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def empty(self) -> bool:
        return self.width <= 0 or self.height <= 0

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y0, self.y1), slice(self.x0, self.x1)

    def grown(self, margin: int) -> Box:
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def moved(self, dx: int, dy: int) -> Box:
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def within(self, outer: Box) -> Box:
        """This box in the coordinates of a crop at `outer`."""
        return self.moved(-outer.x0, -outer.y0)

    def __and__(self, other: Box) -> Box:
        x0, y0 = max(self.x0, other.x0), max(self.y0, other.y0)
        return Box(x0, y0, max(x0, min(self.x1, other.x1)), max(y0, min(self.y1, other.y1)))

    def __or__(self, other: Box) -> Box:
        return Box(min(self.x0, other.x0), min(self.y0, other.y0), max(self.x1, other.x1), max(self.y1, other.y1))


def frame_around(box: Box) -> Box:
    """The part of the image that a network sees, stretched square, for the character in `box`."""
    dx, dy = (
        round((max(length, NARROWEST_FRAME * box.side) * (1 + 2 * FRAME_MARGIN) - length) / 2)
        for length in (box.width, box.height)
    )
    return Box(box.x0 - dx, box.y0 - dy, box.x1 + dx, box.y1 + dy)


def cut(image: NDArray[Any], box: Box) -> NDArray[Any]:
    """A copy of `box`, with zeros where it leaves the image."""
    out = np.zeros((box.height, box.width, *image.shape[2:]), image.dtype)
    shared = box & Box.of(image)
    if not shared.empty:
        out[shared.within(box).slices] = image[shared.slices]
    return out


def marks_of(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each pixel's connected mark, 0 for none, and for each mark its x, y, width, height and area."""
    _, marks, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return np.asarray(marks, np.int32), np.asarray(stats, np.int32)


def without_pits(mask: Mask, largest: int) -> Mask:
    """Only the marks whose area is over `largest`."""
    marks, stats = marks_of(mask)
    return (marks > 0) & (stats[:, cv2.CC_STAT_AREA] > largest)[marks]


def resize(plane: NDArray[Any], width: int, height: int) -> Plane:
    """Average when shrinking and interpolate when enlarging, each axis by itself."""
    out = plane.astype(np.float32)
    for size in ((width, out.shape[0]), (width, height)):
        shrinking = size[0] * size[1] < out.shape[0] * out.shape[1]
        out = np.asarray(cv2.resize(out, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC))
    return out


def framed(plane: NDArray[Any], box: Box, size: int) -> Plane:
    """The character in `box` as a (size, size) tile."""
    return resize(cut(plane, frame_around(box)), size, size)


def grade(damage: Mask, box: Box) -> float:
    """The share of the box that is damaged."""
    return np.count_nonzero(damage[box.slices]) / box.area
