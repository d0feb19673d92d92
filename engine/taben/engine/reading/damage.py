"""The page's damage mask, from what the recogniser sees in each character and the page network sees about it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from taben.engine.encoders.recogniser import Sight
from taben.engine.imaging.geometry import Box, Mask, Plane, marks_of, resize
from taben.engine.imaging.large import blank
from taben.engine.layout.survey import Survey

HURT, LEAST_DAMAGE = 0.5, 0.08
REACH = 0.3
"""Damage is followed this far from a character's box, as a share of its side."""
WORKING_SIDE = 128
THRESHOLD, RIM = 0.3, 3
"""The chance at which a pixel counts, and working pixels added all round."""
USUAL_SENSITIVITY = 0.5
"""It runs from 0 to 1, and moves `HURT`, `LEAST_DAMAGE` and `THRESHOLD` together."""


class Mark(NamedTuple):
    box: Box
    sight: Sight
    damaged: bool


def looks_hurt(sight: Sight, sensitivity: float = USUAL_SENSITIVITY) -> bool:
    """A pit, or a neighbour's spall that reaches the rim of the frame, does not make a character damaged."""
    rim = len(sight.damage) // 8
    share = float(np.mean(sight.damage[rim:-rim, rim:-rim] > _eased(THRESHOLD, sensitivity)))
    return sight.hurt > _eased(HURT, sensitivity) and share > _eased(LEAST_DAMAGE, sensitivity)


def damage_mask(marks: Sequence[Mark], survey: Survey, page: Box, sensitivity: float = USUAL_SENSITIVITY) -> Mask:
    """Only damage to characters is marked, and none inside the box of a sound one."""
    mask = blank(page.height, page.width)
    for mark in marks:
        if mark.damaged:
            region = mark.sight.frame | mark.box.grown(round(REACH * mark.box.side))
            shown = region & page
            damage = _damage_of(mark, region, survey, _eased(THRESHOLD, sensitivity))
            found = resize(damage, region.width, region.height) > 0.5
            mask[shown.slices] |= found[shown.within(region).slices]
    for mark in marks:
        if not mark.damaged:
            mask[mark.box.grown(-mark.box.side // 10).slices] = False
    return mask


def _eased(limit: float, sensitivity: float) -> float:
    """Its odds are moved, up to fivefold each way."""
    return limit / (1 + (1 - limit) * (math.pow(25, sensitivity - USUAL_SENSITIVITY) - 1))


def _damage_of(mark: Mark, region: Box, survey: Survey, threshold: float) -> Plane:
    """Over `region`, at working size."""
    chance = survey.damage_in(region, WORKING_SIDE, WORKING_SIDE)
    stretch = np.tile([WORKING_SIDE / region.width, WORKING_SIDE / region.height], 2)
    frame, box = (Box(*np.rint(stretch * b.within(region)).astype(int).tolist()) for b in (mark.sight.frame, mark.box))
    chance[frame.slices] = resize(mark.sight.damage, frame.width, frame.height)
    marks, _ = marks_of(chance > threshold)
    touching = np.isin(marks, marks[box.slices]) & (marks > 0)
    grown = cv2.dilate(touching.astype(np.float32), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM + 1,) * 2))
    return np.asarray(cv2.GaussianBlur(grown, (0, 0), 1), np.float32)
