"""Masks as steps hold them: compressed bits, row by row."""

import hashlib
import zlib

import numpy as np

from taben.engine.imaging.geometry import Box, Mask
from taben.engine.imaging.large import bands, release


def packed(marked: Mask) -> bytes:
    return zlib.compress(np.packbits(marked).tobytes(), 3)


def lay(data: bytes, box: Box, damage: Mask, *, value: bool) -> None:
    """Set what `data` marks in `box`, as far as `damage` reaches."""
    bits, shared = np.frombuffer(zlib.decompress(data), np.uint8), box & Box.of(damage)
    for band in bands(Box(box.x0, shared.y0, box.x1, shared.y1), "Opening"):
        start, skipped = divmod((band.y0 - box.y0) * box.width, 8)
        rows = np.unpackbits(bits[start:], count=skipped + band.area)[skipped:].view(bool).reshape(band.height, -1)
        np.copyto(damage[(band & shared).slices], value, where=rows[(band & shared).within(band).slices])
        release(damage)


def wipe(damage: Mask) -> None:
    """Writes only where there are marks: the blank part of a large mask takes no memory until it is written."""
    for band in bands(Box.of(damage), "Opening"):
        np.copyto(damage[band.slices], False, where=damage[band.slices].copy())
        release(damage)


def fingerprint(damage: Mask, box: Box) -> str:
    return hashlib.sha256(np.packbits(damage[box.slices])).hexdigest()
