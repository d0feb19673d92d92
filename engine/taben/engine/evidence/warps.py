"""The map from one character on a rubbing to the same place on another, and sampling through it."""

from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, resize
from taben.engine.imaging.large import taken

type Points = NDArray[np.floating]
"""(..., 2): x and y, with a pixel's centre at one half."""

BENT_WITHIN = 0.7
"""Further from the centre than this many units, a warp bends no more."""


class Warp(NamedTuple):
    """A quadratic about `centre`, which follows stretched paper across one character."""

    centre: Points
    unit: float
    """About the character's side."""
    terms: NDArray[np.floating]
    """(6, 2): what each of `monomials` adds, in the other rubbing's pixels."""

    @classmethod
    def affine(cls, centre: Points, unit: float, target: Points, linear: Points) -> Self:
        return cls(centre, unit, np.vstack([target, unit * linear, np.zeros((3, 2))]))

    @property
    def target(self) -> Points:
        """Where `centre` goes."""
        return np.asarray(self.terms[0])

    @property
    def linear(self) -> Points:
        """(2, 2): a short step, times this, is the step on the other rubbing."""
        return self.terms[1:3] / self.unit

    def __call__(self, points: Points) -> Points:
        return monomials((points - self.centre) / self.unit) @ self.terms

    def box(self, box: Box) -> Box:
        """Through the middle of each side, so that a turn does not enlarge it."""
        x, y = box.centre
        ends = self(np.array([[box.x0, y], [x, box.y0], [box.x1, y], [x, box.y1]]))
        return Box(*np.rint([*ends.min(0), *ends.max(0)]).astype(int).tolist())


def monomials(points: Points) -> Points:
    """(..., 6): 1, x, y, x², xy and y²."""
    (x, y), (u, v) = (np.moveaxis(p, -1, 0) for p in (points, points.clip(-BENT_WITHIN, BENT_WITHIN)))
    return np.stack([np.ones_like(x), x, y, u * u, u * v, v * v], -1)


def grid(box: Box, width: int, height: int) -> Points:
    """(height, width, 2): the centres of so many cells over `box`."""
    x, y = (np.arange(width) + 0.5) * box.width / width, (np.arange(height) + 0.5) * box.height / height
    return np.stack(np.meshgrid(x + box.x0, y + box.y0), -1)


def on_page(points: Points, image: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(((points >= 0) & (points <= image.shape[1::-1])).all(-1))


def sampled(pixels: Pixels, points: Points) -> Plane:
    """(height, width, channels) at the grid `points`, averaged where that is coarser. The page's edge is repeated."""
    step = max(1.0, min(float(np.abs(np.diff(points[:2, :2], axis=axis)).max(initial=0)) for axis in (0, 1)))
    limit = np.array(pixels.shape[1::-1])
    low = (np.floor(points.min((0, 1))) - 2 * step).clip(0, limit - 1).astype(int)
    high = (np.ceil(points.max((0, 1))) + 2 * step).clip(low + 1, limit).astype(int)
    size = np.ceil((high - low) / step).astype(int)
    part = resize(taken(pixels, Box(*low.tolist(), *high.tolist())), *size.tolist())
    return remapped(part, (points - low) * size / (high - low), cv2.INTER_CUBIC).reshape(*points.shape[:2], -1)


def remapped(image: NDArray[Any], points: Points, interpolation: int = cv2.INTER_LINEAR) -> Plane:
    x, y = cv2.split((points - 0.5).astype(np.float32))
    return np.asarray(cv2.remap(image, x, y, interpolation, borderMode=cv2.BORDER_REPLICATE), np.float32)


def blurred(plane: NDArray[Any], sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(plane.astype(np.float32, copy=False), (0, 0), sigma), np.float32)


def disc(radius: int) -> NDArray[Any]:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)


def widened(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), disc(radius)) > 0
