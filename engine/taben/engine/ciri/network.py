"""CIRI's two denoisers (Zhu et al. 2024), which are one class."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from taben.engine.ciri.diffusion import kept
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.layers import EVIDENCE, Backbone, Fusion, TransformerLayer
from taben.engine.networks.presets import Preset


class Denoiser(nn.Module):
    """An attention U-Net: three levels of residual blocks down, and three up."""

    def __init__(self, down: tuple[int, int, int, int], up: tuple[int, int, int], conditions: int) -> None:
        super().__init__()
        self.backbone = Backbone(down, inputs=conditions + 2)
        self.attend = TransformerLayer(down[3])
        self.up = nn.ModuleList(
            Fusion(deeper, beside, width, 1, 2)
            for deeper, beside, width in zip((down[3], up[2], up[1]), down[2::-1], up[::-1], strict=True)
        )

    def forward(self, conditions: Tensor, noisy: Tensor, t: Tensor) -> Tensor:
        """Logits of the clean image. Planes are (n, planes, height, width), with sides that are multiples of 16."""
        trust = kept(t).sqrt().expand_as(noisy)
        *levels, x = self.backbone(torch.cat([conditions, trust * (2 * noisy - 1), trust], 1))
        cells = x.flatten(2).mT
        x = self.attend(cells, cells).mT.unflatten(2, x.shape[2:])
        for fusion, level in zip(self.up, levels[::-1], strict=True):
            x = fusion(x, level)
        logits: Tensor = self.up[-1].get_submodule("picture")(x).float()
        return logits


def global_module(preset: Preset) -> Denoiser:
    """The GRM sees a damaged block of a page, and no mask."""
    return Denoiser(preset.page, preset.page[:3], 1)


class Ciri(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.grm = global_module(preset).requires_grad_(False)
        self.lrm = Denoiser(preset.refiner, preset.decoder[:3], EVIDENCE + 3)

    def train(self, mode: bool = True) -> Ciri:
        super().train(mode).grm.eval()
        return self


def local_conditions(evidence: Tensor, rough: Tensor, guide: Tensor, kind: Tensor) -> Tensor:
    """What the LRM sees of a character: its evidence, the GRM's `rough` strokes, and a guide of a `kind` (n,)."""
    same_hand = (kind == GuideKind.SAME_HAND).view(-1, 1, 1, 1)
    return torch.cat([evidence, rough, guide * ~same_hand, guide * same_hand], 1)
