"""Bending a glyph onto the traces of a character, so far as one hand differs from another."""

import numpy as np

from taben.engine.evidence.warps import Points, blurred, grid, remapped
from taben.engine.imaging.geometry import Box, Plane, resize

SIZE, COARSE, KNOTS = 128, 32, 5
BLURS = (2.0, 2.0, 1.5, 1.5, 1.5, 1.1, 1.1, 1.1, 0.8, 0.8, 0.8, 0.8)
"""One for each step of Gauss-Newton, in pixels of the coarse tile."""
AFFINE, LOCAL, NOISE = 0.07, 0.035, 2.5
"""How far the whole and each knot are expected to move, as shares of the frame. The misfit that is worth as much."""


def _basis(size: int) -> Points:
    points, knots = grid(Box(0, 0, 1, 1), size, size), grid(Box(0, 0, 1, 1), KNOTS, KNOTS).reshape(-1, 2)
    bumps = np.exp(-np.square((points[..., None, :] - knots) * KNOTS).sum(-1) / 1.4)
    return np.dstack([AFFINE * np.ones((size, size)), 2 * AFFINE * (points - 0.5), LOCAL * bumps]).astype(np.float32)


_BASES = {size: _basis(size) for size in (SIZE, COARSE)}


def bent(glyph: Plane, traces: Plane, sound: Plane) -> Plane:
    """All are (SIZE, SIZE). Only where `sound` is 1 do the traces pull."""
    small, seen, weight = (resize(plane, COARSE, COARSE) for plane in (glyph, traces * sound, sound))
    terms = np.zeros((_BASES[COARSE].shape[-1], 2))
    for blur in BLURS:
        laid = _moved(small, terms)
        laid, wanted = (
            _evened(blurred(p, blur) / (blurred(weight, blur) + 0.05), weight) for p in (laid * weight, seen)
        )
        slopes = np.stack([np.gradient((laid + wanted) / 2, 1 / COARSE, axis=axis) for axis in (1, 0)], -1)
        jacobian = (_BASES[COARSE][..., None] * slopes[..., None, :]).reshape(COARSE**2, -1)
        weighted = jacobian.T * (weight * blurred(weight, blur)).ravel() / NOISE**2
        pull = weighted @ (wanted - laid).ravel() - terms.ravel()
        terms += np.linalg.solve(weighted @ jacobian + np.eye(terms.size), pull).reshape(-1, 2)
    return _moved(glyph, terms)


def _evened(plane: Plane, weight: Plane) -> Plane:
    """So that a light hand and a heavy one compare."""
    return np.asarray(plane / np.sqrt((weight * plane**2).sum() / (weight.sum() + 1e-6) + 1e-4), np.float32)


def _moved(glyph: Plane, terms: Points) -> Plane:
    size = len(glyph)
    return remapped(np.pad(glyph, 1), grid(Box.of(glyph), size, size) + 1 + size * _BASES[size] @ terms)
