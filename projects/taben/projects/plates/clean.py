"""The clean plate: every character redrawn, white on black, with nothing of the stone's surface."""

import numpy as np
from numpy.typing import NDArray

from taben.engine.imaging.geometry import Box, resize
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Restorer


def clean_plate(page: Page, restorer: Restorer, seed: int) -> NDArray[np.uint8]:
    """(height, width) of 0 and 255. A damaged character with no likely reading keeps only its surviving strokes."""
    plate = np.zeros(page.damage.shape, np.uint8)
    for key, character in page.characters.items():
        frame, strokes = restorer.redraw(request := page.portrait(key, seed))
        shown = character.box.grown(character.box.side // 25) & frame & Box.of(plate)
        drawn = resize(strokes, frame.width, frame.height)[shown.within(frame).slices] > 0.5
        plate[shown.slices][drawn if request.reading else drawn & ~page.damage[shown.slices]] = 255
    return plate
