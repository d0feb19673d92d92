"""Bernoulli diffusion: going forward, each pixel is replaced by a fair coin with a chance that grows with the step."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

KEPT = (1.0, 0.5, 0.22, 0.09, 0.0)
"""The chance that a pixel has not been replaced by step t. A stroke spans many pixels, so it outlives most of them."""
STEPS = len(KEPT) - 1

type Predict = Callable[[Tensor, Tensor], Tensor]
"""From a noisy image (n, 1, height, width) and its steps (n,) to logits of the clean one."""


def kept(t: Tensor) -> Tensor:
    return torch.tensor(KEPT, device=t.device)[t].view(-1, 1, 1, 1)


def noised(clean: Tensor, t: Tensor) -> Tensor:
    return torch.bernoulli(0.5 + kept(t) * (clean - 0.5))


def posterior(noisy: Tensor, clean: Tensor, t: Tensor) -> Tensor:
    """The chance that each pixel was 1 a step earlier. `clean` is the chance that it was 1 at the start."""
    onward = 0.5 + kept(t) / kept(t - 1) * (noisy - 0.5)
    if_one, if_zero = (0.5 + sign * kept(t - 1) / 2 for sign in (1, -1))
    from_one, from_zero = (onward * p / (onward * p + (1 - onward) * (1 - p)) for p in (if_one, if_zero))
    return torch.lerp(from_zero, from_one, clean)


def divergence(logits: Tensor, clean: Tensor, noisy: Tensor, t: Tensor) -> Tensor:
    """For each pixel: KL from the true posterior to the predicted one, plus the cross-entropy of the prediction itself.

    The noisiest steps have almost no KL, and it is they that decide where the strokes go.
    """
    true, predicted = (posterior(noisy, start, t).clamp(1e-5, 1 - 1e-5) for start in (clean, logits.sigmoid()))
    kl = true * (true / predicted).log() + (1 - true) * ((1 - true) / (1 - predicted)).log()
    return kl + functional.binary_cross_entropy_with_logits(logits, clean, reduction="none")


def sample(predict: Predict, like: Tensor, generator: torch.Generator) -> list[Tensor]:
    """Each step's prediction of the clean image, as chances. The coins are tossed on the CPU, so devices agree."""
    chance, predictions = torch.full_like(like, 0.5), []
    for step in range(STEPS, 0, -1):
        noisy = (torch.rand(like.shape, generator=generator).to(like.device) < chance).float()
        t = torch.full((len(like),), step, device=like.device)
        predictions.append(predict(noisy, t).sigmoid())
        chance = posterior(noisy, predictions[-1], t)
    return predictions
