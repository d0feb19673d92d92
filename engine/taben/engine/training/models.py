"""The models that can be trained, and setting up a run of one."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import torch

from taben.engine.cinet.recipe import CinetRecipe
from taben.engine.ciri.recipe import CiriRecipe, GrmRecipe
from taben.engine.encoders.recipe import EncodersRecipe
from taben.engine.errors import TabenError
from taben.engine.language.recipe import LanguageRecipe
from taben.engine.layout.recipe import LayoutRecipe
from taben.engine.networks.device import choose_device
from taben.engine.networks.presets import PRESETS
from taben.engine.networks.weights import Weights, load_weights
from taben.engine.orpaint.recipe import OrpaintRecipe
from taben.engine.training.loop import Trainer, checkpoint_path, weights_path
from taben.engine.training.recipe import Recipe
from taben.resources import shipped_weights

RECIPES: dict[str, type[Recipe]] = {
    recipe.model: recipe
    for recipe in (EncodersRecipe, CinetRecipe, LayoutRecipe, LanguageRecipe, GrmRecipe, CiriRecipe, OrpaintRecipe)
}
BUILT_ON = {"cinet": "encoders", "ciri": "grm"}
SHIPPED_IN = {"grm": "ciri"}


def starting_weights(
    model: str, preset: str, folder: Path, start: Path | None, *, fresh: bool = False
) -> Weights | None:
    """The run's own if it has begun, else `start`, else the model's shipped weights unless `fresh`.

    A model in `BUILT_ON` cannot begin from nothing: it needs the other, from the same folder or else the shipped one.
    """
    if model not in RECIPES:
        raise TabenError(f"there is no model {model!r} to train; choose from: {', '.join(RECIPES)}")
    if preset not in PRESETS:
        raise TabenError(f"there is no preset {preset!r}; choose from: {', '.join(PRESETS)}")
    base = BUILT_ON.get(model)
    if checkpoint_path(folder, model).exists():
        start = weights_path(folder, model)
    elif weights_path(folder, model).exists():
        raise TabenError(f"{weights_path(folder, model)}: would be overwritten; choose another --out")
    elif not start and base and weights_path(folder, base).exists():
        start = weights_path(folder, base)
    elif not start and preset == "compact" and (shipped := base if fresh else model):
        weights = load_weights(shipped_weights(holder := SHIPPED_IN.get(shipped, shipped)), holder)
        if holder == shipped:
            return weights
        tensors = {name.removeprefix("grm."): t for name, t in weights.tensors.items() if name.startswith("grm.")}
        runs = [run for run in weights.about["runs"] if run["model"] != holder]
        return replace(weights, tensors=tensors, about=weights.about | {"model": shipped, "runs": runs}, sha256="")
    if not start:
        if base:
            raise TabenError(f"{model} needs {base}; run `taben train {base} --preset {preset}` with this --out first")
        return None
    weights = load_weights(start, model, base or model)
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
    batch: int | None = None,
) -> Trainer:
    chosen, sizes = choose_device(device), PRESETS[preset]
    torch.manual_seed(seed)
    recipe = RECIPES[model].open(sizes, pack, start, chosen.place)
    recipe.batch_size = batch or recipe.batch_size
    return Trainer(recipe, folder, chosen, seed)
