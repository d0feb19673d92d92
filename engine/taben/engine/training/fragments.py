"""Turn rubbings of bones and hand copies of signs into Orpaint's pack. None of it needs a label."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from taben.engine.errors import TabenError
from taben.engine.imaging.decode import ScanFile, images_in
from taben.engine.imaging.geometry import Box, Plane, cut, resize, without_pits
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.strokes import KEEN_WIDTH, Strokes, lines
from taben.engine.imaging.tone import grey
from taben.engine.training.pack import SCRAP, SCRAP_CORE, SCRAP_STEPS, SIGN, SIGN_STEPS, BonePack
from taben.engine.training.prepare import Sources
from taben.engine.training.sources import Tile, labelled_images

HELD_OUT_EVERY = 12
"""One rubbing in so many is kept for validation."""
LEAST_WRITTEN, PLAIN_KEPT = 3, 0.25
"""Of the scraps that hold less writing than this, only this share is kept."""


class Scrap(NamedTuple):
    tile: Tile
    written: float
    bare: float


def prepare_bones(sources: Sources) -> BonePack:
    found = [
        (*scrap, stele, number % HELD_OUT_EVERY == HELD_OUT_EVERY - 1)
        for stele, folders in enumerate((sources.bones, sources.pages))
        for number, path in enumerate(path for folder in folders for path in images_in(folder))
        for scrap in _scraps(path)
    ]
    if not found:
        raise TabenError("orpaint needs rubbings to learn from; give a folder of them with --bones")
    signs = [sign for path in sources.glyphs for _, _, image in labelled_images(path) for sign in _signs(image)]
    scraps, written, bare, stele, held_out = map(np.array, zip(*found, strict=True))
    tiles = np.array(signs, np.uint8).reshape(-1, SIGN, SIGN)
    return BonePack(np.array(sources.listed()), tiles, scraps, written, bare, stele > 0, held_out)


def _scraps(path: Path) -> Iterator[Scrap]:
    """A model that learns from cracked bone draws cracks, so each scrap is weighed by its long, clean lines."""
    pixels = ScanFile.read(path).decode().pixels
    tones, whole = grey(pixels), Levels.of(grey(pixels))
    inked = np.argwhere(tones <= (whole.ground + whole.stroke) / 2)
    strokes = Strokes.about(pixels, np.zeros(tones.shape, bool), inked[:: max(1, len(inked) // 999), ::-1].tolist())
    tones = strokes.shown(resize(tones, *(max(1, round(n * KEEN_WIDTH / strokes.width)) for n in tones.shape[::-1])))
    found = lines(tones, np.ones(tones.shape, bool))
    long = without_pits(found > 0.12, 14)
    clean = tones * cv2.dilate(long.astype(np.uint8), np.ones((3, 3), np.uint8))
    padded, random = np.pad(tones, SCRAP, "symmetric"), np.random.default_rng(0)
    for y, x in np.ndindex(*(-(-n // SCRAP_CORE) for n in tones.shape)):
        core = Box(0, 0, SCRAP_CORE, SCRAP_CORE).moved(x * SCRAP_CORE, y * SCRAP_CORE)
        light, scrap = tones[core.slices], core.grown((SCRAP - SCRAP_CORE) // 2)
        written = float((found * long)[core.slices].sum() * (clean[core.slices].sum() / (light.sum() + 1)) ** 1.5)
        tile, near = cut(padded, scrap.moved(SCRAP, SCRAP)), (core.grown(12) & Box.of(tones)).slices
        on_bone = max(light.mean(), tile.mean()) < 0.7  # A catalogue's numbers are not.
        if on_bone and (written > LEAST_WRITTEN or random.random() < PLAIN_KEPT):
            bare = np.exp(-long[near].mean() * 80 - tones[near].mean() * 8)
            yield Scrap(np.rint(tile * SCRAP_STEPS).astype(np.uint8), min(written, 60), float(bare))


def _signs(image: Plane) -> Iterator[Tile]:
    """The sign, unless it is a blot or a tangle. One that is finely drawn has more in it, and is made larger."""
    tones = Levels.of(image).normalise(image).clip(0, 1)
    if (box := Box.around(tones > 0.5)).empty:
        return
    width = 2 * tones.sum() / np.hypot(*np.gradient(np.pad(tones, 2))).sum() / box.side
    if 1 / 32 < width < 1 / 5:
        zoom = min(8.5 / width**0.5, SIGN - 2) / box.side
        small = resize(tones[box.slices], *(max(1, round(zoom * n)) for n in (box.width, box.height)))
        middle = Box(0, 0, SIGN, SIGN).moved((small.shape[1] - SIGN) // 2, (len(small) - SIGN) // 2)
        yield np.rint(cut(small, middle).clip(0, 1) * SIGN_STEPS).astype(np.uint8)
