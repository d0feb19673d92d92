"""Windows of oracle bones: scraps of real rubbings, and hand copies of signs cut into real bare bone."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from taben.engine.training.fields import Canvas, dilate, resample, step
from taben.engine.training.pack import SCRAP, SCRAP_CORE, SCRAP_STEPS, SIGN, SIGN_STEPS, BonePack

REAL_SHARE = 0.4
STELE_SHARE, PLAIN_SHARE = 0.2, 0.15
"""Of the real windows: those from steles, and those from anywhere on a bone, be it outline, crack or grain."""


class Bones:
    def __init__(self, pack: BonePack, side: int, device: torch.device) -> None:
        self.pack, self._side, self._device = pack, side, device
        self._signs, self._scraps = (torch.from_numpy(tiles).to(device) for tiles in (pack.signs, pack.scraps))
        written, bare, stele, held_out = (
            torch.from_numpy(part).to(device).float() for part in (pack.written, pack.bare, pack.stele, pack.held_out)
        )
        bone, signs = (1 - stele) * (1 - held_out), 1 - STELE_SHARE - PLAIN_SHARE
        groups = (written * bone, signs), (bone, PLAIN_SHARE), (written * stele * (1 - held_out), STELE_SHARE)
        self._real = torch.stack([share * weight / (weight.sum() + 1e-9) for weight, share in groups]).sum(0) + 1e-12
        self._validation = written * held_out * (1.000001 - stele) + 1e-12
        self._grounds = bare * bone + 1e-12

    def windows(self, n: int, *, validation: bool = False) -> Tensor:
        """(n, 1, side, side), from ground at 0 to stroke at 1. Validation takes real rubbings that are held out."""
        if validation:
            return self._scrap(self._validation, n)
        real = math.ceil(REAL_SHARE * n) if len(self._signs) else n
        windows = [self._retoned(self._scrap(self._real, real)), *([self._carved(n - real)] if real < n else [])]
        return torch.cat(windows)[torch.randperm(n, device=self._device)]

    def _canvas(self, n: int) -> Canvas:
        """Its unit is a sign of the usual size."""
        return Canvas(n, self._side, self._side, 32, self._device)

    def _scrap(self, weights: Tensor, n: int) -> Tensor:
        canvas = self._canvas(n)
        turn = canvas.normal(0.15) + canvas.chance(0.3) * canvas.uniform(0, 2 * math.pi)
        x, y = _warped(canvas, *canvas.coordinates(), turn)
        zoom = canvas.log_uniform(0.75, 1.3) * canvas.unit / SCRAP
        x, y = (zoom * along + canvas.uniform(-0.5, 0.5) * SCRAP_CORE / SCRAP for along in (x, y))
        scraps = self._scraps[torch.multinomial(weights, n, replacement=True), None] / SCRAP_STEPS
        # Resampling blurs, and the stretch of tone makes up for that.
        return (1.16 * resample(scraps, _mirrored(x), _mirrored(y)) - 0.06).clamp(0, 1)

    def _retoned(self, tones: Tensor) -> Tensor:
        canvas = Canvas.of(tones)
        return (tones * canvas.uniform(0.92, 1.3) - canvas.uniform(-0.04, 0.1)).clamp(0, 1)

    def _carved(self, n: int) -> Tensor:
        canvas = self._canvas(n)
        x, y = canvas.coordinates()
        x, y, size = x + canvas.uniform(-0.45, 0.45), y + canvas.uniform(-0.8, 0.8), canvas.log_uniform(1, 1.9)
        lines, across, down = torch.zeros_like(size), size * canvas.uniform(0.6, 1), size * canvas.uniform(0.9, 1.15)
        for column, row in ((0, 0), (0, -1), (0, 1), (-1, -0.5), (-1, 0.5), (1, -0.5), (1, 0.5)):
            u, v = x - column * across - canvas.normal(0.08), y - row * down - canvas.normal(0.08)
            u, v = (along * canvas.unit / SIGN / size for along in _warped(canvas, u, v, canvas.normal(0.1)))
            signs = self._signs[torch.randint(len(self._signs), (n,), device=self._device), None] / SIGN_STEPS
            lines = lines.maximum(resample(signs, u, v) * canvas.chance(0.45 if column else 0.7 if row else 1))
        ground = self._scrap(self._grounds, n) * canvas.uniform(0.5, 1.5).clamp(max=1)
        return 1 - (1 - ground) * (1 - _incised(lines, canvas))


def _warped(canvas: Canvas, x: Tensor, y: Tensor, turn: Tensor) -> tuple[Tensor, Tensor]:
    """Turned, bent, and half the time mirrored, as scribes did mirror their signs."""
    u = (x * turn.cos() + y * turn.sin() + 0.016 * canvas.noise(1.5)) * canvas.normal(0.1).exp()
    return u * (2 * canvas.chance(0.5) - 1), y * turn.cos() - x * turn.sin() + 0.016 * canvas.noise(1.5)


def _mirrored(place: Tensor) -> Tensor:
    """What would leave a scrap turns back into it."""
    return ((place - 0.49) % 1.96 - 0.98).abs() - 0.49


def _incised(lines: Tensor, canvas: Canvas) -> Tensor:
    """A copyist's lines as a knife cut them: they swell and taper, chip where they meet, and take ink in places."""
    soft = canvas.blur(lines, canvas.uniform(0.5, 0.95) / canvas.unit)
    relief = soft / dilate(soft, 2).clamp(min=0.25) ** canvas.uniform(0.6, 1)
    rough = canvas.uniform(0.03, 0.15) * canvas.noise(4) + canvas.uniform(0.01, 0.12) * canvas.noise(16)
    cut = step(relief * (1 + rough) - canvas.uniform(0.42, 0.7), canvas.uniform(1.5, 3))
    paper = canvas.uniform(0.75, 1.5) + canvas.uniform(0, 0.2) * (canvas.noise(4) + canvas.noise(20))
    return (cut * paper).clamp(0, 1)
