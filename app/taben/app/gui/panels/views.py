"""The ways of showing a candidate beside the original."""

from collections.abc import Sequence
from enum import Enum, auto

import cv2
import numpy as np

from taben.app.gui.canvas.look import Look, tint
from taben.app.gui.theme import DAMAGE, DOUBTFUL, SUPPLIED
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Pixels, Plane, cut, resize
from taben.engine.imaging.large import shrunk
from taben.engine.imaging.tone import grey
from taben.engine.restoring.values import Candidate
from taben.projects.plates.restored import marked_by_evidence, patched

LARGEST = 640
"""Pixels across a picture."""


class Mode(Enum):
    PLAIN = auto()
    BLINK = auto()
    DIFFERENCE = auto()
    MARKED = auto()
    DOUBT = auto()
    ATTENTION = auto()


def picture(pixels: Pixels, region: Box, patches: Sequence[Patch], look: Look) -> Pixels:
    return look.rgb(_reduced(patched(pixels, patches, region)))


def view_of(
    pixels: Pixels, region: Box, candidate: Candidate, look: Look, mode: Mode, heat: tuple[Box, Plane] | None
) -> Pixels:
    """`heat` is the Grad-CAM, with its frame. It is laid over the original, which is what the network saw."""
    patch = candidate.patch
    if mode is Mode.ATTENTION and heat:
        rgb, (frame, plane) = picture(pixels, region, [], look), heat
        spread = _over(rgb, region, frame, resize(plane, frame.width, frame.height))
        coloured = cv2.applyColorMap((255 * spread).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
        return np.asarray(rgb // 2 + coloured // 2, np.uint8)
    rgb = picture(pixels, region, marked_by_evidence(candidate) if mode is Mode.MARKED else [patch], look)
    if mode is Mode.DIFFERENCE:
        change = np.abs(grey(patch.pixels) - grey(pixels[patch.box.slices]))
        removed = patch.area & ~patch.strokes & (change > 0.25 * change.max())
        rgb //= 2
        for part, colour in ((removed, DAMAGE), (patch.strokes, SUPPLIED)):
            tint(rgb, _over(rgb, region, patch.box, part.astype(np.float32)) > 0.5, colour, 0.8)
    if mode is Mode.DOUBT and candidate.doubt is not None:
        share = _over(rgb, region, patch.box, candidate.doubt * patch.area)[..., None]
        rgb = (rgb * (1 - share) + share * np.array([DOUBTFUL.red(), DOUBTFUL.green(), DOUBTFUL.blue()])).astype(
            np.uint8
        )
    return rgb


def _reduced(pixels: Pixels) -> Pixels:
    return shrunk(pixels, -(-max(pixels.shape[:2]) // LARGEST))


def _over(rgb: Pixels, region: Box, box: Box, plane: Plane) -> Plane:
    """`plane`, which covers `box`, at the size of the picture of `region`."""
    return resize(cut(plane, region.within(box)), rgb.shape[1], rgb.shape[0]).clip(0, 1)
