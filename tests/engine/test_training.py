import ast
import json
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from taben import resources
from taben.engine.errors import TabenError
from taben.engine.networks.weights import load_weights
from taben.engine.training import damage, loop
from taben.engine.training.fields import Canvas
from taben.engine.training.models import RECIPES, open_trainer, starting_weights
from taben.engine.training.pack import Pack
from taben.engine.training.pages import synthesise_page
from taben.engine.training.prepare import Sources, prepare
from taben.engine.training.sheets import carve_sheets
from taben.engine.training.synthesis import Synthesis


@pytest.fixture(scope="module")
def pack_path(tmp_path_factory, carve):
    folder = tmp_path_factory.mktemp("material")
    for name in ("mine", "pages"):
        (folder / name).mkdir()
    for name in ("德-1", "德-2", "𠮷"):
        Image.fromarray(carve(name[0], ink="dark-on-light").intact).save(folder / "mine" / f"{name}.png")
    resources.SAMPLE.copy_into(folder / "pages")
    (resources.SAMPLE_READINGS / "sample.json").copy_into(folder / "pages")
    prepare(Sources(glyphs=[folder / "mine"], pages=[folder / "pages"], characters=40), 80).save(folder / "pack.npz")
    return folder / "pack.npz"


@pytest.fixture(scope="module")
def synthesis(pack_path):
    return Synthesis(Pack.load(pack_path), 64, torch.device("cpu"))


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for recipe in RECIPES.values():
        monkeypatch.setattr(recipe, "validation_size", 24)
        monkeypatch.setattr(recipe, "batch_size", 8)


def trainer_for(model, pack_path, folder, *, fresh=False, seed=0):
    start = starting_weights(model, "compact", folder, None, fresh=fresh)
    return open_trainer(model, pack_path, folder, start, device="cpu", seed=seed)


def test_the_users_glyphs_and_pages_are_in_the_pack_light_on_dark(synthesis):
    pack = synthesis.pack
    assert pack.hands.tolist()[2:] == ["mine", "sample"]
    mine = torch.from_numpy(np.flatnonzero(pack.hand == 2))
    assert pack.characters[pack.character[mine]].tolist() == ["德", "德", "𠮷"]
    assert 0.15 < (synthesis.tiles(mine) > 0.5).float().mean() < 0.5


@pytest.mark.parametrize("harm", damage.KINDS, ids=lambda harm: harm.__name__)
def test_each_kind_of_damage_changes_what_it_covers(synthesis, harm):
    torch.manual_seed(0)
    intact, _ = synthesis.rub(synthesis.draw(32))
    look, where = harm(intact, Canvas.of(intact), synthesis.outlines)
    assert 0.02 < where.mean() < 0.5
    assert ((look - intact).abs() * where).sum() / where.sum() > 0.1


def test_damage_is_light_and_dark_and_stays_under_its_mask(synthesis):
    torch.manual_seed(0)
    rubbed = synthesis.batch(synthesis.draw(64))
    assert torch.equal(rubbed.damaged[rubbed.exact == 0], rubbed.intact[rubbed.exact == 0])
    assert (rubbed.mask * rubbed.exact).sum() > 0.95 * rubbed.exact.square().sum()
    assert rubbed.mask.sum() > 1.05 * rubbed.exact.sum()
    under = (rubbed.damaged * rubbed.mask).sum((1, 2, 3)) / rubbed.mask.sum((1, 2, 3)).clamp(min=1)
    assert under.max() > 0.8
    assert under.min() < 0.1


def test_a_synthetic_page_runs_down_from_the_right_with_its_strokes_in_its_boxes(synthesis):
    torch.manual_seed(0)
    page = synthesise_page([synthesis.tiles(torch.arange(n, n + 3)) for n in (10, 20)], synthesis.outlines, 64, 1)
    (first, below, _), (left, *_) = page.boxes
    assert left[2] <= first[0]
    assert first[3] <= below[1]
    inside = sum(page.rubbed.strokes[..., y0:y1, x0:x1].sum() for column in page.boxes for x0, y0, x1, y1 in column)
    assert inside > 0.95 * page.rubbed.strokes.sum()
    assert page.rubbed.mask.mean() > 0.03


