"""One rubbing as collation sees it: its boxes, its inks, and its tones at any grid of points."""

from dataclasses import astuple
from math import ceil

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.evidence.warps import Points, grid, sampled
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.geometry import Pixels, Plane
from taben.engine.imaging.large import shrunk
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.scan import colours
from taben.engine.imaging.tone import VOTERS, grey

FINEST_SIDE = 64
"""Comparing characters takes no more pixels across one than this."""


class Impression:
    def __init__(self, witness: Witness) -> None:
        if not witness.characters:
            raise TabenError(f"{witness.name}: no characters were found; give their boxes as readings")
        self.witness, self.pixels = witness, witness.pixels
        self.boxes = [character.box for character in witness.characters.values()]
        self.side = float(np.median([box.side for box in self.boxes]))
        self.centres = np.array([box.centre for box in self.boxes])
        self._factor = min(max(1, int(self.side / FINEST_SIDE)), *self.pixels.shape[:2])
        self._small = shrunk(colours(self.pixels), self._factor)
        some = [grid(box, FINEST_SIDE, FINEST_SIDE) for box in self.boxes[:: ceil(len(self.boxes) / VOTERS)]]
        self.contrast = max(float(np.median([Levels.of(self.tones(points)).contrast for points in some])), 1e-3)
        """Between a usual character's strokes and its ground."""
        self.inks = np.median([self._inks(points) for points in some], 0)
        """(2, channels): the usual colours of the ground and of strokes."""

    def colours(self, points: Points) -> Plane:
        return sampled(self._small, points / self._factor)

    def tones(self, points: Points) -> Plane:
        """From 0 to 1, with the strokes lighter."""
        tones = grey(rounded(self.colours(points), self._small))
        return tones if self.witness.light_strokes else 1 - tones

    def _inks(self, points: Points) -> list[Plane]:
        tones, seen = self.tones(points), self.colours(points)
        middle = np.clip(np.mean(astuple(Levels.of(tones))), tones.min(), tones.max())
        return [seen[tones <= middle].mean(0), seen[tones >= middle].mean(0)]


def rounded(values: Plane, like: Pixels) -> Pixels:
    return np.rint(values).clip(0, np.iinfo(like.dtype).max).astype(like.dtype)
