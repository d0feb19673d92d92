"""Masks from other editors: images, and labelme's JSON."""

import base64
import json
from math import dist
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from taben.engine.errors import TabenError
from taben.engine.files import read_text
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box, Mask, Pixels, cut
from taben.engine.imaging.large import bands, taken
from taben.engine.imaging.scan import Scan, colours

MOST_LABELS = 16
LINE_WIDTH = 10
"""labelme's own, for lines and points."""


def read_mask(path: Path, scan: Scan) -> Mask:
    """The damage marked for `scan`."""
    page = Box.of(scan.pixels)
    mask = _labelme(path, page) if path.suffix.lower() == ".json" else _painted(path, page)
    if not mask.any():
        raise TabenError(f"{path}: the mask is empty; paint the damage white")
    rim = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    if np.count_nonzero(mask) > 0.6 * mask.size and rim.mean() > 0.75:
        raise TabenError(f"{path}: the mask covers nearly everything, as if inverted; paint the damage white on black")
    return mask


def _painted(path: Path, page: Box) -> Mask:
    """What is white on black, or whatever is painted on a transparent layer."""
    pixels = ScanFile.read(path).decode().pixels
    _check_size(path, Box.of(pixels), page)
    layered = dark = light = False
    for part in (taken(pixels, band) for band in bands(page, "Opening") if pixels.shape[2] in {2, 4}):
        shown = colours(part).max(2)[part[..., -1] > 0]
        layered, dark, light = layered or not part[..., -1].all(), dark or not shown.all(), light or bool(shown.any())

    def marks(band: Box) -> Pixels:
        tones = colours(part := taken(pixels, band)).max(2)
        return (tones * (part[..., -1] > 0) if dark and light else part[..., -1]) if layered else tones

    levels = np.unique(np.concatenate([np.flatnonzero(np.bincount(marks(b).ravel())) for b in bands(page, "Opening")]))
    # A few values are labels or colours, all of them damage. Many are the soft edge of a brush.
    edge, mask = (
        0 if not levels[0] and len(levels) <= MOST_LABELS else levels[-1] // 2,
        np.zeros(pixels.shape[:2], bool),
    )
    for band in bands(page, "Opening"):
        mask[band.slices][marks(band) > edge] = True
    return mask


def _labelme(path: Path, page: Box) -> Mask:
    """Every shape is damage, whatever its label."""
    mask = np.zeros((page.height, page.width), np.uint8)
    try:
        document = json.loads(read_text(path))
        _check_size(path, Box(0, 0, document["imageWidth"], document["imageHeight"]), page)
        for shape in document["shapes"]:
            _draw(shape, mask, path)
    except (ValueError, KeyError, TypeError, IndexError, cv2.error) as error:
        raise TabenError(f"{path}: not a labelme file") from error
    return mask.view(bool)


def _draw(shape: dict[str, Any], mask: Pixels, path: Path) -> None:
    points = np.rint(np.asarray_chkfinite(shape["points"], float)).clip(-(1 << 20), 1 << 20).astype(np.int32)
    first, last = points[0].tolist(), points[-1].tolist()
    match shape.get("shape_type") or "polygon":
        case "rectangle" if len(points) == 2:
            cv2.rectangle(mask, first, last, (1,), cv2.FILLED)
        case "polygon" | "rectangle" | "oriented_rectangle" | "rotation":
            cv2.fillPoly(mask, [points], (1,))
        case "circle":
            cv2.circle(mask, first, round(dist(first, last)), (1,), cv2.FILLED)
        case "line" | "linestrip" | "point":
            cv2.polylines(mask, [np.vstack([points, last])], False, (1,), LINE_WIDTH)
        case "mask":
            patch = ScanFile.of(str(path), base64.b64decode(shape["mask"])).decode().pixels[..., 0]
            x, y = map(int, shape["points"][0])
            shown = Box.of(patch).moved(x, y) & Box.of(mask)
            mask[shown.slices] |= cut(patch, shown.moved(-x, -y)) > 0
        case other:
            raise TabenError(f"{path}: has a shape of the unknown kind {other!r}")


def _check_size(path: Path, mask: Box, page: Box) -> None:
    if mask != page:
        raise TabenError(
            f"{path}: the mask is {mask.width} × {mask.height}, but its image is {page.width} × {page.height}"
        )
