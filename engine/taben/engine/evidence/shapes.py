"""Comparing signs by shape alone, so that it serves those that nobody can read."""

import cv2
import numpy as np

from taben.engine.errors import TabenError
from taben.engine.evidence.warps import blurred, grid, remapped
from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, without_pits
from taben.engine.imaging.large import shrunk
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey

SIZE, CELLS, DIRECTIONS = 64, 8, 8
SPREADS, NARROWEST = 2.1, 0.4
"""A sign is seen to so many standard deviations of its ink each way, and no less than this share of the wider."""
LARGEST_PAINTING = 256


def described(strokes: Plane) -> Plane:
    """A unit vector of how much edge faces each way in each part of a sign, of any size, with strokes at 1."""
    ink = (2 * strokes - 0.5).clip(0, 1).astype(np.float32)
    ink *= without_pits(ink > 0, ink.size // 400)
    if not (moments := cv2.moments(ink))["m00"]:
        return np.zeros(CELLS**2 * DIRECTIONS, np.float32)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    spread = np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"]) + 0.5
    half = SPREADS * np.maximum(spread, NARROWEST * spread.max())
    points = centre + 1 + half * grid(Box(-1, -1, 1, 1), SIZE, SIZE)
    tile = blurred(remapped(np.pad(blurred(ink, half.max() / SIZE), 1), points), 1)
    strength, angle = cv2.cartToPolar(cv2.Sobel(tile, cv2.CV_32F, 1, 0), cv2.Sobel(tile, cv2.CV_32F, 0, 1))
    facing = np.cos(angle[..., None] - np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS).clip(0) ** 5
    step = SIZE // CELLS
    cells = np.sqrt(blurred(strength[..., None] * facing, 0.5 * step)[step // 2 :: step, step // 2 :: step]).ravel()
    cells -= cells.mean()
    return np.asarray(cells / np.linalg.norm(cells), np.float32)


def painted(pixels: Pixels, name: str) -> Mask:
    """The strokes of a picture of one sign: what is painted on a clear layer, or else what is unlike the rim."""
    rough = shrunk(pixels, max(1, max(pixels.shape[:2]) // (4 * LARGEST_PAINTING)))
    layered = rough.shape[2] in {2, 4} and not rough[..., -1].all()
    tones = grey(rough[..., -1:] if layered else rough)
    strokes = Levels.of(tones).normalise(tones) > 0.5
    if np.concatenate([strokes[0], strokes[-1], strokes[:, 0], strokes[:, -1]]).mean() > 0.5:
        strokes = ~strokes
    if not strokes.any():
        raise TabenError(f"{name}: nothing is painted on it")
    return strokes[Box.around(strokes).slices]
