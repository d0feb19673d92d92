"""A fully convolutional detector of characters of `SMALLEST` to `LARGEST` pixels, light on dark."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.networks.layers import Backbone, Fusion, Residual
from taben.engine.networks.presets import Preset

SMALLEST, USUAL, LARGEST = 12, 32, 76
CELL, DEEPEST_CELL = 4, 16
"""Pixels to a cell of the output, and of the deepest level, of which an input's sides must be multiples."""
FAINTEST = 0.012
"""Tones that spread less than this are not amplified further, so that a blank sheet stays blank."""


class Found(NamedTuple):
    centres: Tensor
    """(n, 1, rows, columns) logits: how near each cell is to a character's centre."""
    boxes: Tensor
    """(n, 4, rows, columns): that character's box, in pixels."""
    damage: Tensor
    """(n, 1, height, width) logits: spalls, cracks and other damage that took no ink."""


class Layout(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        c2, c4, c8, c16 = preset.page
        self.backbone = Backbone(preset.page, inputs=1)
        self.whole = Residual(c16, dilation=2)
        self.fuse_8, self.fuse_4 = Fusion(c16, c8, c8, 1, 1), Fusion(c8, c4, c4, 1, 1)
        self.fuse_2 = Fusion(c4, c2, c2, 0, 2)
        self.box = nn.Conv2d(c4, 4, 1)
        for parameter in self.box.parameters():
            nn.init.zeros_(parameter)

    def forward(self, grey: Tensor, *, mapped: bool = True) -> Found:
        """From (n, 1, height, width) tones between 0 and 1. Unless `mapped`, the damage is left empty."""
        level_2, level_4, level_8, level_16 = self.backbone(_standardised(grey))
        x_4 = self.fuse_4(self.fuse_8(self.whole(level_16), level_8), level_4)
        with torch.autocast(grey.device.type, enabled=False):
            shift, size = self.box(x_4.float()).chunk(2, 1)
        centre, half = cell_centres(x_4) + CELL * shift, USUAL / 2 * (size / 2).exp()
        damage = self.fuse_2.picture(self.fuse_2(x_4, level_2)).float() if mapped else grey[:, :, :0]
        return Found(self.fuse_4.picture(x_4).float() - 3, torch.cat([centre - half, centre + half], 1), damage - 3)


def cell_centres(cells: Tensor) -> Tensor:
    """(2, rows, columns): x and y in pixels."""
    y, x = (CELL * (torch.arange(n, device=cells.device) + 0.5) for n in cells.shape[-2:])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"))


def _standardised(grey: Tensor) -> Tensor:
    """Against the tones of the few characters about each pixel, so that ink, lighting and depth do not matter."""
    with torch.autocast(grey.device.type, enabled=False):
        moments = functional.avg_pool2d(torch.cat([grey, grey.square()], 1), DEEPEST_CELL)
        mean, square = functional.avg_pool2d(moments, 5, 1, 2, count_include_pad=False).chunk(2, 1)
        spread = (square - mean.square()).clamp(min=0).sqrt() + FAINTEST
        mean, spread = functional.interpolate(torch.cat([mean, spread], 1), grey.shape[-2:], mode="bilinear").chunk(
            2, 1
        )
        return (grey - mean) / spread
