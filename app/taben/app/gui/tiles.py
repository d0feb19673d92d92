"""The rubbing as the screen shows it: 8-bit tiles from a pyramid, made as they come into view."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from PySide6.QtGui import QImage

from taben.app.workbench.desk import Desk
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.large import shrunk, taken
from taben.engine.imaging.scan import colours

TILE = 512
CACHED_TILES = 96
DAMAGE_COLOUR = (255, 72, 72)


class Tiles:
    """Level n shows every 2**n pixels as one. Building the pyramid takes a while, and needs no particular thread."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._levels = [desk.scan.pixels]
        while max((level := self._levels[-1]).shape[:2]) > TILE and min(level.shape[:2]) > 1:
            self._levels.append(shrunk(level, 2))
        self._tile = lru_cache(CACHED_TILES)(self._draw)

    def visible(self, view: Box, zoom: float, *, original: bool) -> Iterator[tuple[Box, QImage]]:
        """The tiles that cover `view`, each with the box of the scan that it shows."""
        level = min(max(0, int(np.log2(1 / zoom))), len(self._levels) - 1)
        span, view = TILE << level, view & self._bounds(level)
        for y in range(view.y0 // span * span, view.y1, span):
            for x in range(view.x0 // span * span, view.x1, span):
                box = Box(x, y, x + span, y + span) & self._bounds(level)
                yield box, self._tile(box, level, original=original)

    def forget(self) -> None:
        self._tile.cache_clear()

    def _bounds(self, level: int) -> Box:
        return Box(*(n << level for n in Box.of(self._levels[level])))

    def _draw(self, box: Box, level: int, *, original: bool) -> QImage:
        stride = 1 << level
        pixels = taken(self._levels[level], Box(*(n >> level for n in box)))
        patches = [] if original else [patch for patch in self.desk.shown_patches if not (patch.box & box).empty]
        for patch in patches:
            # Shrink the patch together with what lies about it, on this level's grid, so that it has no seam.
            x0, y0, x1, y1 = (patch.box & box).within(box)
            cells = Box(x0 >> level, y0 >> level, -(-x1 >> level), -(-y1 >> level))
            region = Box(*(n << level for n in cells)).moved(box.x0, box.y0)
            native = taken(self.desk.scan.pixels, region)
            for other in patches:
                other.moved(-region.x0, -region.y0).paste(native)
            pixels[cells.slices] = shrunk(native, stride)
        rgb = shown_rgb(pixels)
        if not original and (marks := self.desk.unrestored(box, stride)).any():
            rgb[marks] = rgb[marks] // 2 + np.array(DAMAGE_COLOUR, np.uint8) // 2
        return shown_image(rgb)


def shown_rgb(pixels: Pixels) -> Pixels:
    shown = colours(pixels) >> 8 * (pixels.itemsize - 1)
    return np.array(np.broadcast_to(shown, (*shown.shape[:2], 3)), np.uint8, order="C")


def shown_image(rgb: Pixels) -> QImage:
    borrowed = QImage(rgb.data, rgb.shape[1], rgb.shape[0], rgb.strides[0], QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)
