"""Orpaint's denoiser (Meng et al. 2025): a U-Net with visual state space blocks where others attend."""

from __future__ import annotations

import math
from functools import cache
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.networks.layers import conv
from taben.engine.networks.presets import Preset
from taben.engine.orpaint.scan import selective_scan

STATES, STRIDE = 16, 2
LEVEL_FEATURES = 64

type Mixer = Literal["es2d", "full", "attention"]
"""What relates distant places: a scan of each interleaved sub-grid, four scans of the whole map, or attention."""


class Orpaint(nn.Module):
    def __init__(self, preset: Preset, mixer: Mixer = "es2d") -> None:
        super().__init__()
        w2, w4, w8 = preset.bones

        def mix(width: int) -> nn.Module:
            return SelfAttention(width) if mixer == "attention" else Vss(width, STRIDE if mixer == "es2d" else 1)

        self.level = nn.Sequential(nn.Linear(16, LEVEL_FEATURES), nn.SiLU(), nn.Linear(LEVEL_FEATURES, LEVEL_FEATURES))
        self.stem = nn.Sequential(nn.PixelUnshuffle(2), conv(4, w2))
        self.to_4, self.to_8 = conv(w2, w4, stride=2), conv(w4, w8, stride=2)
        self.from_8, self.from_4 = conv(w8, w4, 1), conv(w4, w2, 1)
        self.blocks = nn.ModuleList(Block(width) for width in (w2, w4, w8, w8, w4, w2, w2))
        self.mixers = nn.ModuleList(mix(width) for width in (w4, w8, w8, w4))
        self.out = nn.Sequential(nn.SiLU(), nn.Conv2d(w2, 4, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, noisy: Tensor, angle: Tensor) -> Tensor:
        """The clean image, from (n, 1, height, width) with sides that are multiples of 16, at `angle` (n, 1, 1, 1)."""
        blocks, mixers = self.blocks, self.mixers
        phases = angle.view(-1, 1) * 1.6 ** torch.arange(8, device=angle.device)
        level = functional.silu(self.level(torch.cat([phases.cos(), phases.sin()], 1)))
        # Bone is mostly ground, and with that taken off, the zeros beyond the edges are ground too.
        x_2 = blocks[0](self.stem(noisy + angle.cos()).contiguous(memory_format=torch.channels_last), level)
        x_4 = mixers[0](blocks[1](self.to_4(x_2), level))
        x_8 = mixers[2](blocks[3](mixers[1](blocks[2](self.to_8(x_4), level)), level))
        x_4 = mixers[3](blocks[4](x_4 + _doubled(self.from_8(x_8)), level))
        x_2 = blocks[6](blocks[5](x_2 + _doubled(self.from_4(x_4)), level), level)
        velocity: Tensor = self.out(x_2).float()
        return angle.cos() * noisy - angle.sin() * velocity


class Block(nn.Module):
    """A residual block that is told the level of noise."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = conv(width, width), conv(width, width)
        self.told = nn.Linear(LEVEL_FEATURES, 2 * width)
        nn.init.constant_(self.second.get_parameter("1.weight"), 0.3)

    def forward(self, x: Tensor, level: Tensor) -> Tensor:
        scale, shift = self.told(level)[..., None, None].chunk(2, 1)
        return x.add(self.second(functional.silu(self.first(x) * (1 + scale) + shift)))


class Vss(nn.Module):
    """A visual state space block. With a `stride` over 1 it scans by ES2D."""

    def __init__(self, width: int, stride: int) -> None:
        super().__init__()
        self.stride, self.rank, scans = stride, math.ceil(width / 16), max(stride**2, 4)
        self.norm, self.scanned_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.into, self.out = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.local = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.select = nn.Parameter(torch.randn(scans, width, self.rank + 2 * STATES) / width**0.5)
        self.to_delta = nn.Parameter(torch.randn(scans, self.rank, width) / self.rank**0.5)
        self.delta_bias = nn.Parameter((0.001 * 100 ** torch.rand(scans, 1, width)).expm1().log())
        self.a_log = nn.Parameter(torch.arange(1.0, STATES + 1).log().repeat(scans, width, 1))
        self.d = nn.Parameter(torch.ones(scans, width))

    def forward(self, x: Tensor) -> Tensor:
        inner, gate = self.into(self.norm(x.movedim(1, -1))).chunk(2, -1)
        cells = functional.silu(self.local(inner.movedim(-1, 1))).movedim(1, -1).flatten(1, 2)
        paths = _paths(x.shape[2], x.shape[3], self.stride, x.device)
        u = cells.index_select(1, paths.flatten()).view(len(x), *paths.shape, -1)
        delta, b, c = torch.split(u @ self.select, [self.rank, STATES, STATES], -1)
        y = selective_scan(
            u, functional.softplus(delta @ self.to_delta + self.delta_bias), -self.a_log.exp(), b, c, self.d
        )
        y = y.flatten(1, 2).index_select(1, paths.flatten().argsort()).view(*gate.shape[:3], -1, gate.shape[3]).sum(3)
        return x.add(self.out(self.scanned_norm(y) * functional.silu(gate)).movedim(-1, 1))


class SelfAttention(nn.Module):
    """Unlike `layers.Attention`, it never holds all its scores, so it can take a whole image."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.into, self.out = nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, x: Tensor) -> Tensor:
        projected = self.into(self.norm(x.flatten(2).mT)).unflatten(-1, (3, -1, 32))
        attended = functional.scaled_dot_product_attention(*projected.permute(2, 0, 3, 1, 4))
        return x.add(self.out(attended.transpose(1, 2).flatten(2)).mT.view_as(x))


@cache
@torch.inference_mode(False)
def _paths(height: int, width: int, stride: int, device: torch.device) -> Tensor:
    """(scans, length): the cells that each scan visits. They go by rows and by columns, forwards and backwards."""
    cells = torch.arange(height * width, device=device).view(height, width)
    grids = [cells[y::stride, x::stride] for y in range(stride) for x in range(stride)] if stride > 1 else [cells] * 4
    paths = ((grid.T if number % 2 else grid).flatten() for number, grid in enumerate(grids))
    return torch.stack([path.flip(0) if number % 4 > 1 else path for number, path in enumerate(paths)])


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2).to(x.dtype)
