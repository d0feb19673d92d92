"""Synthetic damage of every kind, and the masks that a user would paint over it."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor

from taben.engine.training.fields import Canvas, dilate, resample, step

type Harm = Callable[[Tensor, Canvas, Tensor], tuple[Tensor, Tensor]]
"""(tones, canvas, real spall outlines) to (what the damage looks like, where it lies)."""


def spall(tones: Tensor, canvas: Canvas, outlines: Tensor) -> tuple[Tensor, Tensor]:
    """A flake off the surface, or a blot of ink: generated, or with the outline of a real one."""
    u, v = _patch(canvas)
    where = _blob(canvas, u, v)
    if len(outlines):
        real = resample(outlines[torch.randint(len(outlines), (canvas.n,))], 0.43 * u, 0.43 * v)
        where = torch.lerp(where, step(real - 0.5, 2.0), canvas.chance(0.2))
    return _bare_or_inked(canvas), where


def crack(tones: Tensor, canvas: Canvas, outlines: Tensor) -> tuple[Tensor, Tensor]:
    _, across = _turned(canvas, canvas.uniform(0, math.pi))
    course = across + 0.05 * canvas.noise(3) + 0.012 * canvas.noise(12)
    width = canvas.log_uniform(0.012, 0.09) * (1 + 0.35 * canvas.noise(8))
    return _bare_or_inked(canvas, light=0.85), step(width - course.abs(), canvas.unit)


def grid(tones: Tensor, canvas: Canvas, outlines: Tensor) -> tuple[Tensor, Tensor]:
    """Lines ruled across the writing."""
    u, v = _turned(canvas, canvas.normal(0.03))
    pitch, width = canvas.uniform(0.6, 1.2), canvas.uniform(0.008, 0.03) + 0.003 * canvas.noise(16)
    distance = ((u % pitch) - pitch / 2).abs().minimum(((v % pitch) - pitch / 2).abs())
    return _bare_or_inked(canvas, light=0.9), step(width - distance, canvas.unit)


def scatter(tones: Tensor, canvas: Canvas, outlines: Tensor) -> tuple[Tensor, Tensor]:
    pits = canvas.noise(14) + 0.5 * canvas.noise(30) + 0.5 * canvas.noise(3) - canvas.uniform(0.7, 1.8)
    return _bare_or_inked(canvas, light=0.8), step(pits, 3.0)


def wear(tones: Tensor, canvas: Canvas, outlines: Tensor) -> tuple[Tensor, Tensor]:
    """The surface is rubbed down, so strokes fade into a mottled grey and leave traces."""
    faded = canvas.blur(tones, canvas.uniform(0.01, 0.035)) * canvas.uniform(0.15, 0.6)
    mottle = canvas.uniform(0, 0.5) + canvas.uniform(0.05, 0.25) * (canvas.noise(30) + 0.6 * canvas.noise(9))
    return faded + mottle, _blob(canvas, *_patch(canvas))


def missing_strokes(tones: Tensor, canvas: Canvas, outlines: Tensor) -> tuple[Tensor, Tensor]:
    """Some strokes are clogged with ink, and the ground between them is as it was."""
    clogged = dilate(step(tones - 0.3, 4.0), 1) * step(canvas.noise(4) + canvas.uniform(0.3, 2), 4.0)
    return torch.lerp(tones, 0.04 * canvas.noise(40), clogged), _blob(canvas, *_patch(canvas))


KINDS: dict[Harm, float] = {spall: 0.76, wear: 0.07, crack: 0.06, missing_strokes: 0.04, scatter: 0.04, grid: 0.03}
"""Each kind, and how often it is the one that strikes."""


def strike(tones: Tensor, outlines: Tensor, unit: float | None = None) -> tuple[Tensor, Tensor]:
    """Damage each of (n, 1, height, width) `tones` once. Returns the damaged tones and the exact mask.

    `outlines` (S, 1, T, T) are real spalls. `unit` is a character's size where a plane holds more than one.
    """
    kinds = torch.multinomial(torch.tensor(list(KINDS.values())), len(tones), replacement=True).to(tones.device)
    damaged, mask = tones.clone(), torch.zeros_like(tones)
    for number, harm in enumerate(KINDS):
        if len(rows := (kinds == number).nonzero()[:, 0]):
            chosen = tones[rows]
            look, where = harm(chosen, Canvas.of(chosen, unit), outlines)
            damaged[rows], mask[rows] = torch.lerp(chosen, look, (2 * where).clamp(max=1)), where
    return damaged.clamp(-0.5, 1.5), mask


def damage(tones: Tensor, outlines: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Damage each character once or twice. Returns the tones, a painted or detected mask, and the exact one."""
    canvas = Canvas.of(tones)
    damaged, mask = strike(tones, outlines)
    twice = torch.randperm(len(tones), device=tones.device)[: math.ceil(len(tones) / 4)]
    damaged[twice], second = strike(damaged[twice], outlines)
    mask[twice] = mask[twice].maximum(second)
    # A brush is rounder and wider than the damage, and leaves sound strokes to be seen under the mask.
    brushed = step(canvas.blur(mask, canvas.uniform(0.015, 0.06)) - canvas.uniform(0.08, 0.3), 8.0).maximum(mask)
    # Detection strays to either side of the edge, and takes in the strokes that run into the damage.
    near = canvas.blur(mask, canvas.uniform(0.015, 0.045))
    likely = near * (1 + canvas.uniform(0, 0.3) * canvas.noise(8) + canvas.uniform(0, 1) * damaged.clamp(0, 1))
    detected = step(likely - canvas.uniform(0.15, 0.5), 8.0)
    return damaged, torch.lerp(torch.lerp(mask, brushed, canvas.chance(0.35)), detected, canvas.chance(0.25)), mask


def _turned(canvas: Canvas, angle: Tensor) -> tuple[Tensor, Tensor]:
    """Axes at `angle` through a random point of the character in the middle."""
    x, y = canvas.coordinates()
    x = x - canvas.uniform(-0.3, 0.3)
    y = y - canvas.uniform(-0.3, 0.3)
    return x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()


def _patch(canvas: Canvas) -> tuple[Tensor, Tensor]:
    """Axes in which a random ellipse is the unit circle. A few swallow the whole character."""
    u, v = _turned(canvas, canvas.uniform(0, math.pi))
    radius = canvas.uniform(0.2, 0.37) + canvas.chance(0.05) * canvas.uniform(0, 0.5)
    stretch = canvas.uniform(1, 1.7)
    return u / (radius * stretch), v * stretch / radius


def _blob(canvas: Canvas, u: Tensor, v: Tensor) -> Tensor:
    ragged = canvas.uniform(0.02, 0.14) * (canvas.noise(6) + 0.5 * canvas.noise(16))
    return step(1 + ragged - u.hypot(v), canvas.log_uniform(0.08, 0.3) * canvas.unit)


def _bare_or_inked(canvas: Canvas, light: float = 0.68) -> Tensor:
    """Paper that took no ink, or, less often, solid ink."""
    texture = torch.lerp(canvas.noise(44), canvas.noise(16), canvas.uniform(0, 1)) + 0.3 * canvas.noise(6)
    bare = (canvas.uniform(0.75, 1.3) + canvas.uniform(0.03, 0.35) * texture).minimum(canvas.uniform(1, 1.5))
    return torch.lerp(canvas.normal(0.04) + canvas.log_uniform(0.01, 0.1) * texture, bare, canvas.chance(light))
