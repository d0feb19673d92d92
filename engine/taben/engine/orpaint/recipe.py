"""How Orpaint is trained: to take noise off windows of rubbings. It never sees a mask."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.orpaint.diffusion import NOISIEST, QUIETEST, noised
from taben.engine.orpaint.network import Orpaint
from taben.engine.training.bones import Bones
from taben.engine.training.fields import Canvas
from taben.engine.training.pack import BonePack
from taben.engine.training.recipe import Batch, Recipe


class OrpaintRecipe(Recipe):
    model = "orpaint"
    batch_size = 64
    learning_rate = 3e-3

    def __init__(self, preset: Preset, bones: Bones, start: Weights | None) -> None:
        super().__init__(preset, start)
        self.network: Orpaint = Orpaint(preset)
        self.adopt(start.tensors if start else {})
        self._bones = bones

    @classmethod
    def open(cls, preset: Preset, pack: Path, start: Weights | None, device: torch.device) -> Self:
        return cls(preset, Bones(BonePack.load(pack), preset.window, device), start)

    def material(self) -> dict[str, Any]:
        return {"signs": len(self._bones.pack.signs), "scraps": len(self._bones.pack.scraps)}

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        clean = 2 * self._bones.windows(n, validation=validation) - 1
        canvas = Canvas.of(clean)
        # Where strokes go is settled while the noise is one to four times their contrast, so that is favoured.
        telling = (1.6 * canvas.normal(0.9).exp()).atan()
        angle = torch.lerp(telling, canvas.uniform(QUIETEST, NOISIEST), canvas.chance(0.25)).clamp(QUIETEST, NOISIEST)
        return {"clean": clean, "angle": angle, "noisy": noised(clean, angle, torch.randn_like(clean))}

    def loss(self, batch: Batch) -> Tensor:
        """The squared error of the velocity."""
        error: Tensor = (self.network(batch["noisy"], batch["angle"]) - batch["clean"]) / batch["angle"].sin()
        return error.square().mean()

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        rows = [batch["noisy"] / 2, self.network(batch["noisy"], batch["angle"]), batch["clean"]]
        return {"loss": self.loss(batch).item()}, [(row + 1) / 2 for row in rows]
