"""Pictures of a collation: the two rubbings overlaid, the characters that differ, and what was filled."""

from collections.abc import Sequence

import numpy as np

from taben.engine.evidence.attesting import laid_over, reach
from taben.engine.evidence.collation import Better, Collation, Difference
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Pixels, Plane
from taben.engine.imaging.large import assemble, bands, taken
from taben.engine.imaging.scan import Scan
from taben.engine.imaging.tone import grey
from taben.engine.text.ids import UNREAD
from taben.projects.plates.finishing import Picture
from taben.projects.plates.restored import ATTESTED, dotted, restored
from taben.projects.plates.tables import Row, table

ONLY_FIRST, ONLY_SECOND = np.array([1, 0.65, 0]), np.array([0, 0.35, 1])
"""Orange and blue, which add up to white and differ in greyscale."""
DIMMED = 0.3
OVERLAID = "橙：僅底本為白　藍：僅校本為白 Orange: uninked only on the first rubbing. Blue: only on the second."
VERDICTS = {
    Better.FIRST: "底本較完 the first is better",
    Better.SECOND: "校本較完 the second is better",
    Better.EACH: "互有存佚 each has what the other lacks",
    Better.UNDECIDED: "未定 undecided",
}


def second_in_place(collation: Collation) -> Pixels:
    """The size of the first rubbing, so that a viewer can flip between the two."""
    page = Box.of(collation.first.pixels)
    return assemble((laid_over(collation, band) for band in bands(page, "Composing")), page.height)


def overlaid(collation: Collation, second: Pixels) -> Pixels:
    """`second` is from `second_in_place`. What was not registered is dimmed."""
    first, registered = collation.first, [reach(collation, placement) for placement in collation.placements]
    ground, stroke = grey(first.inks.astype(second.dtype)[None])[0]

    def band(rows: Box) -> Pixels:
        light = np.full((rows.height, rows.width), DIMMED, np.float32)
        for box in registered:
            light[(box & rows).within(rows).slices] = 1
        tones = ((grey(taken(pixels, rows)) - ground) / (stroke - ground or 1) for pixels in (first.pixels, second))
        return _two_colours(*(light * plane.clip(0, 1) for plane in tones))

    return assemble(map(band, bands(Box.of(second), "Composing")), len(second))


def differences(collation: Collation) -> Picture:
    """There must be some."""
    first, second = collation.first.witness, collation.second.witness

    def row(difference: Difference) -> Row:
        placement, comparison = difference.placement, difference.comparison
        there = placement.warp.box(comparison.region) & Box.of(second.pixels)
        pictures = [
            (taken(first.pixels, comparison.region), f"底本 {first.name}"),
            (taken(second.pixels, there), f"校本 {second.name}"),
            (_two_colours(comparison.first, comparison.second), "疊合 overlaid"),
        ]
        where = "底本無跡 no trace on the first"
        if placement.character is not None:
            where = "第 {0} 行第 {1} 字 (line {0}, place {1})".format(*first.places[placement.character])
        return pictures, f"{where}\n{collation.reading(placement) or UNREAD}\n{VERDICTS[difference.better]}"

    return table(
        collation.differences, row, f"校碑異同表 Characters that differ\n{OVERLAID}", columns=3, cell=240, words=520
    )


def marked_as_attested(scan: Scan, patches: Sequence[Patch]) -> Picture:
    return Picture(restored(scan, dotted(patches)), False, remark=ATTESTED if patches else "")


def _two_colours(first: Plane, second: Plane) -> Pixels:
    mixed = first.clip(0, 1)[..., None] * ONLY_FIRST + second.clip(0, 1)[..., None] * ONLY_SECOND
    return np.asarray(255 * mixed, np.uint8)
