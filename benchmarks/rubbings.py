"""Synthetic rubbings of set sizes, for timing. Exactly one character in five is damaged."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.pairs import Lines, set_in_columns, write_pair
from taben import resources
from taben.engine.imaging.geometry import Box
from taben.engine.text.fonts import Font, bundled_font_paths
from taben.engine.text.readings import read_readings

SIZES = {"glyph": (1, 1), "page": (5, 8), "slab": (20, 25), "ten-slabs": (50, 100)}
"""Columns and rows."""
PITCH, EM, MARGIN, ONE_IN = 96, 78, 24, 5


@cache
def _text() -> str:
    """The sample's, over and over. So characters have sound instances as further guides, which is the slow case."""
    readings = read_readings(resources.SAMPLE_READINGS / "sample.json", Box(0, 0, 9999, 9999))
    return "".join(character.reading or "" for character in readings.characters.values())


def carve(folder: Path, name: str, size: str, seed: int = 0) -> Lines:
    """Writes a pair, with its mask and readings. The first character is always damaged."""
    (across, down), dice = SIZES[size], np.random.default_rng(seed)
    text = _text() * (across * down // len(_text()) + 1)
    columns = [text[at : at + down] for at in range(0, across * down, down)]
    page, lines = set_in_columns(Font(bundled_font_paths()[0]), columns, PITCH, EM)
    strokes = cv2.dilate(np.pad(page[..., 0], MARGIN), np.ones((3, 3), np.uint8)) / np.float32(255)
    lines = [[(char, box.moved(MARGIN, MARGIN).grown(1)) for char, box in line] for line in lines]

    boxes, mask = [box for line in lines for _, box in line], np.zeros(strokes.shape, np.uint8)
    for number in (0, *dice.permutation(np.arange(1, len(boxes)))[: max(0, len(boxes) // ONE_IN - 1)]):
        middle = np.rint(boxes[number].centre + dice.uniform(-0.2, 0.2, 2) * EM).astype(int).tolist()
        radii = np.rint(dice.uniform(0.22, 0.36, 2) * EM).astype(int).tolist()
        cv2.ellipse(mask, middle, radii, dice.uniform(0, 180), 0, 360, (1,), cv2.FILLED)
    grain = cv2.GaussianBlur(0.12 * dice.standard_normal(strokes.shape, np.float32), (0, 0), 1)
    intact, damaged = (
        (35 + 170 * (tones + grain)).clip(0, 255).astype(np.uint8)[..., None]
        for tones in (strokes, np.where(mask, 1 + 2 * grain, strokes))
    )
    write_pair(folder, name, intact, damaged, mask > 0, lines)
    return lines
