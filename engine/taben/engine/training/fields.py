"""Random numbers, noise and blur for batches of planes, (n, 1, height, width).

All randomness in synthesis comes from torch's generator, so one seed fixes a batch.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Canvas:
    """A batch of planes on which one character's frame is `unit` pixels wide."""

    n: int
    height: int
    width: int
    unit: float
    device: torch.device

    @classmethod
    def of(cls, planes: Tensor, unit: float | None = None) -> Canvas:
        n, _, height, width = planes.shape
        return cls(n, height, width, unit or width, planes.device)

    def uniform(self, low: float, high: float) -> Tensor:
        """One number a plane, (n, 1, 1, 1), as from all the draws below."""
        return low + (high - low) * torch.rand(self.n, 1, 1, 1, device=self.device)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self, spread: float) -> Tensor:
        return spread * torch.randn(self.n, 1, 1, 1, device=self.device)

    def chance(self, probability: float) -> Tensor:
        return (self.uniform(0, 1) < probability).float()

    def noise(self, across: float, down: float | None = None) -> Tensor:
        """Smooth noise of about unit spread, with this many bumps to a character."""
        rows = max(2, round((down or across) * self.height / self.unit))
        columns = max(2, round(across * self.width / self.unit))
        coarse = torch.randn(self.n, 1, rows, columns, device=self.device)
        return _enlarger(rows, self.height, self.device).T @ coarse @ _enlarger(columns, self.width, self.device)

    def coordinates(self) -> tuple[Tensor, Tensor]:
        """x (1, 1, 1, width) and y (1, 1, height, 1), in characters from the centre."""
        x, y = ((torch.arange(n, device=self.device) + 0.5 - n / 2) / self.unit for n in (self.width, self.height))
        return x.view(1, 1, 1, -1), y.view(1, 1, -1, 1)

    def blur(self, planes: Tensor, sigma: Tensor | float) -> Tensor:
        """Gaussian blur, with `sigma` in characters. Two matrix products allow a sigma for each plane."""
        down, across = (_gaussian(length, sigma * self.unit, self.device) for length in (self.height, self.width))
        return down @ planes @ across.mT


def step(field: Tensor, sharpness: Tensor | float) -> Tensor:
    """1 where `field` is positive, with an edge 1 / `sharpness` wide."""
    return (field * sharpness + 0.5).clamp(0, 1)


def dilate(planes: Tensor, reach: int) -> Tensor:
    for _ in range(reach):
        padded = functional.pad(planes, (1, 1, 1, 1))
        rows = padded[..., :-2, :].maximum(padded[..., 1:-1, :]).maximum(padded[..., 2:, :])
        planes = rows[..., :-2].maximum(rows[..., 1:-1]).maximum(rows[..., 2:])
    return planes


def resample(planes: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """`planes` at the places `x` and `y` (n, 1, height, width), which run from -0.5 to 0.5 across them."""
    grid = 2 * torch.stack([x + 0 * y, y + 0 * x], dim=-1)[:, 0]
    return functional.grid_sample(planes, grid, align_corners=False)


def overlap(drawn: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    """(n,) intersection over union inside the mask."""
    both, total = ((planes * mask).sum((1, 2, 3)) for planes in (drawn.minimum(truth), drawn + truth))
    return (both + 1) / (total - both + 1)


def unpack(bits: Tensor) -> Tensor:
    """(n, T, T / 8) bytes to (n, 1, T, T) planes."""
    shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=bits.device)
    return ((bits[..., None] >> shifts) & 1).flatten(-2)[:, None].float()


@cache
def _enlarger(coarse: int, fine: int, device: torch.device) -> Tensor:
    """(coarse, fine) weights that interpolate white noise and keep its spread."""
    places = (torch.arange(fine, device=device) + 0.5) * coarse / fine - 0.5
    weights = (-2 * (torch.arange(coarse, device=device)[:, None] - places).square()).clamp(min=-30).exp()
    return functional.normalize(weights, dim=0)


def _gaussian(length: int, spread: Tensor | float, device: torch.device) -> Tensor:
    places = torch.arange(length, device=device)
    # The floor keeps the tails out of the subnormal numbers, on which a CPU crawls.
    return (-0.5 * ((places[:, None] - places) / spread).square()).clamp(min=-30).softmax(-1)
