"""A rubbing with its restorations: unmarked to work on, or marked to show."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from taben.engine.imaging.composite import Patch
from taben.engine.imaging.decode import Scan, colours
from taben.engine.imaging.encode import write_mask, write_png
from taben.engine.imaging.geometry import Box, Mask, cut
from taben.engine.imaging.tone import grey

HATCHES_ACROSS = 22
"""Lines of hatching across a typical patch."""


def restored(scan: Scan, patches: Iterable[Patch]) -> tuple[Scan, Mask]:
    """A copy with the patches laid on in order, and the mask of what they cover."""
    pixels, changed = scan.pixels.copy(), np.zeros(scan.pixels.shape[:2], bool)
    for patch in patches:
        patch.paste(pixels)
        changed[patch.box.slices] |= patch.area
    return replace(scan, pixels=pixels), changed


def write_unmarked(path: Path, mask_path: Path, scan: Scan, patches: Sequence[Patch]) -> None:
    image, changed = restored(scan, patches)
    write_mask(mask_path, changed)
    write_png(path, image, generated=bool(patches), signed=True)


def write_marked(path: Path, scan: Scan, patches: Sequence[Patch]) -> None:
    """Supplied strokes are hatched and the removed damage is outlined in dots, both legible in greyscale."""
    image, changed = restored(scan, patches)
    pitch = max(3, round(np.median([patch.box.side for patch in patches] or [0]) / HATCHES_ACROSS))
    line, peak = max(1, pitch // 3), np.iinfo(scan.pixels.dtype).max
    for patch in patches:
        pixels = image.pixels[patch.box.slices]
        y, x = np.ogrid[patch.box.slices]
        inner = cv2.erode(cut(changed, patch.box.grown(line)).astype(np.uint8), np.ones((2 * line + 1,) * 2, np.uint8))
        rim = (
            patch.area
            & (inner[Box.of(patch.area).moved(line, line).slices] == 0)
            & ((x // pitch + y // pitch) % 2 == 0)
        )
        marks = rim | (patch.strokes & ((x + y) % pitch < line))
        tones = grey(patch.pixels)
        # Each mark takes the tone opposite to what lies under it, so it shows on any ink.
        colours(pixels)[marks] = np.where(tones[marks] > (tones.min() + tones.max()) / 2, 0, peak)[:, None]
    write_png(path, image, generated=bool(patches))
