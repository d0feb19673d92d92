"""Gaussian diffusion, and RePaint. A level of noise is an angle: the image is `cos·clean + sin·noise`."""

from __future__ import annotations

from torch import Tensor

QUIETEST, NOISIEST = 0.006, 1.54


def noised(clean: Tensor, angle: Tensor, noise: Tensor) -> Tensor:
    return angle.cos() * clean + angle.sin() * noise
