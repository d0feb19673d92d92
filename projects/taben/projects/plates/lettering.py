"""Captions in the bundled fonts, a character at a time, so that a rare one finds the font that has it."""

import re

from PIL import ImageDraw, ImageFont

from taben.engine.text.fonts import bundled_font_of, bundled_font_paths

LEADING = 1.45
UNBROKEN = re.compile(r"[!-~]{1,24} ?|.[，。；：、）」》]?")


class Lettering:
    def __init__(self, em: int) -> None:
        self.em, self.line_height = em, round(LEADING * em)
        self._faces = [ImageFont.truetype(p, em, layout_engine=ImageFont.Layout.BASIC) for p in bundled_font_paths()]

    def wrapped(self, text: str, width: float) -> list[str]:
        """A character that neither font has is written as its code point."""
        lines = []
        for paragraph in text.splitlines():
            lines.append("")
            spelt = "".join(
                char if char.isspace() or bundled_font_of(char) is not None else f"[U+{ord(char):04X}]"
                for char in paragraph.expandtabs(1)
            )
            for word in UNBROKEN.findall(spelt):
                if lines[-1] and self.width(lines[-1] + word.rstrip()) > width:
                    lines.append("")
                lines[-1] += word
        return lines

    def width(self, line: str) -> float:
        return sum(self._faces[bundled_font_of(char) or 0].getlength(char) for char in line)

    def write(self, canvas: ImageDraw.ImageDraw, x: float, y: float, lines: list[str]) -> None:
        for row, line in enumerate(lines):
            at = x
            for char in line:
                canvas.text(
                    (at, y + row * self.line_height + self.em), char, 0, self._faces[bundled_font_of(char) or 0], "ls"
                )
                at += self.width(char)
