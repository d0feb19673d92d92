"""How CIRI is trained: the GRM on blocks of pages, and then the LRM on what the GRM makes of single characters."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.ciri.diffusion import STEPS, divergence, noised
from taben.engine.ciri.network import Ciri, Denoiser, global_module, local_conditions
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.layers import evidence
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.training.fields import Canvas, overlap
from taben.engine.training.guides import GuideSource
from taben.engine.training.recipe import Batch, SynthesisRecipe
from taben.engine.training.sheets import carve_sheets, damage_sheets
from taben.engine.training.synthesis import Synthesis

NOISIEST_SHARE = 0.6
DIFFICULTY = (0.6, 0.3, 0.1)
STRIKES = ((0.55, 1.0, 1.0), (0.0, 0.4, 1.0), (0.0, 0.0, 1.0))
"""How often blocks are easy, medium and hard, and in each of three rounds the share of their characters struck."""
SOUND_WEIGHT = 0.12
UNGUIDED, UNHURT = 0.08, 0.04
RIGHT = 0.45
"""The GRM got a character right if it overlaps the lost strokes by this much."""


class GrmRecipe(SynthesisRecipe):
    model = "grm"
    batch_size = 32
    learning_rate = 4e-3
    validation_size = 128

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, synthesis, start)
        self.network: Denoiser = global_module(preset)
        self.adopt(start.tensors if start else {})

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        side, unit = self.preset.block, self.preset.block_unit * torch.empty(()).uniform_(0.88, 1.12).item()
        canvas = Canvas(n, side, side, unit, self.synthesis.device)
        sheets = carve_sheets(self.synthesis, canvas, validation=validation)
        difficulty = torch.multinomial(torch.tensor(DIFFICULTY), n, replacement=True)
        for shares in torch.tensor(STRIKES, device=canvas.device):
            sheets = damage_sheets(sheets, canvas, self.synthesis.outlines, shares[difficulty])
        tones = canvas.blur(sheets.tones, 0.005 + canvas.chance(0.3) * canvas.uniform(0, 0.02))
        tones = (tones * canvas.uniform(0.9, 1.3) + canvas.normal(0.03)).clamp(-0.5, 1.5)
        return {"conditions": tones, "mask": sheets.damage} | _diffused(sheets.strokes, validation=validation)

    def loss(self, batch: Batch) -> Tensor:
        return _losses(self.network, batch).mean()

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        strokes = self.network(batch["conditions"], batch["noisy"], batch["t"]).sigmoid()
        hurt = batch["mask"].flatten(1).sum(1) > 0
        masks = {"iou_damaged": batch["mask"], "iou_sound": 1 - batch["mask"]}
        figures = {name: _right(strokes, batch["clean"], mask)[hurt].mean().item() for name, mask in masks.items()}
        return figures, [batch["conditions"], strokes, batch["clean"]]


class CiriRecipe(SynthesisRecipe):
    """The LRM. Its weights file holds the frozen GRM too."""

    model = "ciri"
    batch_size = 64
    learning_rate = 3e-3

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, synthesis, start)
        self.network: Ciri = Ciri(preset)
        prefix = "grm." if start and start.about["model"] == "grm" else ""
        self.adopt({prefix + name: tensor for name, tensor in (start.tensors if start else {}).items()})
        self._guides = GuideSource(synthesis)

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        glyphs = self.synthesis.draw(n, validation=validation)
        rubbed = self.synthesis.batch(glyphs)
        guide, kind = self._guides.draw(glyphs, torch.rand(n) >= UNGUIDED)
        hurt = Canvas.of(guide).chance(1 - UNHURT)  # The clean plate redraws sound characters too.
        tones, mask = torch.lerp(rubbed.intact, rubbed.damaged, hurt), rubbed.mask * hurt
        rough = self._rough(tones)
        # With blocks that the GRM got wrong and got right weighing the same, neither it nor the guide is just copied.
        right = (_right(rough, rubbed.strokes, mask) > RIGHT).float()
        return {
            "conditions": local_conditions(evidence(tones, mask), rough, guide, kind),
            "mask": mask,
            "kind": kind,
            "weight": (right / right.sum().clamp(min=n / 8) + (1 - right) / (1 - right).sum().clamp(min=n / 8)) / 2,
        } | _diffused(rubbed.strokes, validation=validation)

    def loss(self, batch: Batch) -> Tensor:
        return (_losses(self.network.lrm, batch) * batch["weight"]).sum()

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        strokes = self.network.lrm(batch["conditions"], batch["noisy"], batch["t"]).sigmoid()
        known, traces, mask, rough, font, same_hand = batch["conditions"].chunk(6, 1)
        hurt, right = mask.flatten(1).sum(1) > 0, _right(strokes, batch["clean"], mask)
        figures = {f"iou_guide_{k.name.lower()}": right[hurt & (batch["kind"] == k)].mean().item() for k in GuideKind}
        figures["iou_grm"] = _right(rough, batch["clean"], mask)[hurt].mean().item()
        return figures, [known + traces, rough, font + same_hand, strokes, batch["clean"]]

    @torch.no_grad()
    def _rough(self, tones: Tensor) -> Tensor:
        """The GRM's first prediction, made at its own scale."""
        side = round(self.preset.block_unit * 8 / 7 / 16) * 16
        small = functional.interpolate(tones, side, mode="bilinear", antialias=True)
        t = torch.full((len(tones),), STEPS, device=tones.device)
        strokes = self.network.eval().grm(small, torch.zeros_like(small), t).sigmoid()
        return functional.interpolate(strokes, tones.shape[-1], mode="bilinear")


def _diffused(strokes: Tensor, *, validation: bool) -> Batch:
    """Validation takes the noisiest step, at which the image gives nothing away."""
    clean, t = (strokes > 0.5).float(), torch.randint(1, STEPS, (len(strokes),), device=strokes.device)
    t = t.where(torch.rand(len(t), device=t.device) > (1 if validation else NOISIEST_SHARE), STEPS)
    return {"clean": clean, "noisy": noised(clean, t), "t": t}


def _losses(denoiser: Denoiser, batch: Batch) -> Tensor:
    """(n,), mostly from under the damage."""
    logits = denoiser(batch["conditions"], batch["noisy"], batch["t"])
    with torch.autocast(logits.device.type, enabled=False):
        pixels = divergence(logits, batch["clean"], batch["noisy"], batch["t"])
        return 3 * (pixels * (SOUND_WEIGHT + batch["mask"])).mean((1, 2, 3))


def _right(strokes: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    return overlap(*((planes > 0.5).float() for planes in (strokes, truth, mask)))
