"""A crop as a network should see it: on the common scale of tone, in a box that fits."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, frame_around, framed, resize, without_pits
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey, levels_about
from taben.engine.progress import advance
from taben.engine.restoring.values import Crop

SURVEY = 100
"""The box is surveyed at this size, so lengths below are hundredths of it."""
SLACK, LARGEST_PIT, LEAST_KEPT = 4, 12, 40


class Framing(NamedTuple):
    crop: Crop
    levels: Levels
    box: Box
    """In the crop's coordinates."""

    @classmethod
    def of(cls, crop: Crop, *, light_strokes: bool, tighten: bool = True) -> Framing:
        """People draw boxes loosely, so the box is drawn in to the surviving strokes and the damage."""
        levels = levels_about(crop.pixels, crop.damage, crop.box, light_strokes=light_strokes)
        if not tighten:
            return cls(crop, levels, crop.box)
        box = crop.box & Box.of(crop.damage)
        tones = resize(levels.normalise(grey(crop.pixels[box.slices])), SURVEY, SURVEY)
        marked = (tones > 0.3) | (resize(crop.damage[box.slices], SURVEY, SURVEY) > 0.3)
        held = Box.around(without_pits(marked, LARGEST_PIT))
        if held.side < LEAST_KEPT:
            return cls(crop, levels, crop.box)
        x0, y0, x1, y1 = held.grown(SLACK)
        across, down = box.width / SURVEY, box.height / SURVEY
        tight = Box(int(x0 * across), int(y0 * down), ceil(x1 * across), ceil(y1 * down)).moved(box.x0, box.y0)
        return cls(crop, levels, tight & box)

    @property
    def frame(self) -> Box:
        return frame_around(self.box)

    @property
    def frame_on_page(self) -> Box:
        return self.frame.moved(self.crop.region.x0, self.crop.region.y0)

    def tiles(self, size: int) -> tuple[Plane, Plane, Plane]:
        """What is sound, the traces under the damage, and the damage, (size, size) each.

        They are parted before they are resampled, so that no damage bleeds into what is sound.
        """
        near = self.frame & Box.of(self.crop.damage)
        tones, damage = self.levels.normalise(grey(self.crop.pixels[near.slices])), self.crop.damage[near.slices]
        box = self.box.within(near)
        if not damage.any():
            return framed(tones, box, size), np.zeros((size, size), np.float32), np.zeros((size, size), np.float32)
        return framed(tones * ~damage, box, size), framed(tones * damage, box, size), framed(damage, box, size)


def framings(
    pixels: Pixels, damage: Mask, boxes: Sequence[Box], *, light_strokes: bool, drawn: bool = False
) -> Iterator[Framing]:
    """One at a time, so that the crops are never all held. A `drawn` box is tightened if its damage is known."""
    for number, box in enumerate(boxes):
        advance("Reading", number / len(boxes))
        crop = Crop.about(pixels, damage, box)
        yield Framing.of(crop, light_strokes=light_strokes, tighten=drawn and bool(crop.damage.any()))
