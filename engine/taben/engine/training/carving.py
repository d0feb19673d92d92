"""From a glyph to a rubbing of it: proportions, stroke weight, chisel and ink."""

from __future__ import annotations

import torch
from torch import Tensor

from taben.engine.training.fields import Canvas, dilate, resample, step

OVERSCAN = 1.03
"""A box that fits well is still a little looser than a tile's."""


def misfits(canvas: Canvas) -> Tensor:
    """(n, 4): how a box is drawn wrong, as shares of the frame: too wide, too tall, too far right, too far down."""
    careless = 1 + canvas.chance(0.35) + 2 * canvas.chance(0.12)
    return torch.cat([careless * canvas.normal(spread) for spread in (0.022, 0.022, 0.011, 0.011)], 1).flatten(1)


def distort(tiles: Tensor, canvas: Canvas, freedom: Tensor, misfit: Tensor | None = None) -> Tensor:
    """Resample (n, 1, T, T) tiles onto `canvas` with another slant and proportions, in a box that fits less well.

    `freedom` (n, 1, 1, 1) is 1 for fonts, which need the irregularity that real hands already have.
    """
    x, y = canvas.coordinates()
    wide, tall, right, down = (misfits(canvas) if misfit is None else misfit).T[..., None, None, None]
    u, v = x * (OVERSCAN + wide) + right, y * (OVERSCAN + tall) + down
    inner_x, inner_y = 1 - 4 * x.square(), 1 - 4 * y.square()
    freedom = freedom * canvas.uniform(0.6, 1.7)
    u = u + y * canvas.normal(0.035) + freedom * inner_x * (canvas.normal(0.025) + 0.017 * canvas.noise(3))
    v = v + x * canvas.normal(0.045) + freedom * inner_y * (canvas.normal(0.025) + 0.017 * canvas.noise(3))
    return resample(tiles, u + 0.004 * freedom * canvas.noise(7), v + 0.004 * freedom * canvas.noise(7))


def chisel(shapes: Tensor, canvas: Canvas) -> Tensor:
    """Vary the stroke weight and roughen the edges. Thinning follows the local peak, so that hairlines survive it."""
    bold = canvas.chance(0.15)
    soft = canvas.blur(shapes, canvas.uniform(0.010, 0.019) + bold * canvas.uniform(0, 0.008))
    relief = soft / dilate(soft, max(1, round(canvas.unit / 32))).clamp(min=0.35)
    edge = torch.lerp(canvas.uniform(0.36, 0.8), canvas.uniform(0.22, 0.45), bold) + canvas.uniform(
        0, 0.04
    ) * canvas.noise(4)
    return step(relief * (1 + canvas.log_uniform(0.01, 0.11) * canvas.noise(26)) - edge, 3.0 * canvas.unit / 64)


def ink(strokes: Tensor, canvas: Canvas) -> Tensor:
    """Rub bare strokes: mottled paper in the cuts, and grain, streaks and pits in the ground."""
    paper = 1 + canvas.log_uniform(0.01, 0.14) * canvas.noise(20) + canvas.uniform(0, 0.1) * canvas.noise(4)
    fibres = torch.where(canvas.chance(0.5) > 0, canvas.noise(14, 48), canvas.noise(48, 14))
    grain = torch.lerp(canvas.noise(56), fibres, canvas.uniform(0, 0.8)) + canvas.uniform(0, 0.6) * canvas.noise(22)
    patchy = grain + 0.45 * canvas.noise(5)
    pale = canvas.chance(0.1)  # Ink that was dabbed on thinly covers barely more than half of the ground.
    pits = step(patchy - torch.lerp(canvas.uniform(1.0, 3.6), canvas.uniform(0.1, 1.2), pale), 0.9)
    pits = pits * canvas.uniform(0.3, 1)
    ground = canvas.log_uniform(0.008, 0.11) * grain + canvas.uniform(0, 0.05) * canvas.noise(3) + pits
    return torch.lerp(ground, paper, strokes)


def levels(tones: Tensor) -> tuple[Tensor, Tensor]:
    """The ground's tone and the contrast, (n, 1, 1, 1) each: `imaging.levels` for a batch."""
    flat = tones.flatten(1)
    cut = flat.amax(1) * 0.45
    total = flat.sum(1)
    for _ in range(2):
        light = flat > cut[:, None]
        count, light_total = light.sum(1), (flat * light).sum(1)
        stroke, ground = light_total / count.clamp(min=1), (total - light_total) / (flat.shape[1] - count).clamp(min=1)
        cut = (stroke + ground) / 2
    return ground.view(-1, 1, 1, 1), (stroke - ground).clamp(min=0.1).view(-1, 1, 1, 1)


def scan(rubbing: Tensor, strokes: Tensor, canvas: Canvas, blur: Tensor) -> tuple[Tensor, Tensor]:
    """Blur as a small or soft scan does and normalise. Returns the tones, and where a reader would see strokes."""
    tones, strokes = canvas.blur(torch.cat([rubbing, strokes], 1), blur).chunk(2, 1)
    ground, contrast = levels(tones)
    seen = step((strokes - ground) / contrast - 0.5, 3.0)
    tones = (tones - ground) / contrast * (1 + canvas.normal(0.05)) + canvas.normal(0.015)
    return tones.clamp(-0.5, 1.5), seen
