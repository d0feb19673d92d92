"""Where one character differs between two rubbings, apart from their tone and the weight of their strokes."""

from math import ceil
from typing import NamedTuple

import cv2
import numpy as np

from taben.engine.evidence.impression import FINEST_SIDE, Impression
from taben.engine.evidence.registration import Placement
from taben.engine.evidence.warps import blurred, disc, grid, on_page
from taben.engine.imaging.geometry import Box, Mask, Plane, marks_of, without_pits

MARGIN = 0.25
LEEWAY, STEP, LARGEST_PIT = 2, 0.4, 14
"""Working pixels by which an edge may move, the difference of tone that counts, and the area that does not."""
LEAST_DIFFERENCE = 0.008
"""A share of the box."""


class Comparison(NamedTuple):
    """The planes cover `region` of the first rubbing at working size, with ground at 0 and strokes at 1."""

    region: Box
    first: Plane
    second: Plane
    shared: Mask
    """What lies on both pages."""
    excess: Plane
    """By how much either is lighter than anything close by on the other."""
    unlike: Mask
    """The marks that one has and the other lacks, of those that reach into the character's box."""
    share: float
    """Of the box that is unlike."""

    @property
    def differs(self) -> bool:
        return self.share >= LEAST_DIFFERENCE


def compare(first: Impression, second: Impression, placement: Placement) -> Comparison:
    box, zoom = placement.box, FINEST_SIDE / placement.warp.unit
    region = box.grown(round(MARGIN * placement.warp.unit)) & Box.of(first.pixels)
    there = placement.warp(here := grid(region, ceil(zoom * region.width), ceil(zoom * region.height)))
    shared, inside = on_page(there, second.pixels), ((here >= box[:2]) & (here <= box[2:])).all(-1)
    # Both are seen only as sharply as the coarser of them allows.
    blur = max(0.8, 0.6 * zoom, 0.6 * zoom * first.side / second.side)
    planes = [
        blurred(rubbing.tones(points), blur) / rubbing.contrast for rubbing, points in ((first, here), (second, there))
    ]
    planes = [plane - np.quantile(plane, 0.25) for plane in planes]
    if (both := (np.minimum(*planes) > 0.4) & inside).sum() > 2 * LARGEST_PIT:
        planes = [plane / np.clip(np.quantile(plane[both], 0.5), 0.6, 1.4) for plane in planes]
    own, other = (plane.clip(0, 1).astype(np.float32) for plane in planes)
    excess = np.maximum(own - cv2.dilate(other, disc(LEEWAY)), other - cv2.dilate(own, disc(LEEWAY)))
    found = without_pits((excess > STEP) & shared, LARGEST_PIT)
    marks, _ = marks_of(found)
    unlike = found & np.isin(marks, marks[inside])
    return Comparison(region, own, other, shared, np.asarray(excess, np.float32), unlike, float(unlike[inside].mean()))
