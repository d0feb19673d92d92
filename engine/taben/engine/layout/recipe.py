"""How the page network is trained. It also sees writing that is too large, too small or inverted, and must find none.

That is what lets a search over scales and both polarities settle on the right one.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.layout.network import CELL, LARGEST, SMALLEST, Found, Layout, cell_centres
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.training.fields import Canvas, step
from taben.engine.training.recipe import Batch, SynthesisRecipe
from taben.engine.training.sheets import Sheets, carve_sheets, covered_share, damage_sheets, real_sheets, scenery
from taben.engine.training.synthesis import Synthesis

SIDE, GROUPS = 128, 5
"""A piece's side, and how many sizes of character a batch has."""
LOST = 0.85
"""A character that is more hidden than this need not be found: the grid will tell of it."""


class LayoutRecipe(SynthesisRecipe):
    model = "layout"
    batch_size = 30
    learning_rate = 4e-3
    validation_size = 120

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, synthesis, start)
        self.network: Layout = Layout(preset)
        self.adopt(start.tensors if start else {})

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        groups = [self._group(kind, math.ceil(n / GROUPS), validation=validation) for kind in range(GROUPS)]
        order = torch.randperm(GROUPS * len(groups[0]["grey"]))[:n]
        return {name: torch.cat([group[name] for group in groups])[order] for name in groups[0]}

    def loss(self, batch: Batch) -> Tensor:
        found, near = self.network(batch["grey"]), batch["near"]
        # Quality focal loss: cells that are already right, as most of the ground is, count for little.
        error = functional.binary_cross_entropy_with_logits(found.centres, near, reduction="none")
        centres = (error * (found.centres.sigmoid() - near).square() * batch["judged"]).sum() / (near.sum() + 1)
        weight = batch["box_weight"]
        boxes = (_box_error(found, batch) * weight).sum() / (weight.sum() + 1)
        damage = functional.binary_cross_entropy_with_logits(found.damage, batch["damage"], batch["writing"])
        loss: Tensor = 3 * centres + 6 * boxes + 2 * damage
        return loss

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        found, near = self.network(batch["grey"]), batch["near"]
        heat = found.centres.sigmoid()
        peaks = (heat == functional.max_pool2d(heat, 3, 1, 1)) & (heat > 0.35) & (batch["judged"] > 0)
        true = (near == functional.max_pool2d(near, 3, 1, 1)) & (near > 0.5) & (batch["judged"] > 0)
        hurt, truth = (found.damage > 0) & (batch["writing"] > 0), batch["damage"] * batch["writing"] > 0.5
        figures = {
            "precision": (near[peaks] > 0.3).float().mean(),
            "recall": functional.max_pool2d(peaks.float(), 3, 1, 1)[true].mean(),
            "box_error": _box_error(found, batch)[true].mean(),
            "damage_iou": (hurt & truth).sum() / (hurt | truth).sum(),
        }
        rows = [batch["grey"], *(functional.interpolate(cells, SIDE) for cells in (near, heat)), found.damage.sigmoid()]
        return {name: value.item() for name, value in figures.items()}, rows

    def _group(self, kind: int, n: int, *, validation: bool) -> Batch:
        """Of five groups, three are carved, one is real, and one is mostly of a size that must not be found."""
        low, high = ((15, 27), (24, 40), (32, 60), (22, 56), (15, 60))[kind]
        if kind == 4 and (luck := torch.rand(())) < 0.65:
            low, high = (90, 200) if luck < 0.45 else (5, 9)
        unit = low * (high / low) ** torch.rand(()).item()
        canvas = Canvas(n, SIDE, SIDE, unit, self.synthesis.device)
        source = real_sheets if kind == 3 and len(self.synthesis.pack.sheets) else carve_sheets
        sheets = source(self.synthesis, canvas, validation=validation)
        sheets = damage_sheets(sheets, canvas, self.synthesis.outlines, canvas.uniform(-0.2, 0.5))

        tones = canvas.blur(sheets.tones, (0.3 + canvas.chance(0.4) * canvas.uniform(0, 0.6)) / unit)
        lighting = (1 + canvas.uniform(0, 0.15) * canvas.noise(0.5)) * canvas.log_uniform(0.12, 0.9)
        grey = canvas.uniform(0.02, 0.4) + canvas.log_uniform(0.002, 0.06) * canvas.noise(0.5) + lighting * tones
        pictured, inverted = canvas.chance(0.06), canvas.chance(0.08)
        grey = torch.lerp(grey, scenery(canvas), pictured).clamp(0, 1)
        writing = (1 - inverted) * (1 - pictured) * (SMALLEST < unit < LARGEST)
        targets = _targets(sheets._replace(boxes=sheets.boxes * writing[:, 0]))
        # Without knowing the characters, a blot of ink cannot be told from a blank, so only bare paper counts.
        bare = sheets.damage * step(canvas.blur(sheets.tones, 0.04) - 0.2, 10.0)
        return {"grey": torch.lerp(grey, 1 - grey, inverted), "damage": bare, "writing": writing} | targets


def _targets(sheets: Sheets) -> Batch:
    """For each cell: how `near` the nearest centre is, whose `box` that is, and whether the cell is `judged`."""
    if not sheets.boxes.any():
        sheets = sheets._replace(boxes=sheets.boxes[:, :1])
    whole, shown = sheets.boxes, sheets.boxes.clamp(0, SIDE)
    size = shown[..., 2:] - shown[..., :2]
    share = size.prod(-1) / (whole[..., 2:] - whole[..., :2]).prod(-1).clamp(min=1)
    side = size.amax(-1, keepdim=True)
    spread = (size.maximum(0.6 * side) / 6.5).clamp(min=2.5)
    cells = cell_centres(torch.empty(SIDE // CELL, SIDE // CELL, device=whole.device))
    offsets = (cells - (shown[..., :2] + size / 2)[..., None, None]) / spread[..., None, None]
    each = (-0.5 * offsets.square().sum(2)).clamp(min=-30).exp()
    sure = (share > 0.7) & (covered_share(sheets.damage, shown) < LOST)
    near, owner = (each * sure[..., None, None]).max(1, keepdim=True)
    doubt = (each * (~sure & (share > 0.15))[..., None, None]).amax(1, keepdim=True)
    sheet = torch.arange(len(whole), device=whole.device).view(-1, 1, 1)
    return {
        "near": near,
        "judged": (doubt < near.clamp(min=0.05)).float(),
        "box": shown[sheet, owner[:, 0]].permute(0, 3, 1, 2),
        "box_weight": near * (near > 0.25) * (30 / side[sheet, owner[:, 0]].clamp(min=8).permute(0, 3, 1, 2)),
    }


def _box_error(found: Found, batch: Batch) -> Tensor:
    """(n, 1, rows, columns): how far the sides are off, as a share of the character's size."""
    box = batch["box"]
    side = (box[:, 2:] - box[:, :2]).amax(1, keepdim=True).clamp(min=SMALLEST)
    return (found.boxes - box).abs().mean(1, keepdim=True) / side
