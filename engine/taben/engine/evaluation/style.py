"""The style score: how often a classifier of the set's own styles, fitted to its intact characters, is right."""

from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.encoders.network import Encoders
from taben.engine.networks.device import Device
from taben.engine.networks.weights import Weights
from taben.engine.restoring.framing import Framing

AT_ONCE, FOLDS, RIDGE = 32, 5, 100.0
TEXTURE_LEVELS = 2
"""Deeper levels tell more of which character it is than of how it was written."""


class Textures:
    def __init__(self, encoders: Weights, device: Device) -> None:
        network = Encoders.loaded(encoders, device)
        self._backbone, self._size, self._place = network.glyph.backbone, encoders.preset.size, device.place

    def __call__(self, framings: Iterable[Framing]) -> list[Tensor]:
        """For each character, the mean and the spread of each channel of the recogniser's first levels."""
        found: list[Tensor] = []
        for some in batched(framings, AT_ONCE, strict=False):
            levels = self._backbone(torch.from_numpy(np.array([f.tiles(self._size) for f in some])).to(self._place))
            moments = [moment for level in levels[:TEXTURE_LEVELS] for moment in torch.std_mean(level, (2, 3))]
            found += torch.cat(moments, 1).cpu()
        return found


def can_be_learnt(styles: Sequence[str]) -> bool:
    return bool(np.sum(np.unique(styles, return_counts=True)[1] >= FOLDS) > 1)


def style_score(shown: Sequence[Tensor], intact: Sequence[Tensor], styles: Sequence[str]) -> float:
    """By ridge regression, in folds, so that no character is judged by a classifier that saw its intact self."""
    labels = torch.from_numpy(np.unique(styles, return_inverse=True)[1])
    folds = labels.argsort(stable=True).argsort() % FOLDS
    known, judged = (torch.stack(list(features)).double() for features in (intact, shown))
    targets, right = functional.one_hot(labels).double(), 0
    for aside in (folds == fold for fold in range(FOLDS)):
        spread, mean = torch.std_mean(known[~aside], 0)
        fitted, tried = (
            (rows - mean) / (spread + 0.01 * spread.mean() + 1e-9) for rows in (known[~aside], judged[aside])
        )
        weights = torch.linalg.solve(fitted.T @ fitted + RIDGE * torch.eye(len(mean)), fitted.T @ targets[~aside])
        right += int(((tried @ weights + targets[~aside].mean(0)).argmax(1) == labels[aside]).sum())
    return right / len(labels)
