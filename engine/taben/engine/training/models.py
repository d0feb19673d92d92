"""The models that can be trained, and setting up a run of one."""

from __future__ import annotations

from pathlib import Path

import torch

from taben.engine.cinet.recipe import CinetRecipe
from taben.engine.encoders.recipe import EncodersRecipe
from taben.engine.errors import TabenError
from taben.engine.networks.device import choose_device
from taben.engine.networks.presets import PRESETS
from taben.engine.networks.weights import Weights, load_weights
from taben.engine.training.loop import Trainer, checkpoint_path, weights_path
from taben.engine.training.pack import Pack
from taben.engine.training.recipe import Recipe
from taben.engine.training.synthesis import Synthesis
from taben.resources import shipped_weights

RECIPES: dict[str, type[Recipe]] = {recipe.model: recipe for recipe in (EncodersRecipe, CinetRecipe)}


def starting_weights(
    model: str, preset: str, folder: Path, start: Path | None, *, fresh: bool = False
) -> Weights | None:
    """The run's own if it has begun, else `start`, else the model's shipped weights unless `fresh`.

    CINet cannot begin from nothing: it needs trained encoders, from the same folder or else the shipped ones.
    """
    if model not in RECIPES:
        raise TabenError(f"there is no model {model!r} to train; choose from: {', '.join(RECIPES)}")
    if preset not in PRESETS:
        raise TabenError(f"there is no preset {preset!r}; choose from: {', '.join(PRESETS)}")
    if checkpoint_path(folder, model).exists():
        start = weights_path(folder, model)
    elif weights_path(folder, model).exists():
        raise TabenError(f"{weights_path(folder, model)}: would be overwritten; choose another --out")
    elif not start and model == "cinet" and weights_path(folder, "encoders").exists():
        start = weights_path(folder, "encoders")
    elif not start and preset == "compact" and (not fresh or model == "cinet"):
        start = shipped_weights("encoders" if fresh else model)
    if not start:
        if model == "cinet":
            raise TabenError(
                f"CINet needs {preset} encoders; run `taben train encoders --preset {preset}` with this --out first"
            )
        return None
    weights = load_weights(start, model, "encoders")
    if weights.preset.name != preset:
        raise TabenError(f"{start}: holds {weights.preset.name} weights, not {preset}")
    return weights


def open_trainer(
    model: str,
    pack: Path,
    folder: Path,
    start: Weights | None,
    *,
    preset: str = "compact",
    device: str = "auto",
    seed: int = 0,
) -> Trainer:
    chosen, sizes = choose_device(device), PRESETS[preset]
    synthesis = Synthesis(Pack.load(pack), sizes.size, chosen.place)
    torch.manual_seed(seed)
    return Trainer(RECIPES[model](sizes, synthesis, start), folder, chosen, seed)
