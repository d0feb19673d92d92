"""Filling holes with a model that has never seen one: RePaint (Lugmayr et al. 2022), and a quick form of it."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from math import atan, cos, sin, tan

import numpy as np
import torch
from torch import Tensor

from taben.engine.orpaint.diffusion import NOISIEST, QUIETEST
from taben.engine.orpaint.windows import Scene
from taben.engine.progress import advance
from taben.engine.restoring.values import Schedule

SPREADS = (*np.geomspace(5, 0.6, 7).tolist(), 0.25)
"""The quick sampler's levels of noise, as its ratio to the image."""
PULL, FURTHEST = 4.0, 1.0
"""How hard what is sound pulls on a hole, and the most that it may move a pixel in one step."""
START = -0.6
"""The tone at which a hole begins: mostly ground."""

type Network = Callable[[Tensor, Tensor], Tensor]
"""From noisy windows and their angles to clean windows."""


def levels(schedule: Schedule) -> Iterator[int]:
    """The levels of noise in the order that RePaint visits them. Each step down from one is a call of the network."""
    steps, jump, resamples = schedule
    returns, level = dict.fromkeys(range(0, steps - jump, jump), resamples - 1), steps
    while level > 0:
        yield (level := level - 1)
        if returns.get(level):
            returns[level] -= 1
            yield (level := level + jump)


def repaint(network: Network, scene: Scene, schedule: Schedule) -> Tensor:
    angles = [*np.linspace(QUIETEST, NOISIEST, schedule.steps)[list(levels(schedule))].tolist(), 0.0]
    x = scene.noise()
    for number, (now, then) in enumerate(pairwise(angles)):
        if then > now:
            kept = cos(then) / cos(now)
            x = kept * x + (1 - kept**2) ** 0.5 * scene.noise()
        else:
            x = torch.where(scene.unknown, x, cos(now) * scene.known + sin(now) * scene.noise())
            clean, kept = scene.through(partial(_denoised, network, now, number / len(angles)), x), tan(then) / tan(now)
            noise = kept * (x - cos(now) * clean) / sin(now) + (1 - kept**2) ** 0.5 * scene.noise()
            x = cos(then) * clean + sin(then) * noise
    return x


def quick(network: Network, scene: Scene) -> Tensor:
    """RePaint goes down each step many times, so that a hole comes to agree with its surroundings by chance.

    This asks the network's gradient what would make it agree, and goes down once.
    """
    clean = torch.where(scene.unknown, START, scene.known)
    for number, angle in enumerate(map(atan, SPREADS)):
        work = partial(_pulled if number < len(SPREADS) - 1 else _denoised, network, angle, number / len(SPREADS))
        drawn = scene.through(work, cos(angle) * clean + sin(angle) * scene.noise())
        clean = torch.where(scene.unknown, drawn, scene.known)
    return clean


def _denoised(network: Network, angle: float, done: float, noisy: Tensor, *_: Tensor) -> Tensor:
    advance("Restoring", done)
    return network(noisy, noisy.new_full((len(noisy), 1, 1, 1), angle))


def _pulled(network: Network, angle: float, done: float, noisy: Tensor, known: Tensor, unknown: Tensor) -> Tensor:
    """Denoised, and moved the way that would have let the network see the sound pixels more truly."""
    with torch.enable_grad():
        clean = _denoised(network, angle, done, noisy.requires_grad_())
        (slope,) = torch.autograd.grad(((clean - known) * ~unknown).square().sum(), noisy)
    return clean.detach() - (PULL * sin(angle) * slope).clamp(-FURTHEST, FURTHEST)
