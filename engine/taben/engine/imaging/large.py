"""Images larger than memory should hold: they lie in a scratch file, and are worked through band by band."""

import mmap
from collections.abc import Iterable, Iterator
from itertools import chain
from math import ceil, prod
from tempfile import TemporaryFile

import cv2
import numpy as np
from platformdirs import user_cache_path

from taben.engine.files import naming
from taben.engine.imaging.geometry import Box, Mask, Pixels
from taben.engine.progress import advance

LARGEST_IN_MEMORY = 64 << 20
"""Bytes."""
BAND = 8_000_000
"""Pixels."""
TILE = 2048


class _Scratch(mmap.mmap):
    """A file's pages, which can be handed back and read again."""


def blank(height: int, width: int) -> Mask:
    """It takes memory only about its marks. NumPy's own would ask for huge pages, each of which spans many rows."""
    return np.ndarray((height, width), bool, mmap.mmap(-1, height * width, access=mmap.ACCESS_COPY))


def bands(whole: Box, doing: str) -> Iterator[Box]:
    """From the top, each as wide as `whole`."""
    rows = ceil(BAND / whole.width)
    for y in range(whole.y0, whole.y1, rows):
        advance(doing, (y - whole.y0) / whole.height)
        yield Box(whole.x0, y, whole.x1, y + rows) & whole


def tiles(whole: Box, doing: str) -> Iterator[Box]:
    """Row by row."""
    for y in range(whole.y0, whole.y1, TILE):
        advance(doing, (y - whole.y0) / whole.height)
        yield from (Box(x, y, x + TILE, y + TILE) & whole for x in range(whole.x0, whole.x1, TILE))


def assemble(parts: Iterable[Pixels], height: int) -> Pixels:
    """One image from its bands. A large one is read-only."""
    rest = iter(parts)
    first = next(rest)
    shape = height, *first.shape[1:]
    if prod(shape) * first.itemsize <= LARGEST_IN_MEMORY:
        return np.concatenate([first, *rest])
    # The system's temporary folder is often in memory.
    with naming(folder := user_cache_path("Taben", appauthor=False)):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as file:
            for part in chain([first], rest):
                file.write(np.ascontiguousarray(part).data)
            file.flush()
            return np.ndarray(shape, first.dtype, _Scratch(file.fileno(), 0, access=mmap.ACCESS_READ))


def taken(pixels: Pixels, box: Box) -> Pixels:
    """A copy of `box`, which leaves none of a large image in memory."""
    part = pixels[box.slices].copy()
    release(pixels)
    return part


def release(pixels: Pixels) -> None:
    base: object = pixels
    while isinstance(base, np.ndarray):
        base = base.base
    if isinstance(base, _Scratch) and hasattr(mmap, "MADV_DONTNEED"):  # Windows trims a process by itself.
        base.madvise(mmap.MADV_DONTNEED)


def shrunk(pixels: Pixels, factor: int) -> Pixels:
    """Each `factor` by `factor` pixels averaged into one. Those left over at the right and the bottom are dropped."""
    factor = min(factor, *pixels.shape[:2])
    height, width = (length // factor for length in pixels.shape[:2])
    if factor == 1:
        return pixels

    def band(rows: Box) -> Pixels:
        part = taken(pixels, Box(0, rows.y0 * factor, width * factor, rows.y1 * factor))
        return cv2.resize(part, (width, rows.height), interpolation=cv2.INTER_AREA).reshape(rows.height, width, -1)

    return assemble(map(band, bands(Box(0, 0, width * factor**2, height), "Reducing")), height)


def pyramid(pixels: Pixels, smallest: int = 512) -> tuple[Pixels, ...]:
    """The image, and then each half the size of the last."""
    levels = [pixels]
    while max((level := levels[-1]).shape[:2]) > smallest and min(level.shape[:2]) > 1:
        levels.append(shrunk(level, 2))
    return tuple(levels)
