"""Batches of damaged characters, drawn from a pack and made on the training device."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from taben.engine.training import carving
from taben.engine.training.damage import damage
from taben.engine.training.fields import Canvas, unpack
from taben.engine.training.pack import TONE_STEPS, Pack

HELD_OUT = 0.03
REAL_SHARE = 0.55
"""Of a batch, the share in real hands. Fonts supply the characters that real hands lack."""


class Rubbed(NamedTuple):
    """Each is (n, 1, size, size)."""

    intact: Tensor
    strokes: Tensor
    damaged: Tensor
    mask: Tensor


class Synthesis:
    def __init__(self, pack: Pack, size: int, device: torch.device) -> None:
        self.pack, self.size, self.device = pack, size, device
        self.character = torch.from_numpy(pack.character).long()
        self.hand = torch.from_numpy(pack.hand).long()
        self.is_font = torch.from_numpy(pack.hand_is_font)[self.hand]
        self.outlines = unpack(torch.from_numpy(pack.spalls).to(device))
        self._shapes, self._rubbed = (torch.from_numpy(tiles).to(device) for tiles in (pack.shapes, pack.rubbed))
        # The same glyphs are held out whatever the run's seed, so that runs can be compared and continued.
        self.held_out = torch.rand(len(self.hand), generator=torch.Generator().manual_seed(0)) < HELD_OUT
        self.weight = self._weights()
        self.held_out[0] = True
        real_held_out = self.held_out & ~self.is_font
        self._validation = self.weight * (real_held_out if real_held_out.any() else self.held_out)
        self.weight *= ~self.held_out

    def draw(self, n: int, *, validation: bool = False) -> Tensor:
        """(n,) glyph numbers. Validation takes held-out glyphs, in real hands where the pack has some."""
        return torch.multinomial(self._validation if validation else self.weight, n, replacement=True)

    def tiles(self, glyphs: Tensor) -> Tensor:
        """(n, 1, T, T) as the pack has them."""
        glyphs = glyphs.to(self.device)
        rubbed = glyphs >= len(self._shapes)
        tiles = unpack(self._shapes[glyphs.where(~rubbed, 0)])
        tiles[rubbed] = self._rubbed[glyphs[rubbed] - len(self._shapes), None] / TONE_STEPS - 0.5
        return tiles

    def rub(self, glyphs: Tensor) -> tuple[Tensor, Tensor]:
        """Intact rubbings of `glyphs` and their strokes, (n, 1, size, size) each."""
        canvas = Canvas(len(glyphs), self.size, self.size, self.size, self.device)
        is_font, inked = (
            flags.to(self.device).float().view(-1, 1, 1, 1)
            for flags in (self.is_font[glyphs], glyphs >= len(self._shapes))
        )
        placed = carving.distort(self.tiles(glyphs), canvas, 0.55 + 0.45 * is_font)
        strokes = torch.lerp(carving.chisel(placed, canvas), placed, inked)
        # A real rubbing keeps its own ink, under a little new grain.
        rubbing = torch.lerp(carving.ink(strokes, canvas), placed + canvas.uniform(0, 0.06) * canvas.noise(50), inked)
        blur = 0.004 + canvas.chance(0.45) * canvas.uniform(0, 0.02) * (1 - 0.4 * inked)
        return carving.scan(rubbing, strokes, canvas, blur)

    def batch(self, glyphs: Tensor) -> Rubbed:
        intact, strokes = self.rub(glyphs)
        return Rubbed(intact, strokes, *damage(intact, self.outlines))

    def _weights(self) -> Tensor:
        """Favour common characters and small hands, so that no one font or book of glyphs sets the style."""
        weight = torch.bincount(self.hand)[self.hand] ** -0.4
        weight *= torch.where(self.is_font, (self.character + 300) ** -0.7, 1)
        weight *= torch.where(self.hand < 2, 0.2, 1)  # The guide fonts are typefaces: no stone looks like them.
        for group, share in ((self.is_font, 1 - REAL_SHARE), (~self.is_font, REAL_SHARE)):
            weight[group] *= share / weight[group].sum()
        return weight
