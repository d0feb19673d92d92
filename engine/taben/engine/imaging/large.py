"""Images larger than memory should hold: they lie in a scratch file, and are worked through band by band."""

import ctypes
import mmap
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from math import ceil, prod
from tempfile import TemporaryFile
from typing import Any, BinaryIO, override
from weakref import WeakValueDictionary

import cv2
import numpy as np
from platformdirs import user_cache_path

from taben.engine.files import naming
from taben.engine.imaging.geometry import Box, Mask, Pixels
from taben.engine.progress import advance

LARGEST_IN_MEMORY, LARGEST_KEPT = 64 << 20, 128 << 10
"""Bytes."""
BAND = 4_000_000
"""Pixels."""
TILE = 2048
LIBC = None if sys.platform == "win32" else ctypes.CDLL(None)
GLIBC = LIBC if platform.libc_ver()[0] == "glibc" else None


class _Scratch(mmap.mmap):
    """A file's pages, which can be handed back and read again."""


class _Paged(np.ndarray):
    """Each part that is asked for hands back the pages of the parts before it. The parts are plain arrays."""

    @override
    def __getitem__(self, key: Any, /) -> Any:
        release(self)
        return self.view(np.ndarray)[key]

    @override
    def __setitem__(self, key: Any, value: Any, /) -> None:
        release(self)
        self.view(np.ndarray)[key] = value

    @override
    def __array_wrap__(self, result: Any, context: Any = None, scalar: bool = False, /) -> Any:
        return result[()] if scalar else result


_scratches: WeakValueDictionary[int, _Scratch] = WeakValueDictionary()


def blank(height: int, width: int) -> Mask:
    """A mask with no marks."""
    if height * width <= LARGEST_IN_MEMORY:
        # This takes memory only about its marks. NumPy's own would ask for huge pages, each of which spans many rows.
        return np.ndarray((height, width), bool, mmap.mmap(-1, height * width, access=mmap.ACCESS_COPY))
    # The zeros are written out, since a full disk would otherwise end the process at the stroke of a brush.
    zeros = (np.zeros(band.area, bool) for band in bands(Box(0, 0, width, height), "Opening"))
    return _Paged((height, width), bool, _scratch(zeros, mmap.ACCESS_WRITE))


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
        release_all()
        yield from (Box(x, y, x + TILE, y + TILE) & whole for x in range(whole.x0, whole.x1, TILE))


def assemble(parts: Iterable[Pixels], height: int) -> Pixels:
    """One image from its bands. A large one is read-only."""
    rest = iter(parts)
    first = next(rest)
    shape = height, *first.shape[1:]
    if prod(shape) * first.itemsize <= LARGEST_IN_MEMORY:
        return np.concatenate([first, *rest])
    _set_heap(spare=8 << 20, largest=1 << 20)
    return np.ndarray(shape, first.dtype, _scratch(chain([first], rest)))


def be_lavish() -> None:
    """glibc keeps a network's buffers from one call to the next, until a large image is opened."""
    _set_heap(spare=256 << 20, largest=32 << 20)


def _set_heap(*, spare: int, largest: int) -> None:
    """The bytes that glibc may keep unused for each thread, and the largest block that it keeps."""
    if GLIBC:
        trim_threshold, mmap_threshold = -1, -3
        GLIBC.mallopt(trim_threshold, spare)
        GLIBC.mallopt(mmap_threshold, largest)


def stowed(array: Pixels) -> Pixels:
    """For one of many arrays that are kept and seldom read. A large one is read-only."""
    return array if array.nbytes <= LARGEST_KEPT else np.ndarray(array.shape, array.dtype, _scratch([array]))


@contextmanager
def scratch_file() -> Iterator[BinaryIO]:
    """In the user's cache, since the system's temporary folder is often in memory."""
    with naming(folder := user_cache_path("Taben", appauthor=False)):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder) as file:
            yield file


def _scratch(parts: Iterable[Pixels], access: int = mmap.ACCESS_READ) -> _Scratch:
    with scratch_file() as file:
        for part in parts:
            file.write(np.ascontiguousarray(part).data)
        file.flush()
        scratch = _Scratch(file.fileno(), 0, access=access, trackfd=False)
    _scratches[id(scratch)] = scratch
    return scratch


def taken(pixels: Pixels, box: Box) -> Pixels:
    """A copy of `box`, which leaves none of a large image in memory."""
    source = pixels[box.slices]
    part, rows = np.empty(source.shape, source.dtype), max(1, BAND // max(1, source.strides[0]))
    for y in range(0, len(source), rows):  # The system maps whole rows, however narrow the box.
        part[y : y + rows] = source[y : y + rows]
        release(pixels)
    return part


def release(*arrays: Pixels) -> None:
    for array in arrays:
        base: object = array
        while isinstance(base, np.ndarray):
            base = base.base
        if isinstance(base, _Scratch):
            _hand_back(base)


def release_all(*, heap: bool = False) -> None:
    """And, while there is a large image, the gaps that it has left in the `heap`. That holds up every thread."""
    scratches = list(filter(None, (reference() for reference in _scratches.valuerefs())))
    for scratch in scratches:
        _hand_back(scratch)
    if heap and GLIBC and any(len(scratch) > LARGEST_IN_MEMORY for scratch in scratches):
        GLIBC.malloc_trim(0)


def _hand_back(scratch: _Scratch) -> None:
    """Not by `mmap.madvise`, which keeps every other thread waiting. Windows trims a process by itself."""
    if LIBC:
        LIBC.madvise(np.frombuffer(scratch, np.uint8).ctypes, ctypes.c_size_t(len(scratch)), mmap.MADV_DONTNEED)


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
