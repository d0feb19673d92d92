"""Carrying pixels from another rubbing of the stone, in this one's ink and paper. No model draws anything."""

from typing import Any

import numpy as np

from taben.engine.evidence.collation import Collation, Difference
from taben.engine.evidence.comparing import Comparison, compare
from taben.engine.evidence.impression import Impression, rounded
from taben.engine.evidence.registration import Placement
from taben.engine.evidence.warps import Points, blurred, grid, on_page, sampled, widened
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, marks_of, resize
from taben.engine.imaging.large import taken
from taben.engine.imaging.scan import colours
from taben.engine.restoring.values import Candidate

BRIDGED, RIM, FRINGE = 7, 3, 0.2
"""Working pixels: half the widest stroke that a spall may hide, and what is added all round. The difference of tone
down to which a mark is followed."""
REACH = 1 / 6
"""Further from a character's box than this share of its side, the other rubbing may be cut off."""
USUAL_INK = 30
"""The page's usual inks count for as much as so many working pixels about the character."""


def attested(collation: Collation, source: dict[str, Any], damage: Mask | None = None) -> list[Candidate]:
    """One for each character of which the second rubbing has more, or, given the user's `damage`, which that covers.

    `source` names the second rubbing in the provenance.
    """
    if damage is None:
        patches = ((d.placement, _lost(collation, d)) for d in collation.differences if d.lost.any())
    else:
        masked = (placement for placement in collation.placements if damage[placement.box.slices].any())
        patches = ((p, _carried(collation, p, reach(collation, p)).under(damage)) for p in masked)
    return [
        Candidate(patch, p.character, {"evidence": "attested", "box": list(p.box)} | _from(source, p))
        for p, patch in patches
        if patch.area.any()
    ]


def laid_over(collation: Collation, view: Box) -> Pixels:
    """`view` of the first rubbing, with every character that the second has in place of its own: to blink them."""
    pixels = taken(collation.first.pixels, view)
    for placement in collation.placements:
        if not (part := reach(collation, placement) & view).empty:
            _carried(collation, placement, part).moved(-view.x0, -view.y0).paste(pixels)
    return pixels


def _from(source: dict[str, Any], placement: Placement) -> dict[str, Any]:
    return {"source": source | {"box": list(placement.warp.box(placement.box))}}


def reach(collation: Collation, placement: Placement) -> Box:
    """The part of the first rubbing that the second can stand in for."""
    return placement.box.grown(round(REACH * placement.warp.unit)) & Box.of(collation.first.pixels)


def _lost(collation: Collation, difference: Difference) -> Patch:
    """The marks in which the first rubbing is the worse, out to their rims, and the strokes that they enclose."""
    comparison, region = difference.comparison, difference.comparison.region
    faint, _ = marks_of(comparison.excess > FRINGE)
    near = widened(difference.lost, BRIDGED)
    marks = difference.lost | (np.isin(faint, faint[near]) & (faint > 0))
    area = ~widened(~widened(marks, BRIDGED), BRIDGED - RIM) & (difference.lost | ~comparison.unlike)
    patch = _carried(collation, difference.placement, reach(collation, difference.placement))
    kept = (resize(blurred(area, 1), region.width, region.height) > 0.5)[patch.box.within(region).slices]
    return Patch(patch.box, patch.pixels, patch.area & kept, patch.strokes & kept)


def _carried(collation: Collation, placement: Placement, box: Box) -> Patch:
    """The second rubbing over `box` of the first, at the first's resolution."""
    first, second, comparison = collation.first, collation.second, compare(collation.first, collation.second, placement)
    here = grid(comparison.region, *comparison.shared.shape[::-1])
    (ground, stroke), (its_ground, its_stroke) = (
        _inks(first, here, comparison),
        _inks(second, placement.warp(here), comparison),
    )
    there, along = placement.warp(grid(box, box.width, box.height)), its_stroke - its_ground
    tones = (sampled(colours(second.pixels), there) - its_ground) @ along / max(float(along @ along), 1e-6)
    pixels, area = taken(first.pixels, box), on_page(there, second.pixels)
    colours(pixels)[area] = rounded(ground + tones[area][:, None] * (stroke - ground), pixels)
    return Patch(box, pixels, area, area & (tones > 0.5))


def _inks(rubbing: Impression, points: Points, comparison: Comparison) -> list[Plane]:
    """The colours of ground and stroke, where the two rubbings agree on them."""
    alike = comparison.shared & ~widened(comparison.unlike, BRIDGED)
    mean, seen = (comparison.first + comparison.second) / 2, rubbing.colours(points)
    parts = (alike & (np.abs(comparison.first - comparison.second) < 0.5) & part for part in (mean < 0.3, mean > 0.6))
    return [
        (seen[part].sum(0) + USUAL_INK * usual) / (part.sum() + USUAL_INK)
        for part, usual in zip(parts, rubbing.inks, strict=True)
    ]
