"""A cloze model: one tower reads the text before each place and one the text after, so neither sees the answer.

Every place of a passage is then a training example, where a masked Transformer would learn from one in seven.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.networks.presets import Preset

DILATIONS = (1, 1, 2, 4)
"""Each block looks back this far, so a tower sees nine characters."""


class Gated(nn.Module):
    """A residual block over (n, length, width) that mixes each place with the one `back` before it."""

    def __init__(self, width: int, back: int) -> None:
        super().__init__()
        self.back, self.norm = back, nn.RMSNorm(width)
        self.mix, self.out = nn.Linear(2 * width, 2 * width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        normal = self.norm(x := x.float())
        value, gate = self.mix(torch.cat([normal, _delayed(normal, self.back)], -1)).chunk(2, -1)
        return x.add(self.out(value * functional.silu(gate)))


class Language(nn.Module):
    """Knows `characters` characters, and one more that stands for all others."""

    def __init__(self, preset: Preset, characters: int) -> None:
        super().__init__()
        width = preset.embedding
        self.character = nn.Parameter(0.1 * torch.randn(characters + 1, width))
        self.bias = nn.Parameter(torch.zeros(characters + 1))
        self.before, self.after = (
            nn.Sequential(nn.Linear(width, width), *(Gated(width, back) for back in DILATIONS), nn.RMSNorm(width))
            for _ in range(2)
        )
        self.join, self.out = nn.Linear(2 * width, 6 * width), nn.Linear(3 * width, width)

    def forward(self, embedded: Tensor) -> Tensor:
        """From rows of `character`, or blends of them, (n, length, width) to logits (n, length, characters + 1).

        A row of zeros is a place that is not read, or lies beyond the text.
        """
        before = self.before(_delayed(4 * embedded, 1))
        after = self.after(_delayed(4 * embedded.flip(1), 1)).flip(1)
        value, gate = self.join(torch.cat([before, after], -1)).chunk(2, -1)
        return functional.linear(self.out(value * functional.silu(gate)), self.character, self.bias)


def _delayed(x: Tensor, places: int) -> Tensor:
    return functional.pad(x, (0, 0, places, 0))[:, :-places]
