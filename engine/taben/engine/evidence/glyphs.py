"""A picture of any reading: a font's glyph, or one put together from its components."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from unicodedata import category

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Plane, framed, resize
from taben.engine.text.fonts import EM, Font, bundled_fonts
from taben.engine.text.ids import LAYOUTS, spell

UNDRAWN = frozenset("⿾⿿㇯")
"""These operators mirror, turn or take away."""


def tiles_of(reading: str, size: int, own_font: Path | None = None) -> list[Plane]:
    """In a network's frame: from the user's font if it has the glyph, and else from Noto, the even Sans first."""
    serif, sans = bundled_fonts()
    for fonts in ([_font(own_font)] if own_font else [], [sans, serif]):
        if tiles := [tile.clip(0, 1) for font in fonts if (tile := font.tile(reading, size)) is not None]:
            return tiles
    whole = np.zeros((EM, EM), np.float32)
    try:
        _draw(iter(reading), Box.of(whole), whole, sans)
    except TabenError as error:
        raise TabenError(f"{reading} cannot be drawn, for {error}; spell it as another IDS") from error
    return [framed(whole, Box.of(whole), size).clip(0, 1)]


def _draw(symbols: Iterator[str], box: Box, canvas: Plane, font: Font) -> None:
    """The next operand of `symbols`, taken apart no further than the font needs."""
    symbol = next(symbol for symbol in symbols if category(symbol) != "Mn")  # A variation selector is no operand.
    if symbol in LAYOUTS and symbol not in UNDRAWN:
        for place in LAYOUTS[symbol]:
            part = Box(*np.rint(np.multiply(place, 2 * [box.width, box.height])).astype(int).tolist())
            _draw(symbols, part.moved(box.x0, box.y0), canvas, font)
    elif (glyph := font.glyph(symbol)) is not None:
        # A narrow component keeps its width, and stands in the middle of its place.
        width, height = np.minimum(glyph.shape[::-1], [0.92 * box.width, 0.92 * box.height]).astype(int).tolist()
        at = Box(0, 0, width, height).moved((box.x0 + box.x1 - width) // 2, (box.y0 + box.y1 - height) // 2)
        if not at.empty:
            np.maximum(canvas[at.slices], resize(glyph, width, height), out=canvas[at.slices])
    elif symbol not in UNDRAWN and symbol not in (parts := [part.symbol for part in spell(symbol)]):
        _draw(iter(parts), box, canvas, font)
    else:
        raise TabenError(f"no font has {symbol}")


@cache
def _font(path: Path) -> Font:
    return Font(path)