@pytest.mark.parametrize("model", ["encoders", "cinet", "layout", "ciri"])
def test_a_resumed_run_equals_an_unbroken_one(pack_path, tmp_path, model):
    def losses(folder, steps, seed=0):
        trainer = trainer_for(model, pack_path, tmp_path / folder, seed=seed)
        found = [progress.loss for progress in islice(trainer.train(600), steps)]
        trainer.save()
        return found

    unbroken = losses("unbroken", 4)
    assert losses("broken", 2) + losses("broken", 2) == pytest.approx(unbroken, rel=1e-4)
    assert losses("other", 1, seed=1) != unbroken[:1]
    shipped, runs = (
        load_weights(path, model).about["runs"]
        for path in (resources.shipped_weights(model), tmp_path / "broken" / f"{model}.safetensors")
    )
    assert (runs[:-1], runs[-1]["samples"]) == (shipped, 32)


@pytest.mark.parametrize("model", ["encoders", "layout", "grm"])
def test_training_from_nothing_lowers_the_loss(pack_path, tmp_path, monkeypatch, model):
    monkeypatch.setattr(loop, "WARM_UP_STEPS", 5)
    losses = [progress.loss for progress in islice(trainer_for(model, pack_path, tmp_path, fresh=True).train(600), 30)]
    assert np.mean(losses[-10:]) < 0.9 * np.mean(losses[:5])


def test_the_time_box_ends_with_figures_a_sheet_and_the_ids_encoder_unchanged(pack_path, tmp_path):
    trainer = trainer_for("cinet", pack_path, tmp_path)
    *_, last = trainer.train(0.01)
    assert last.sheet.shape == (5 * 64, loop.SHEET_COLUMNS * 64)
    assert last.run.figures["iou_guide_font"] > 0.3
    before, after = (
        load_weights(path, "cinet").tensors for path in (resources.shipped_weights("cinet"), trainer.weights_path)
    )
    assert all(
        torch.equal(tensor, after[name][: len(tensor)]) for name, tensor in before.items() if name.startswith("ids.")
    )


def test_the_lrm_trains_on_the_grm_of_its_folder_and_leaves_it_unchanged(pack_path, tmp_path):
    assert list(trainer_for("grm", pack_path, tmp_path).train(0.005))[-1].run.figures["iou_sound"] > 0.4
    list(trainer_for("ciri", pack_path, tmp_path).train(0.005))
    grm, ciri = (load_weights(tmp_path / f"{model}.safetensors", model).tensors for model in ("grm", "ciri"))
    assert all(torch.equal(tensor, ciri[f"grm.{name}"]) for name, tensor in grm.items())


@pytest.mark.parametrize("unit", [7, 20, 56, 150])
def test_a_sheets_strokes_lie_in_its_boxes(synthesis, unit):
    torch.manual_seed(unit)
    sheets = carve_sheets(synthesis, Canvas(12, 128, 128, unit, synthesis.device))
    boxed = torch.zeros_like(sheets.strokes)
    for plane, boxes in zip(boxed, sheets.boxes.clamp(0, 128).int().tolist(), strict=True):
        for x0, y0, x1, y1 in boxes:
            plane[0, y0:y1, x0:x1] = 1
    assert (sheets.strokes * boxed).sum() > 0.85 * sheets.strokes.sum() > 0


def test_weights_that_belong_to_no_run_are_not_overwritten(tmp_path):
    resources.shipped_weights("cinet").copy_into(tmp_path)
    with pytest.raises(TabenError, match="would be overwritten"):
        starting_weights("cinet", "compact", tmp_path, None)


def test_large_cinet_asks_for_large_encoders(tmp_path):
    with pytest.raises(TabenError, match="taben train encoders --preset large"):
        starting_weights("cinet", "large", tmp_path, None)


def test_all_that_the_loop_imports_is_python_3_12():
    listing = """import json, sys, taben.engine.training.models
print(json.dumps([module.__file__ for name, module in sys.modules.items() if name.startswith('taben.')]))"""
    paths = json.loads(subprocess.run([sys.executable, "-c", listing], capture_output=True, check=True).stdout)
    assert len(paths) > 15
    for path in paths:
        ast.parse(Path(path).read_bytes(), feature_version=(3, 12))
