"""How the rubbing is shown, which never changes what is kept or exported, and the drawing of a part of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import cv2
import numpy as np
from PySide6.QtGui import QColor, QImage

from taben.app.gui.theme import DAMAGE, SUPPLIED
from taben.app.gui.widgets import shown_image
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Mask, Pixels
from taben.engine.imaging.large import shrunk, taken
from taben.engine.imaging.scan import colours
from taben.engine.progress import advance
from taben.projects.plates.restored import patched

NO_SOURCE, STRIP = 96, 16
KEPT_FROM = 3
"""From this level up a tile has many patches, and each is small enough to keep."""


@dataclass(frozen=True)
class Look:
    black: float = 0.0
    white: float = 1.0
    gamma: float = 1.0
    inverted: bool = False
    source: bool = True
    mask: bool = True
    boxes: bool = True
    restoration: bool = True
    supplied: bool = False

    def rgb(self, pixels: Pixels) -> Pixels:
        """8-bit. The levels are applied at the scan's own depth."""
        table = _table(np.iinfo(pixels.dtype).max, self.black, self.white, self.gamma, self.inverted)
        tones = table.take(colours(pixels))
        return cv2.cvtColor(tones, cv2.COLOR_GRAY2RGB) if tones.shape[2] == 1 else tones


@dataclass(frozen=True)
class Scene:
    """Level n shows every 2**n pixels as one."""

    levels: Sequence[Pixels]
    damage: Mask
    patches: Sequence[Patch]
    look: Look
    _shrunk: dict[tuple[int, ...], tuple[list[Patch], Pixels]] = field(default_factory=dict)
    """By level and the patches' ids. It holds those patches, so that no other can take an id."""

    def draw(self, box: Box, level: int) -> tuple[QImage, QImage]:
        """The original, and the same with the layers. `box` is on the scan, and on the level's grid."""
        look, stride = self.look, 1 << level
        pixels = taken(self.levels[level], Box(*(n >> level for n in box)))
        original = shown_image(rgb := look.rgb(pixels))
        patches = [patch for patch in self.patches if not (patch.box & box).empty]
        sparse = self.damage[box.slices][::stride, ::stride]
        marks = np.vstack([*_strips(sparse)]) if look.mask else None
        if look.source and not patches and (marks is None or not marks.any()):
            return original, original
        covered, strokes = _sampled(patches, box, stride)
        if look.restoration and patches:
            self._lay(patches, pixels, box, level)
            rgb = look.rgb(pixels)
        if not look.source:
            rgb[~(covered & look.restoration)] = NO_SOURCE
        if marks is not None:
            tint(rgb, marks & ~(covered & look.restoration), DAMAGE, 0.4)
        if look.supplied:
            tint(rgb, strokes, SUPPLIED, 0.6)
        return original, shown_image(rgb)

    def inherit(self, before: Scene) -> None:
        """What was shrunk for the same patches holds still."""
        present = set(map(id, self.patches))
        self._shrunk.update({key: kept for key, kept in before._shrunk.copy().items() if present.issuperset(key[1:])})

    def _lay(self, patches: Sequence[Patch], pixels: Pixels, box: Box, level: int) -> None:
        """Each patch is shrunk together with what lies about it, on the level's grid, so that it has no seam."""
        corners, tile = np.array([patch.box for patch in self.patches]), Box(*(n >> level for n in box))
        for patch in patches:
            x0, y0, x1, y1 = patch.box if level >= KEPT_FROM else patch.box & box
            cells = Box(x0 >> level, y0 >> level, -(-x1 >> level), -(-y1 >> level)) & Box.of(self.levels[level])
            region = Box(*(n << level for n in cells))
            touching = np.flatnonzero((corners[:, :2] < region[2:]).all(1) & (corners[:, 2:] > region[:2]).all(1))
            near = [self.patches[int(number)] for number in touching]
            if not (kept := self._shrunk.get(key := (level, id(patch), *map(id, near)))):
                kept = near, shrunk(patched(self.levels[0], near, region), 1 << level)
                if level >= KEPT_FROM:
                    self._shrunk[key] = kept
            pixels[(cells & tile).within(tile).slices] = kept[1][(cells & tile).within(cells).slices]


def tint(rgb: Pixels, where: Mask, colour: QColor, share: float) -> None:
    blend = np.hstack([np.eye(3) * (1 - share), share * np.array([[colour.red()], [colour.green()], [colour.blue()]])])
    cv2.copyTo(cv2.transform(rgb, blend), where.view(np.uint8), rgb)


def _strips(mask: Mask) -> Iterator[Mask]:
    """Far out, each row is a long way from the last, so drawing may be paused between every few."""
    for y in range(0, len(mask), STRIP):
        advance("Drawing", y / len(mask))
        yield taken(strip := mask[y : y + STRIP], Box.of(strip))


def _sampled(patches: Sequence[Patch], box: Box, stride: int) -> tuple[Mask, Mask]:
    """What the patches cover, and their strokes, at every `stride`th pixel of `box`."""
    covered, strokes = np.zeros((2, -(-box.height // stride), -(-box.width // stride)), bool)
    for patch in patches:
        cells = Box(*(-(-n // stride) for n in (patch.box & box).within(box)))
        x0, y0, x1, y1 = Box(*(n * stride for n in cells)).moved(box.x0, box.y0).within(patch.box)
        area = patch.area[y0:y1:stride, x0:x1:stride]
        covered[cells.slices] |= area
        np.copyto(strokes[cells.slices], patch.strokes[y0:y1:stride, x0:x1:stride], where=area)
        patch.release()
    return covered, strokes


@lru_cache(4)
def _table(peak: int, black: float, white: float, gamma: float, inverted: bool) -> Pixels:
    tones = ((np.arange(peak + 1) / peak - black) / max(white - black, 1 / peak)).clip(0, 1) ** (1 / gamma)
    return np.asarray(np.rint(255 * (1 - tones if inverted else tones)), np.uint8)
