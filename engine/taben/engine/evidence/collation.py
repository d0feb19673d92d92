"""Collating two rubbings of one stone (校碑): which characters differ, and which rubbing has each the better."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from taben.engine.evidence.comparing import Comparison, compare
from taben.engine.evidence.eyes import Eyes
from taben.engine.evidence.impression import Impression
from taben.engine.evidence.registration import Placement, register
from taben.engine.evidence.warps import Points, grid
from taben.engine.imaging.geometry import Box, Mask, Plane, marks_of
from taben.engine.progress import advance
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Crop

PLAINLY = 0.35
"""By how much damage must be likelier on one rubbing than on the other."""


class Better(StrEnum):
    FIRST = "first"
    SECOND = "second"
    EACH = "each"
    """Each has something that the other has lost."""
    UNDECIDED = "undecided"


class Difference(NamedTuple):
    placement: Placement
    comparison: Comparison
    better: Better
    lost: Mask
    """Over the comparison's region: where the first rubbing is the damaged one."""


@dataclass(frozen=True)
class Collation:
    first: Impression
    second: Impression
    placements: list[Placement]
    """Every character that both cover."""
    differences: list[Difference]

    def reading(self, placement: Placement) -> str | None:
        """The user's, or else the likelier of the two rubbings' guesses, if it is likely at all."""
        there = placement.warp.box(placement.box)
        own = [] if placement.character is None else [self.first.witness.characters[placement.character]]
        twin = self.second.witness.characters[int(np.square(self.second.centres - there.centre).sum(1).argmin())]
        both = own + [twin] * ((twin.box & there).area > there.area / 2)
        surest = sorted(both, key=lambda c: -(2 if c.reading else c.guess.ranked[0][1] if c.guess else 0))
        return surest[0].taken_for() if surest else None


def collate(first: Impression, second: Impression, eyes: Eyes) -> Collation:
    """Raises `DifferentStonesError`."""
    placements = register(first, second)

    def differences() -> Iterator[Difference]:
        for done, placement in enumerate(placements):
            advance("Comparing", done / len(placements))
            if (comparison := compare(first, second, placement)).differs:
                here = grid(comparison.region, *comparison.unlike.shape[::-1])
                own = _chances(first, placement.box, here, eyes)
                other = _chances(second, placement.warp.box(placement.box), placement.warp(here), eyes)
                yield Difference(placement, comparison, *_judged(comparison.unlike, own - other))

    return Collation(first, second, placements, list(differences()))


def _chances(rubbing: Impression, box: Box, points: Points, eyes: Eyes) -> Plane:
    """Of damage at `points`. Beyond the character's frame, they are those at its rim."""
    blank, light = np.broadcast_to(False, rubbing.pixels.shape[:2]), rubbing.witness.light_strokes
    (seen,) = eyes.see(
        [Framing.of(Crop.about(rubbing.pixels, blank, box & Box.of(blank)), light_strokes=light, tighten=False)]
    )
    frame, chances = seen.frame, seen.damage
    cells = ((points - frame[:2]) / (frame.width, frame.height) * len(chances)).astype(int).clip(0, len(chances) - 1)
    return np.asarray(chances[cells[..., 1], cells[..., 0]], np.float32)


def _judged(unlike: Mask, against_first: Plane) -> tuple[Better, Mask]:
    """Mark by mark, for a spall on one rubbing and a stroke lost from the other look alike to a comparison."""
    marks, _ = marks_of(unlike)
    leaning = (np.bincount(marks.ravel(), against_first.ravel()) / np.bincount(marks.ravel()).clip(1))[marks] * unlike
    lost, kept = leaning > PLAINLY, leaning < -PLAINLY
    verdicts = (Better.UNDECIDED, Better.FIRST), (Better.SECOND, Better.EACH)
    second, first = (int(part.sum() > 0.2 * unlike.sum()) for part in (lost, kept))
    # Among dense strokes a spall is nowhere far from a stroke, so only the recogniser sees how far it goes.
    spalls, _ = marks_of(lost | (against_first > PLAINLY))
    return verdicts[second][first], np.isin(spalls, spalls[lost & bool(second)]) & (lost | ~unlike)
