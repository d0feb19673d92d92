"""From a picture to a plate: its size in print, and under it a scale bar, the caption and the key."""

from dataclasses import dataclass, replace
from itertools import chain
from math import floor, log10

import numpy as np
from PIL import Image, ImageDraw

from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.large import assemble, bands, shrunk, taken
from taben.engine.imaging.scan import MM_PER_INCH, POINTS_PER_INCH, Scan
from taben.projects.plates.lettering import Lettering

USUAL_WIDTH, COARSEST = 160.0, 72
"""Where the true size is not known: millimetres, unless that would print at fewer dpi than this."""
SCREEN_DPI = 100
"""Cameras and image servers state 72 or 96, whatever the size of the object."""
POINTS, SMALLEST_EM, WIDEST, NARROWEST = (6, 8), 14, 90, 22
"""The lettering's size, and the bounds on the plate's width in its ems."""
KEY = ("模型所補筆畫 strokes supplied by a model", "去除之殘損 damage removed")


@dataclass(frozen=True)
class Picture:
    scan: Scan
    """Its dpi is the object's, if that is known."""
    generated: bool
    keyed: bool = False
    remark: str = ""
    rows: int | None = None
    """For a table, which has no scale: the rows of pixels that make a page."""


def true_dpi(scan: Scan) -> tuple[float, float] | None:
    return scan.dpi if scan.dpi and min(scan.dpi) > SCREEN_DPI else None


def printed_dpi(scan: Scan, width: float | None) -> tuple[float, float]:
    """True scale, unless a `width` in millimetres is asked for."""
    if scan.dpi and not width:
        return scan.dpi
    across = max(scan.pixels.shape[1] * MM_PER_INCH / (width or USUAL_WIDTH), 0 if width else COARSEST)
    return across, across * (scan.dpi[1] / scan.dpi[0] if scan.dpi else 1)


def reduced(picture: Picture, side: int) -> Picture:
    """For a preview."""
    scan = picture.scan
    pixels = scan.pixels[: picture.rows]
    factor = min(max(1, max(pixels.shape[:2]) // side), *pixels.shape[:2])
    dpi = scan.dpi and (scan.dpi[0] / factor, scan.dpi[1] / factor)
    return replace(picture, scan=replace(scan, pixels=shrunk(pixels, factor), dpi=dpi))


def finished(picture: Picture, caption: str, width: float | None) -> Scan:
    """The picture keeps its pixels, and its place at the top left."""
    pixels, dpi = picture.scan.pixels, printed_dpi(picture.scan, width)
    whole, peak = Box.of(pixels), np.iinfo(pixels.dtype).max
    least, most = (points * dpi[0] / POINTS_PER_INCH for points in POINTS)
    em = round(max(SMALLEST_EM, min(least, whole.width / 4), min(most, whole.width / NARROWEST), whole.width / WIDEST))
    legend = _legend(picture, caption, dpi[0], Lettering(em), max(whole.width, NARROWEST * em))

    def widened(part: Pixels) -> Pixels:
        more = legend.width - whole.width
        return np.pad(part, ((0, 0), (0, more), (0, 0)), constant_values=peak) if more else part

    def toned(band: Box) -> Pixels:
        tones = np.asarray(legend.crop(band))
        part: Pixels = np.multiply(np.dstack([tones] * pixels.shape[2]), peak // 255, dtype=pixels.dtype)
        part[..., 1 if pixels.shape[2] < 3 else 3 :] = peak
        return part

    parts = chain(
        (widened(taken(pixels, band)) for band in bands(whole, "Composing")),
        map(toned, bands(Box(0, 0, *legend.size), "Composing")),
    )
    return Scan(assemble(parts, whole.height + legend.height), dpi, picture.scan.profile)


def _legend(picture: Picture, caption: str, dpi: float, lettering: Lettering, width: int) -> Image.Image:
    em, step = lettering.em, lettering.line_height
    lines = lettering.wrapped("\n".join(filter(None, (caption, picture.remark))), width - em)
    rows = len(lines) + (not picture.rows) + 2 * picture.keyed
    canvas = ImageDraw.Draw(image := Image.new("L", (width, rows * step + em), 255))
    x, y = em // 2, em // 2
    if true := picture.scan.dpi:
        most = min(picture.scan.pixels.shape[1] / 3, width - 14 * em) * MM_PER_INCH / true[0]
        length = max(n for n in (times * 10.0 ** floor(log10(most)) for times in (1, 2, 5)) if n <= most * 1.0001)
        bar = round(length * true[0] / MM_PER_INCH)
        canvas.rectangle((x, y + em // 2, x + bar - 1, y + em * 5 // 6), 0)
        ratio = f"1:{dpi / true[0]:.3g}" if dpi >= true[0] else f"{true[0] / dpi:.3g}:1"
        label = f"{length / 10:g} cm" if length >= 10 else f"{length:g} mm"
        lettering.write(canvas, x + bar + em / 2, y, [f"{label}　比例 scale {ratio}"])
    elif not picture.rows:
        lettering.write(canvas, x, y, ["比例不詳 scale unknown"])
    lettering.write(canvas, x, y := y + step * (not picture.rows), lines)
    for number, meaning in enumerate(KEY if picture.keyed else ()):
        top = y + (len(lines) + number) * step
        image.paste(Image.fromarray(_swatch(em, hatched=not number)), (x, top + em // 8))
        lettering.write(canvas, x + 2.5 * em, top, [meaning])
    return image


def _swatch(em: int, *, hatched: bool) -> Pixels:
    y, x = np.ogrid[:em, : 2 * em]
    pitch = max(3, em // 4)
    line = max(1, pitch // 3)
    inward = np.minimum(np.minimum(x, 2 * em - 1 - x), np.minimum(y, em - 1 - y))
    dashes = (inward >= 2 * line) & (inward < 3 * line) & ((x // pitch + y // pitch) % 2 == 0)
    light = (inward >= line) & ((x + y) % pitch >= line) if hatched else dashes
    return np.asarray(light * 255, np.uint8)
