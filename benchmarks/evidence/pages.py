"""Labelled pages. BENCH/steles has, for each, `intact/NAME.*`, `damaged/NAME.png`, `masks/NAME.png` and
`truth/NAME.json`: a readings file that names its `work` and says which characters are `hidden` under the mask.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box, Mask, Pixels
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.tone import grey
from taben.engine.restoring.values import Character
from taben.engine.text.readings import read_readings


class Labelled(NamedTuple):
    name: str
    work: str
    intact: Pixels
    damaged: Pixels
    mask: Mask
    lines: list[list[Character]]
    hidden: list[int]

    @property
    def characters(self) -> list[Character]:
        return [character for line in self.lines for character in line]

    def stroke_iou(self, restored: Pixels, box: Box) -> float:
        """Inside the mask, with both cut at the intact character's Otsu level."""
        true, drawn = (np.rint(255 * grey(pixels[box.slices])).astype(np.uint8) for pixels in (self.intact, restored))
        level, hole = cv2.threshold(true, 0, 255, cv2.THRESH_OTSU)[0], self.mask[box.slices]
        both, either = (int(np.sum((pick(true, drawn) > level) & hole)) for pick in (np.minimum, np.maximum))
        return both / max(either, 1)


def labelled_pages(bench: Path) -> Iterator[Labelled]:
    root = bench / "steles"
    for path in sorted((root / "truth").glob("*.json")):
        intact, damaged = (
            ScanFile.read(next((root / k).glob(f"{path.stem}.*"))).decode() for k in ("intact", "damaged")
        )
        truth, mask = (
            read_readings(path, Box.of(intact.pixels)),
            read_mask(root / "masks" / f"{path.stem}.png", damaged),
        )
        entries = (entry for line in truth.document["lines"] for entry in line)
        hidden = [key for key, entry in enumerate(entries) if entry["hidden"]]
        yield Labelled(path.stem, truth.document["work"], intact.pixels, damaged.pixels, mask, truth.lines, hidden)
