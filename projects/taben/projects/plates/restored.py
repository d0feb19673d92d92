"""A rubbing with its restorations: unmarked to work on, or marked to show."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from taben.engine.evidence.warps import widened
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Box, Mask, Pixels
from taben.engine.imaging.large import assemble, bands, stowed, taken
from taben.engine.imaging.scan import Scan, colours
from taben.engine.imaging.tone import grey
from taben.engine.restoring.values import Candidate
from taben.projects.store.candidates import is_attested

HATCHES_ACROSS = 22
"""Lines of hatching across a typical patch."""
ATTESTED = (
    "實線之內據他本補，筆畫加點，非模型生成\n"
    "Inside solid lines, with strokes dotted: attested by another rubbing, not generated."
)


def patched(pixels: Pixels, patches: Sequence[Patch], box: Box) -> Pixels:
    """A copy of `box` with the patches laid on in order."""
    part = taken(pixels, box)
    for patch in patches:
        patch.moved(-box.x0, -box.y0).paste(part)
    return part


def restored(scan: Scan, patches: Sequence[Patch]) -> Scan:
    parts = (patched(scan.pixels, patches, band) for band in bands(Box.of(scan.pixels), "Composing"))
    return replace(scan, pixels=assemble(parts, len(scan.pixels)))


def covered(patches: Sequence[Patch], box: Box) -> Mask:
    mask = np.zeros((box.height, box.width), bool)
    for patch in patches:
        if not (shared := patch.box & box).empty:
            mask[shared.within(box).slices] |= patch.area[shared.within(patch.box).slices]
            patch.release()
    return mask


def write_covered(path: Path, patches: Sequence[Patch], page: Box) -> None:
    write_mask(path, assemble((covered(patches, band) for band in bands(page, "Composing")), page.height))


def write_unmarked(path: Path, mask_path: Path, scan: Scan, patches: Sequence[Patch]) -> None:
    image = restored(scan, patches)
    write_covered(mask_path, patches, Box.of(scan.pixels))
    write_image(path, image, generated=bool(patches), signed=True)


def marked(patches: Sequence[Patch]) -> list[Patch]:
    """Supplied strokes are hatched and the removed damage is outlined in dashes, both legible in greyscale."""
    pitch = max(3, round(np.median([patch.box.side for patch in patches] or [0]) / HATCHES_ACROSS))
    line, done = max(1, pitch // 3), []
    for patch in patches:
        y, x = np.ogrid[patch.box.slices]
        inner = cv2.erode(
            covered(patches, patch.box.grown(line)).view(np.uint8), np.ones((2 * line + 1,) * 2, np.uint8)
        )
        rim = patch.area & (inner[line:-line, line:-line] == 0) & ((x // pitch + y // pitch) % 2 == 0)
        marks, pixels, tones = rim | (patch.strokes & ((x + y) % pitch < line)), patch.pixels.copy(), grey(patch.pixels)
        # Each mark takes the tone opposite to what lies under it, so it shows on any ink.
        light = tones[marks] > (tones.min() + tones.max()) / 2
        colours(pixels)[marks] = np.where(light, 0, np.iinfo(pixels.dtype).max)[:, None]
        done.append(replace(patch, pixels=stowed(pixels)))
        patch.release()
    return done


def dotted(patches: Sequence[Patch]) -> list[Patch]:
    """For what is attested: a solid outline and dots, where what a model supplies has dashes and hatching."""
    pitch = max(4, round(np.median([patch.box.side for patch in patches] or [0]) / HATCHES_ACROSS))
    line, done = pitch // 4, []
    for patch in patches:
        y, x = np.ogrid[patch.box.slices]
        outside = widened(~covered(patches, patch.box.grown(line)), line)
        rim, pixels = patch.area & outside[line:-line, line:-line], patch.pixels.copy()
        tones, peak = grey(pixels), np.iinfo(pixels.dtype).max
        for marks in (rim, patch.strokes & (np.maximum(x % pitch, y % pitch) < max(2, pitch // 3))):
            colours(pixels)[marks] = peak * (tones[marks] < (tones.min() + tones.max()) / 2)[:, None]
        done.append(replace(patch, pixels=pixels))
    return done


def marked_by_evidence(candidate: Candidate) -> list[Patch]:
    return (dotted if is_attested(candidate.provenance) else marked)([candidate.patch])


def side_by_side(scan: Scan, patches: Sequence[Patch]) -> Scan:
    """Before on the left, and after on the right."""
    page, peak = Box.of(scan.pixels), np.iinfo(scan.pixels.dtype).max

    def pair(band: Box) -> Pixels:
        gap = np.full((band.height, max(2, page.width // 40), scan.pixels.shape[2]), peak, scan.pixels.dtype)
        return np.hstack([taken(scan.pixels, band), gap, patched(scan.pixels, patches, band)])

    return replace(scan, pixels=assemble(map(pair, bands(page, "Composing")), page.height))
