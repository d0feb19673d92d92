"""Bending a glyph onto the traces of a character, so far as one hand differs from another."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from taben.engine.evidence.warps import blurred, grid, remapped
from taben.engine.imaging.geometry import Box, Plane, resize

SIZE, COARSE, KNOTS = 128, 32, 5
STAGES = ((2.0, 2), (1.5, 2), (1.1, 2), (0.8, 3))
"""Coarse to fine: the blur in pixels of the coarse tile, and the steps of Gauss-Newton."""
AFFINE, LOCAL, NOISE = 0.07, 0.035, 2.5
"""How far the whole and each knot are expected to move, as shares of the frame. The misfit that is worth as much."""


class Bend(NamedTuple):
    terms: Plane
    misfit: float
    """The mean squared difference that is left, between planes whose mean square is 1."""

    def __call__(self, glyph: Plane) -> Plane:
        """A square tile of any size."""
        centres, basis = _basis(size := len(glyph))
        padded = cv2.copyMakeBorder(glyph, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
        return remapped(padded, centres + 1 + size * (basis @ self.terms).reshape(centres.shape))


def fit(glyph: Plane, traces: Plane, sound: Plane) -> Bend:
    """All are square tiles. Only where `sound` is 1 do the traces pull."""
    small, seen, weight = (resize(plane, COARSE, COARSE) for plane in (glyph, traces * sound, sound))
    basis = _basis(COARSE)[1]
    bend, total = Bend(np.zeros((basis.shape[1], 2), np.float32), 0), weight.sum() + 1e-6

    def evened(plane: Plane) -> Plane:
        """So that a light hand and a heavy one compare."""
        plane = blurred(plane, blur) / (cover + 0.05)
        return np.asarray(plane / np.sqrt((weight * plane**2).sum() / total + 1e-4), np.float32)

    for blur, steps in STAGES:
        cover = blurred(weight, blur)
        wanted, trust = evened(seen), np.sqrt(weight * cover).reshape(-1, 1) / NOISE
        for _ in range(steps):
            laid = evened(bend(small) * weight)
            slopes = (cv2.Sobel(laid + wanted, -1, *axis, ksize=1, scale=COARSE / 4) for axis in ((1, 0), (0, 1)))
            jacobian = np.hstack([basis * (trust * slope.reshape(-1, 1)) for slope in slopes])
            pull = jacobian.T @ (trust.ravel() * (wanted - laid).ravel()) - bend.terms.T.ravel()
            change = np.linalg.solve(jacobian.T @ jacobian + np.eye(len(pull), dtype=np.float32), pull)
            terms = np.asarray(bend.terms + change.reshape(2, -1).T, np.float32)
            bend = Bend(terms, float((weight * (wanted - laid) ** 2).sum() / total))
    return bend


def bent(glyph: Plane, traces: Plane, sound: Plane) -> Plane:
    return fit(glyph, traces, sound)(glyph)


@cache
def _basis(size: int) -> tuple[Plane, Plane]:
    """The centres of a tile's pixels, (size, size, 2), and how far each term moves each, (pixels, terms)."""
    points, knots = grid(Box(0, 0, 1, 1), size, size), grid(Box(0, 0, 1, 1), KNOTS, KNOTS).reshape(-1, 2)
    bumps = np.exp(-np.square((points[..., None, :] - knots) * KNOTS).sum(-1).clip(max=30) / 1.4)
    basis = np.dstack([AFFINE * np.ones((size, size)), 2 * AFFINE * (points - 0.5), LOCAL * bumps])
    return (size * points).astype(np.float32), basis.reshape(size**2, -1).astype(np.float32)
