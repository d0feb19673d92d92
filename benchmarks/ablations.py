"""Train CINet with one part removed, and score it on held-out glyphs.

    python -m benchmarks.ablations PACK OUT VARIANT --steps N --batch B --device D

Every variant begins as `taben train cinet --fresh` does, from the same weights, and sees the same batches.
The figures go to OUT/VARIANT.json. It runs on Python 3.12 with torch, numpy and safetensors alone.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from collections import defaultdict
from pathlib import Path

import torch
from torch import Tensor

from taben.engine.cinet.network import Cinet, Drawn, Reading, Seen
from taben.engine.cinet.recipe import CinetRecipe
from taben.engine.networks.device import Device, choose_device
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.presets import PRESETS
from taben.engine.training.fields import overlap
from taben.engine.training.loop import Trainer
from taben.engine.training.models import starting_weights

HELD_OUT_BATCH = 128


class NoSharing(Cinet):
    """Each branch attends to its own features."""

    def shared(self, image: Tensor, text: Tensor) -> tuple[Tensor, Tensor]:
        return image, text


class NoIds(Cinet):
    """No IDS reaches it, as a target or as a reading. The structure loss is then a constant."""

    def see(self, evidence: Tensor) -> Seen:
        seen = super().see(evidence)
        return seen._replace(structure=torch.zeros_like(seen.structure))

    def draw(self, evidence: Tensor, seen: Seen, reading: Reading, guide: Tensor, kind: Tensor) -> Drawn:
        return super().draw(evidence, seen, _unread(reading), guide, kind)


class NoStyle(Cinet):
    """Every character gets the same style embedding. The style loss is then a constant."""

    def see(self, evidence: Tensor) -> Seen:
        seen = super().see(evidence)
        return seen._replace(style=torch.zeros_like(seen.style))


VARIANTS = {"full": Cinet, "no-sharing": NoSharing, "no-ids": NoIds, "no-style": NoStyle}


def begin(pack: Path, variant: str, folder: Path, device: Device, seed: int) -> CinetRecipe:
    class Ablated(CinetRecipe):
        architecture = VARIANTS[variant]

    start = starting_weights("cinet", "compact", folder, None, fresh=True)
    torch.manual_seed(seed)
    return Ablated.open(PRESETS["compact"], pack, start, device.place)


def train(trainer: Trainer, steps: int) -> None:
    for progress in trainer.train(minutes=1):
        # The trainer cools and stops by its clock, so the clock is set by the steps.
        run = progress.run
        run.seconds = 60 * run.steps / steps
        if run.steps % max(steps // 10, 1) == 0:
            print(f"step {run.steps}: loss {progress.loss:.3f}", flush=True)


@torch.no_grad()
def score(recipe: CinetRecipe, device: Device, batches: int) -> dict[str, dict[str, float]]:
    """The same samples under each kind of help. PSNR is of the stroke map, true outside the mask; IoU is inside it."""
    network = recipe.network.eval()
    errors, overlaps = defaultdict(list), defaultdict(list)
    for number in range(batches):
        torch.manual_seed(number)
        batch = recipe.batch(HELD_OUT_BATCH, validation=True)
        evidence, truth, guide, kind = (batch[key] for key in ("evidence", "strokes", "guide", "kind"))
        reading = Reading(batch["embeddings"][batch["character"]], batch["tokens"], batch["present"])
        mask, guided = evidence[:, 2:], kind != GuideKind.NONE
        blank = torch.zeros_like(guide), torch.full_like(kind, GuideKind.NONE)
        helps = {
            "guide": (reading, guide, kind),
            "no_guide": (reading, *blank),
            "no_reading": (_unread(reading), *blank),
        }
        for name, given in helps.items():
            with device.autocast():
                strokes = network.draw(evidence, network.see(evidence), *given).strokes[0].sigmoid()
            errors[name].append((mask * (strokes - truth)).square().mean((1, 2, 3))[guided])
            overlaps[name].append(overlap(*((planes > 0.5).float() for planes in (strokes, truth, mask)))[guided])
    return {
        name: {
            "psnr": round(-10 * torch.cat(errors[name]).mean().log10().item(), 3),
            "stroke_iou": round(torch.cat(overlaps[name]).mean().item(), 4),
            "samples": sum(map(len, errors[name])),
        }
        for name in errors
    }


def _unread(reading: Reading) -> Reading:
    return reading._replace(present=torch.zeros_like(reading.present))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("out", type=Path, help="a folder")
    parser.add_argument("variant", choices=VARIANTS)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=CinetRecipe.batch_size)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--held-out", type=int, default=32, help=f"batches of {HELD_OUT_BATCH} to score")
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    device = choose_device(given.device)
    with tempfile.TemporaryDirectory() as folder:
        recipe = begin(given.pack, given.variant, Path(folder), device, given.seed)
        recipe.batch_size = given.batch
        train(Trainer(recipe, Path(folder), device, given.seed), given.steps)
    report = {name: getattr(given, name) for name in ("variant", "steps", "batch", "seed")} | {"device": str(device)}
    text = json.dumps(report | score(recipe, device, given.held_out), indent=1)
    (given.out / f"{given.variant}.json").write_text(text)
    print(text)


if __name__ == "__main__":
    main()
