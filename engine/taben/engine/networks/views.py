"""Seeing a character through several slightly different frames, whose errors then cancel."""

from functools import cache, partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

VIEWS = 2
LARGEST_SHIFT = 0.03


class Views:
    """Affine maps near the identity, in opposite pairs so that together they lean no way."""

    def __init__(self, seed: int, device: torch.device) -> None:
        self.seed = seed
        offsets = np.zeros((VIEWS // 2, 3, 3))
        offsets[:, :2] = np.random.default_rng(seed).uniform(-LARGEST_SHIFT, LARGEST_SHIFT, (VIEWS // 2, 2, 3))
        maps = np.eye(3) + np.concatenate([offsets, -offsets])
        self._there, self._back = (
            cache(partial(_grid, torch.tensor(matrices[:, :2], dtype=torch.float32, device=device)))
            for matrices in (maps, np.linalg.inv(maps))
        )

    def look(self, planes: Tensor) -> Tensor:
        """(channels, 2 size, 2 size) to (VIEWS, channels, size, size). Halving last keeps them sharp."""
        return functional.avg_pool2d(_resample(planes.expand(VIEWS, -1, -1, -1), self._there(planes.shape[-1])), 2)

    def merge(self, planes: Tensor, size: int) -> Tensor:
        """(VIEWS, channels, side, side), one from each view, to their mean (channels, size, size) in the true frame."""
        return _resample(planes, self._back(size)).mean(0)


@torch.inference_mode(False)
def _grid(maps: Tensor, size: int) -> Tensor:
    """(VIEWS, size, size, 2). `affine_grid` gives the same, several times more slowly."""
    axis = (2 * torch.arange(size, device=maps.device) + 1) / size - 1
    across, down, shift = maps.mT[:, :, None, None].unbind(1)
    return across * axis[:, None] + (down * axis[:, None, None] + shift)


def _resample(planes: Tensor, grid: Tensor) -> Tensor:
    with torch.autocast(planes.device.type, enabled=False):
        return functional.grid_sample(planes, grid, align_corners=False)
