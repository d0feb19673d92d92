"""Filling holes with a model that has never seen one: RePaint (Lugmayr et al. 2022), and a short form of it."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import atan, cos, sin, tan

import numpy as np
import torch
from torch import Tensor

from taben.engine.orpaint.diffusion import NOISIEST, QUIETEST
from taben.engine.orpaint.windows import Scene
from taben.engine.restoring.values import Schedule

STEPS = 24

type Denoise = Callable[[Tensor, float, float], Tensor]
"""From a noisy scene, its angle and the share of the work that is done, to the clean scene."""


def levels(schedule: Schedule) -> Iterator[int]:
    """The levels of noise in the order that RePaint visits them. Each step down from one is a call of the network."""
    steps, jump, resamples = schedule
    returns, level = dict.fromkeys(range(0, steps - jump, jump), resamples - 1), steps
    while level > 0:
        yield (level := level - 1)
        if returns.get(level):
            returns[level] -= 1
            yield (level := level + jump)


def repaint(denoise: Denoise, scene: Scene, schedule: Schedule) -> Tensor:
    angles = [*np.linspace(NOISIEST, QUIETEST, schedule.steps)[::-1][list(levels(schedule))].tolist(), 0.0]
    x = scene.noise()
    for number, (now, then) in enumerate(pairwise(angles)):
        if then > now:
            kept = cos(then) / cos(now)
            x = kept * x + (1 - kept**2) ** 0.5 * scene.noise()
        else:
            x = torch.where(scene.unknown, x, cos(now) * scene.known + sin(now) * scene.noise())
            clean, kept = denoise(x, now, number / len(angles)), tan(then) / tan(now)
            noise = kept * (x - cos(now) * clean) / sin(now) + (1 - kept**2) ** 0.5 * scene.noise()
            x = cos(then) * clean + sin(then) * noise
    return x


def quick(denoise: Denoise, scene: Scene) -> Tensor:
    clean = torch.where(scene.unknown, -0.6, scene.known)
    for number, spread in enumerate(np.geomspace(6, 0.3, STEPS).tolist()):
        angle = atan(spread)
        drawn = denoise(cos(angle) * clean + sin(angle) * scene.noise(), angle, number / STEPS)
        clean = torch.where(scene.unknown, drawn, scene.known)
    return clean
