"""Muon for convolutions as well as matrices. torch's own takes only matrices, and always works in bfloat16."""

from __future__ import annotations

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
WEIGHT_DECAY = 0.05


class Muon(torch.optim.Optimizer):
    """Steps along the momentum made orthogonal, scaled so that it can share AdamW's learning rate."""

    def __init__(self, parameters: Iterable[Tensor], precision: torch.dtype) -> None:
        super().__init__(parameters, {"lr": 0.0})
        self.precision = precision

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                if "momentum" not in self.state[weight]:
                    self.state[weight]["momentum"] = torch.zeros_like(weight)
                momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
                # Inputs last is how a channels-last kernel lies in memory, so no copy is made.
                ahead = weight.grad.lerp(momentum, MOMENTUM).movedim(1, -1)
                update = _orthogonal(ahead.flatten(1).to(self.precision))
                weight.mul_(1 - group["lr"] * WEIGHT_DECAY)
                weight.add_(
                    update.view(ahead.shape).movedim(-1, 1), alpha=-group["lr"] * 0.2 * max(update.shape) ** 0.5
                )


def _orthogonal(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value near 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    x = matrix.T if tall else matrix
    x = x / (x.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return (x.T if tall else x).contiguous()
