"""Whole synthetic pages: columns of text in one hand, rubbed and damaged as one sheet."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.training import carving
from taben.engine.training.damage import strike
from taben.engine.training.fields import Canvas
from taben.engine.training.synthesis import Rubbed

PITCH = 1.16
"""From one character to the next, in frames."""
MARGIN = 0.35


class SyntheticPage(NamedTuple):
    rubbed: Rubbed
    """Each plane is (1, 1, height, width)."""
    boxes: list[list[tuple[int, int, int, int]]]
    """Column by column, from the right."""


def synthesise_page(columns: Sequence[Tensor], outlines: Tensor, unit: int, damaged: float) -> SyntheticPage:
    """Carve `columns` of tiles, (n, 1, T, T) each, at `unit` pixels a frame, and strike a `damaged` share."""
    pitch, margin, device = round(PITCH * unit), round(MARGIN * unit), outlines.device
    height, width = ((count - 1) * pitch + unit + 2 * margin for count in (max(map(len, columns)), len(columns)))
    sheet = Canvas(1, height, width, unit, device)
    shapes = torch.zeros(1, 1, height, width, device=device)
    boxes: list[list[tuple[int, int, int, int]]] = []
    for number, tiles in enumerate(columns):
        cells = Canvas(len(tiles), unit, unit, unit, device)
        boxes.append([])
        for row, glyph in enumerate(carving.distort(tiles, cells, cells.uniform(0.2, 0.6))):
            x, y = width - margin - unit - number * pitch, margin + row * pitch
            shapes[0, :, y : y + unit, x : x + unit] = glyph
            (y0, x0), (y1, x1) = (ends.tolist() for ends in (glyph[0] > 0.5).nonzero().aminmax(dim=0))
            boxes[-1].append((x + x0, y + y0, x + x1 + 1, y + y1 + 1))
    carved = carving.chisel(shapes, sheet)
    intact, strokes = carving.scan(carving.ink(carved, sheet), carved, sheet, sheet.uniform(0.003, 0.012))

    # Damage is laid on a piece twice a character's size, so that it spills over to the neighbours.
    tones, mask = (functional.pad(plane, (unit,) * 4) for plane in (intact, torch.zeros_like(intact)))
    struck = [box for column in boxes for box in column if torch.rand(()) < damaged]
    for x0, y0, x1, y1 in struck:
        x, y = (x0 + x1) // 2, (y0 + y1) // 2
        piece = (..., slice(y, y + 2 * unit), slice(x, x + 2 * unit))
        tones[piece], where = strike(tones[piece], outlines, unit)
        mask[piece] = mask[piece].maximum(where)
    tones, mask = (functional.pad(plane, (-unit,) * 4) for plane in (tones, mask))
    return SyntheticPage(Rubbed(intact, strokes, tones, mask, mask), boxes)
