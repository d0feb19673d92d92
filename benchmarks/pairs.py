"""Making folders of pairs, as `taben evaluate` takes them."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from taben.engine.files import write_atomically
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Box, Mask, Pixels, resize
from taben.engine.imaging.scan import Scan
from taben.engine.text.fonts import EM, Font

type Lines = list[list[tuple[str, Box]]]


def set_in_columns(font: Font, columns: Sequence[str], pitch: int, em: int) -> tuple[Pixels, Lines]:
    """White on black, from the right, each character in the middle of a square of `pitch` pixels."""
    page = np.zeros((pitch * max(map(len, columns)), pitch * len(columns), 1), np.uint8)
    lines: Lines = [[] for _ in columns]
    for number, column in enumerate(columns):
        for row, char in enumerate(column):
            glyph = font.glyph(char)
            assert glyph is not None, f"{font.name} has no {char}"
            height, width = (min(pitch, max(2, round(length * em / EM))) for length in glyph.shape)
            box = Box(0, 0, width, height).moved((pitch - width) // 2, (pitch - height) // 2)
            box = box.moved(pitch * (len(columns) - 1 - number), pitch * row)
            page[box.slices] = np.rint(255 * resize(glyph, width, height).clip(0, 1))[..., None]
            lines[number].append((char, box))
    return page, lines


def write_pair(folder: Path, name: str, intact: Pixels, damaged: Pixels, mask: Mask | None, lines: Lines) -> None:
    for version, pixels in (("intact", intact), ("damaged", damaged)):
        write_image(folder / version / f"{name}.png", Scan(pixels), generated=False)
    if mask is not None:
        write_mask(folder / "masks" / f"{name}.png", mask)
    if lines:
        document = {"lines": [[{"char": char, "box": box} for char, box in line] for line in lines]}
        write_atomically(folder / "readings" / f"{name}.json", json.dumps(document).encode())
