"""A second rubbing made from a first, with the true map between them."""

from collections.abc import Callable

import cv2
import numpy as np

from taben.engine.evidence.warps import Points, remapped
from taben.engine.imaging.geometry import Pixels

SCALES, TURN, WARP, THINNING = (0.7, 1.4), 3, 0.15, 0.012
"""The turn is in degrees. The largest warp, and what a stroke's edge loses, are shares of a character's height."""
WAVELENGTHS = (4, 8)
"""Of the warp, in characters."""


def distorted(pixels: Pixels, height: float, random: np.random.Generator) -> tuple[Pixels, Callable[[Points], Points]]:
    """The copy, and a function from points (..., 2) on it to the same points on `pixels`."""
    scale, turn = np.exp(random.uniform(*np.log(SCALES))), np.radians(random.choice([-TURN, TURN]))
    linear = scale * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    extent = np.array(pixels.shape[1::-1])
    size = np.ceil(np.abs(linear) @ extent + 2 * WARP * height * scale).astype(int)
    angles, phases = random.uniform(0, 2 * np.pi, (2, 6))
    waves = 2 * np.pi * np.array([np.cos(angles), np.sin(angles)]) / (height * random.uniform(*WAVELENGTHS, 6))
    pushes = random.normal(size=(6, 2))

    def straight(points: Points) -> Points:
        return np.asarray((points - size / 2) @ np.linalg.inv(linear).T + extent / 2, np.float32)

    grid = np.indices(size[::-1].tolist(), np.float32)[::-1].transpose(1, 2, 0) + 0.5
    pushes *= WARP * height / np.linalg.norm(np.sin(straight(grid) @ waves + phases) @ pushes, axis=-1).max()

    def back(points: Points) -> Points:
        return np.asarray(straight(points) + np.sin(straight(points) @ waves + phases) @ pushes, np.float32)

    around = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    offsets, source = THINNING * height * np.array([np.cos(around), np.sin(around)], np.float32).T, back(grid)
    margin, ground = round(0.1 * extent.max() + height), np.median(pixels, (0, 1)).tolist()
    mounted = cv2.copyMakeBorder(pixels, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=ground)
    moved = [remapped(mounted, source + by + margin) for by in offsets]
    tones = (np.min(moved, 0).reshape(*size[::-1], -1) / 255) ** np.exp(random.uniform(-0.35, 0.35))
    light = 1 + 0.15 * np.sin(grid @ (random.normal(size=2) * 2 / size))[..., None]
    tones = random.uniform(0, 0.2) + random.uniform(0.55, 0.8) * tones * light * random.uniform(0.85, 1, tones.shape[2])
    return (255 * (tones + random.normal(0, 0.015, (*size[::-1], 1)))).clip(0, 255).astype(np.uint8), back
