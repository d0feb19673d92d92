"""Make the sample that ships: python resources/make_sample.py FONT

The shipped one is carved from TW-Kai, a regular-script font. Its text opens the Thousand Character Classic.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch

from taben import resources
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Box, Plane, framed
from taben.engine.imaging.scan import Scan
from taben.engine.text.fonts import Font
from taben.engine.training.pages import synthesise_page

COLUMNS = ("天地玄黃", "宇宙洪荒", "日月盈昃", "辰宿列張", "寒來暑往")
UNIT, SEED, DAMAGED = 144, 11, 0.3
INK, PAPER = np.array([34, 31, 30]), np.array([214, 205, 186])


def tile(font: Font, char: str) -> Plane:
    """In a square box, so that the glyph keeps its proportions."""
    if (glyph := font.glyph(char)) is None:
        sys.exit(f"{font.name} has no {char}")
    box = Box.of(glyph)
    return framed(
        glyph, Box(0, 0, box.side, box.side).moved((box.width - box.side) // 2, (box.height - box.side) // 2), UNIT
    )


def main(font: Font) -> None:
    torch.manual_seed(SEED)
    columns = [torch.from_numpy(np.array([[tile(font, char)] for char in column])) for column in COLUMNS]
    page = synthesise_page(columns, torch.empty(0), UNIT, DAMAGED)
    tones = page.rubbed.damaged[0, 0, ..., None].numpy()
    write_image(resources.SAMPLE, Scan((INK + tones * (PAPER - INK)).clip(0, 255).astype(np.uint8)), generated=False)
    write_mask(resources.SAMPLE_MASKS / "sample.png", page.rubbed.mask[0, 0].numpy() > 0)
    lines = [
        [{"char": char, "box": box} for char, box in zip(column, boxes, strict=True)]
        for column, boxes in zip(COLUMNS, page.boxes, strict=True)
    ]
    resources.SAMPLE_READINGS.mkdir(exist_ok=True)
    text = json.dumps({"lines": lines}, ensure_ascii=False).replace("}, {", "},\n{").replace("], [", "],\n[")
    (resources.SAMPLE_READINGS / "sample.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main(Font(Path(sys.argv[1])))
