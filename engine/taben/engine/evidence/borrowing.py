"""Putting a component that the stone has in one character into a font's glyph of another: 言 from 詩 into 論."""

import cv2
import numpy as np

from taben.engine.evidence.bending import fit
from taben.engine.evidence.warps import blurred, widened
from taben.engine.imaging.geometry import Box, Mask, Plane, marks_of, resize, without_pits
from taben.engine.text.components import Slot

LEAST_LIKENESS = 0.7
"""The correlation that a font's component must have between two characters to be taken for the same."""
THUMBNAIL, LEAST_PART = 16, 0.1


def shared_part(slot: Slot, glyph: Plane, donor: Plane) -> tuple[Mask, Mask] | None:
    """Its strokes in a font's tiles of two characters. Of all ways to cut them, the one that makes it most alike."""
    cuts = [_cuts(slot, tile) for tile in (glyph, donor)]
    if not all(cuts):
        return None
    own, other = (np.array([_thumbnail(part) for part in parts]) for parts in cuts)
    # Any two lone strokes are alike, so a larger part wins a near tie.
    sizes = np.array([part.sum() for part in cuts[0]])[:, None] / (glyph > 0.5).sum()
    first, second = np.unravel_index(np.argmax((alike := own @ other.T) + 0.3 * sizes), alike.shape)
    return (cuts[0][first], cuts[1][second]) if alike[first, second] >= LEAST_LIKENESS else None


def lent(picture: Plane, donor: Plane, part: Mask, place: Mask) -> Plane | None:
    """The strokes of `picture` that are the `part` of its font's tile `donor`, moved to where `place` is."""
    bend = fit(donor, picture, np.ones_like(picture))
    own, rest = (bend(strokes.astype(np.float32)) > 0.5 for strokes in (part, (donor > 0.5) & ~part))
    to_own, to_rest = (cv2.distanceTransform((~marks).view(np.uint8), cv2.DIST_L2, 3) for marks in (own, rest))
    strokes = without_pits((picture > 0.5) & (to_own < to_rest) & (to_own < len(picture) / 10), len(picture) // 12)
    if not strokes.any():
        return None
    # It keeps the hand's own proportions, changed as the font changes its own.
    here, there = Box.around(part), Box.around(place)
    zoom = np.array([there.width / here.width, there.height / here.height])
    move = np.column_stack([np.diag(zoom), there.centre - zoom * here.centre])
    return np.asarray(cv2.warpAffine(picture * widened(strokes, 1), move, picture.shape), np.float32)


def _cuts(slot: Slot, tile: Plane) -> list[Mask]:
    """The candidates for that operand: the marks of the glyph up to each, from its side."""
    marks, stats = marks_of(tile > 0.5)
    axis = int(slot.operator == "⿱")
    middles = (stats[1:, axis] + stats[1:, axis + 2] / 2) * (1 - 2 * slot.operand)
    order = np.argsort(middles) + 1
    shares = np.cumsum(stats[order, cv2.CC_STAT_AREA]) / stats[1:, cv2.CC_STAT_AREA].sum()
    rank = np.append(len(order), np.argsort(order))[marks]
    return [rank <= n for n, share in enumerate(shares) if LEAST_PART < share < 1 - LEAST_PART]


def _thumbnail(part: Mask) -> Plane:
    small = blurred(resize(part[Box.around(part).slices], THUMBNAIL, THUMBNAIL), 0.8).ravel()
    return np.asarray((small - small.mean()) / (np.linalg.norm(small - small.mean()) + 1e-6), np.float32)
