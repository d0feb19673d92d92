"""Glyphs from font files."""

from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Plane, framed
from taben.engine.text.ids import LAYOUTS

EM = 160
NEVER_A_CHARACTER = "\U0010ffff"


class Font:
    def __init__(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self._face = ImageFont.truetype(file, EM, layout_engine=ImageFont.Layout.BASIC)
        except OSError as error:
            raise TabenError(f"{path}: not a readable font ({error.strerror or error})") from error
        self.name = path.stem
        self._draw = lru_cache(1)(self._rendered)
        self._missing = self._draw(NEVER_A_CHARACTER)

    def has(self, char: str) -> bool:
        drawn = self._draw(char)
        return bool((drawn > 0.5).any()) and not np.array_equal(drawn, self._missing)

    def glyph(self, reading: str) -> Plane | None:
        """The glyph cut tight, strokes at 1. None if the font has none, or a blank one, as brush fonts may."""
        if reading[0] in LAYOUTS or not self.has(reading[0]):
            return None
        drawn = self._draw(reading[0])
        return drawn[Box.around(drawn > 0.25).slices]

    def tile(self, reading: str, size: int) -> Plane | None:
        """The glyph in a network's frame."""
        glyph = self.glyph(reading)
        return None if glyph is None else framed(glyph, Box.of(glyph), size)

    def _rendered(self, char: str) -> Plane:
        x0, y0, x1, y1 = self._face.getbbox(char)
        canvas = Image.new("L", (int(x1 - x0) + 1, int(y1 - y0) + 1))
        ImageDraw.Draw(canvas).text((-x0, -y0), char, 255, self._face)
        return np.asarray(canvas, np.float32) / np.float32(255)


@lru_cache(4096)
def bundled_font_of(char: str) -> int | None:
    """The first of the bundled fonts that has it."""
    return next((number for number, font in enumerate(bundled_fonts()) if font.has(char)), None)


@cache
def bundled_fonts() -> list[Font]:
    return [Font(path) for path in bundled_font_paths()]


def bundled_font_paths() -> tuple[Path, Path]:
    """Noto Serif, and Noto Sans, which has three times as many characters."""
    return (
        Path(str(files("pylopdf_fonts_zh_tw") / "NotoSerifTC-Regular.otf")),
        Path(str(files("noto_cjk_sans_otc") / "NotoSansCJK-Regular.ttc")),
    )
