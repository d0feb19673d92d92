"""Plates that are tables of small pictures with words beside them."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from taben.engine.imaging.geometry import Pixels
from taben.engine.imaging.large import assemble
from taben.engine.imaging.scan import Scan, colours
from taben.engine.progress import advance
from taben.projects.plates.finishing import Picture
from taben.projects.plates.lettering import Lettering

type Row = tuple[Sequence[tuple[Pixels, str]], str]
"""Pictures, each with its label, and the words that follow them."""

GAP, PAGE_SHAPE = 14, 1.3


def table[T](
    items: Sequence[T], row_of: Callable[[T], Row], remark: str, *, columns: int, cell: int, words: int = 0
) -> Picture:
    """A row for each of `items`, of up to `columns` pictures of `cell` pixels, and then `words` pixels of text."""
    lettering = Lettering(max(18, cell // 10))
    width, height = GAP + columns * (cell + GAP) + words, cell + 2 * (GAP + lettering.line_height)

    def row(number: int) -> Pixels:
        advance("Composing", number / len(items))
        (pictures, text), image = row_of(items[number]), Image.new("RGB", (width, height), "white")
        canvas, lefts = ImageDraw.Draw(image), range(GAP, width, cell + GAP)
        for left, (pixels, label) in zip(lefts, pictures, strict=False):
            shown = np.atleast_3d(colours(pixels) // (np.iinfo(pixels.dtype).max // 255)).astype(np.uint8)
            picture = Image.fromarray(np.broadcast_to(shown, (*shown.shape[:2], 3)))
            image.paste(ImageOps.pad(picture, (cell, cell), color="white"), (left, GAP))
            lettering.write(canvas, left, GAP + cell, lettering.wrapped(label, cell)[:2])
        lines = lettering.wrapped(text, words - GAP)[: (height - GAP) // lettering.line_height]
        lettering.write(canvas, width - words, GAP, lines)
        canvas.line((GAP, height - 1, width - GAP, height - 1), "grey")
        return np.asarray(image)

    pixels = assemble(map(row, range(len(items))), height * len(items))
    return Picture(Scan(pixels), False, remark=remark, rows=height * max(1, int(PAGE_SHAPE * width / height)))
