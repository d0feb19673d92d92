"""Batches of damaged characters, drawn from a pack and made on the training device."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.training import carving
from taben.engine.training.damage import damage
from taben.engine.training.fields import Canvas, unpack
from taben.engine.training.pack import TONE_STEPS, Pack

HELD_OUT = 0.03
FAVOUR = 3
REAL_SHARE = 0.5
"""Of a batch, the share in real hands. Fonts supply the characters that real hands lack."""


class Rubbed(NamedTuple):
    """Each is (n, 1, size, size)."""

    intact: Tensor
    strokes: Tensor
    damaged: Tensor
    mask: Tensor
    """As a user would paint it, or Taben detect it."""
    exact: Tensor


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
        self._of_hand = self.glyphs_by(self.hand, len(pack.hands))
        self._of_character = self.glyphs_by(self.character, len(pack.characters))
        self._number = {char: number for number, char in enumerate(pack.characters.tolist())}
        self._font_glyph = torch.full((len(pack.hands), len(pack.characters)), -1)
        self._font_glyph[self.hand[self.is_font], self.character[self.is_font]] = self.is_font.nonzero()[:, 0]

    def draw(self, n: int, *, validation: bool = False) -> Tensor:
        """(n,) glyph numbers. Validation takes held-out glyphs, in real hands where the pack has some."""
        return torch.multinomial(self._validation if validation else self.weight, n, replacement=True)

    def shapes_of_one_hand(self, n: int, each: int, *, validation: bool = False) -> Tensor:
        """(n, each) glyph numbers of bare shapes, a hand to a row. Validation takes held-out glyphs."""
        bare = torch.arange(len(self.hand)) < len(self._shapes)
        first = torch.multinomial(self.weight * bare + 1e-12 * bare, n, replacement=True)
        if validation:
            return torch.multinomial((self.hand == self.hand[first, None]) * (self.held_out + 1e-6), each, True)
        return self._of_hand(self.hand[first].repeat_interleave(each)).view(n, each)

    def shapes_of(self, characters: str, n: int) -> Tensor:
        """(n,) glyph numbers of bare shapes of characters drawn from `characters`, or -1 where the pack has none."""
        numbers = torch.tensor([self._number.get(char, -1) for char in characters])[
            torch.randint(len(characters), (n,))
        ]
        glyphs = self._of_character(numbers.clamp(min=0))
        return glyphs.where((numbers >= 0) & (glyphs < len(self._shapes)), -1)

    def tiles(self, glyphs: Tensor) -> Tensor:
        """(n, 1, T, T) as the pack has them."""
        glyphs = glyphs.to(self.device)
        rubbed = glyphs >= len(self._shapes)
        tiles = unpack(self._shapes[glyphs.where(~rubbed, 0)])
        tiles[rubbed] = self._rubbed[glyphs[rubbed] - len(self._shapes), None] / TONE_STEPS - 0.5
        return tiles

    def rub(self, glyphs: Tensor, misfit: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Intact rubbings of `glyphs` and their strokes, (n, 1, size, size) each."""
        canvas = Canvas(len(glyphs), self.size, self.size, self.size, self.device)
        is_font, inked = (
            flags.to(self.device).float().view(-1, 1, 1, 1)
            for flags in (self.is_font[glyphs], glyphs >= len(self._shapes))
        )
        placed = carving.distort(self.tiles(glyphs), canvas, 0.55 + 0.45 * is_font, misfit)
        strokes = torch.lerp(carving.chisel(placed, canvas), placed, inked)
        # A real rubbing keeps its own ink, under a little new grain.
        rubbing = torch.lerp(carving.ink(strokes, canvas), placed + canvas.uniform(0, 0.06) * canvas.noise(50), inked)
        blur = 0.004 + canvas.chance(0.45) * canvas.uniform(0, 0.02) * (1 - 0.4 * inked)
        return carving.scan(rubbing, strokes, canvas, blur)

    def batch(self, glyphs: Tensor, misfit: Tensor | None = None) -> Rubbed:
        intact, strokes = self.rub(glyphs, misfit)
        return Rubbed(intact, strokes, *damage(intact, self.outlines))

    def font_guides(self, characters: Tensor, hands: Tensor) -> tuple[Tensor, Tensor]:
        """Each character in the font given for it, (n, 1, size, size), and whether that font has it, (n,)."""
        glyphs = self._font_glyph[hands, characters]
        found = (glyphs >= 0).to(self.device)
        tiles = functional.interpolate(self.tiles(glyphs.clamp(min=0)), self.size, mode="bilinear", antialias=True)
        return tiles * found.view(-1, 1, 1, 1), found

    def glyphs_by(self, keys: Tensor, count: int) -> Callable[[Tensor], Tensor]:
        """A function that draws, for each key, a training glyph that has it, or -1. `keys` gives each glyph's."""
        order = keys.argsort(stable=True)
        weight = self.weight[order].double()
        running = weight.cumsum(0)
        totals = torch.zeros(count, dtype=torch.double).index_add_(0, keys[order], weight)
        starts = totals.cumsum(0) - totals

        def draw(wanted: Tensor) -> Tensor:
            points = starts[wanted] + totals[wanted] * (0.001 + 0.998 * torch.rand(len(wanted)))
            return order[torch.searchsorted(running, points).clamp(max=len(order) - 1)].where(totals[wanted] > 0, -1)

        return draw

    def _weights(self) -> Tensor:
        """Favour common characters and small hands, so that no one font or book of glyphs sets the style."""
        weight = torch.bincount(self.hand)[self.hand] ** -0.4
        weight *= torch.where(self.is_font, (self.character + 300) ** -0.7, 1)
        weight *= torch.where(self.hand < 2, 0.2, 1)  # The guide fonts are typefaces: no stone looks like them.
        weight *= torch.where(torch.from_numpy(self.pack.favoured)[self.hand], FAVOUR, 1)
        for group, share in ((self.is_font, 1 - REAL_SHARE), (~self.is_font, REAL_SHARE)):
            weight[group] *= share / weight[group].sum()
        return weight
