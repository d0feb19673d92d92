import json
import shutil

import huggingface_hub
import numpy as np
import pytest
from PIL import Image

from benchmarks.pairs import write_pair

PIXELS = "--figure psnr --figure ssim"


@pytest.fixture
def pairs(tmp_path, carve):
    for number, char in enumerate("德明"):
        one = carve(char, side=48)
        lines = [[(char, one.characters[0].box)]]
        write_pair(tmp_path / "set", f"sans-{number}", one.intact, one.pixels, one.damage, lines)
    return tmp_path / "set"


def figures(path):
    return json.loads((path / "figures.json").read_text())


def test_restoring_is_scored_and_what_cannot_be_is_named(taben, pairs, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **__: pytest.fail("fetched unasked"))
    (tmp_path / "none").mkdir()
    status, errors = taben("evaluate set --out out --backbones none")
    assert status == 0
    document = figures(tmp_path / "out")
    damaged, restored, intact = document["figures"].values()
    assert restored["psnr"] > damaged["psnr"] + 2
    assert restored["ssim"] > damaged["ssim"]
    assert restored["stroke-iou"] > damaged["stroke-iou"]
    assert intact["top-5"] == 1
    assert intact["macro"] == intact["top-1"] > 0
    assert "1-ned" in restored
    assert list(document["missing"]) == ["lpips", "fid", "style"]
    assert [line.split(":")[1] for line in errors] == [" no LPIPS (VGG)", " no FID (torchvision)", " no style score"]
    assert f"{restored['psnr']:.2f}" in next(line for line in taben.output.splitlines() if line.startswith("PSNR"))
    assert Image.open(tmp_path / "out/contact-sheet.png").height > 2 * 256

    status, errors = taben("evaluate set --out out")
    assert status == 1
    assert "would be overwritten" in errors[-1]
    assert figures(tmp_path / "out") == document


def test_with_no_readings_the_intact_page_is_read_for_the_truth(taben, tmp_path, stele):
    page = stele(["天地玄", "宇宙洪"], {1: 0.3})
    write_pair(tmp_path / "set", "page", page.intact, page.pixels, None, [])
    status, errors = taben("evaluate set --restored set/intact --out out --figure psnr --figure 1-ned")
    assert status == 0
    document = figures(tmp_path / "out")
    assert (document["readings_from"], document["characters"]) == ("model", 6)
    assert document["figures"]["restored"] == {"1-ned": 1}
    assert any("taken as the truth" in line for line in errors)
    assert any("leaves out 1 pictures" in line for line in errors)


def test_a_bad_pair_is_named_and_the_others_are_scored(taben, pairs, tmp_path):
    shutil.copytree(pairs / "damaged", tmp_path / "theirs")
    Image.fromarray(np.zeros((20, 30), np.uint8)).save(tmp_path / "theirs/sans-0.png")
    shutil.copy(pairs / "damaged/sans-1.png", pairs / "damaged/stray.png")
    status, errors = taben(f"evaluate set --restored theirs --out out {PIXELS}")
    assert status == 1
    assert "sans-0.png: is 30 × 20, but its intact picture is 96 × 96" in errors[0]
    assert "no such intact picture" in errors[1]
    assert list(figures(tmp_path / "out")["pairs"]) == ["sans-1"]


def test_other_weights_are_not_passed_off_as_the_backbone(taben, pairs, tmp_path):
    (tmp_path / "mine/vgg16.tv_in1k").mkdir(parents=True)
    (tmp_path / "mine/vgg16.tv_in1k/model.safetensors").write_bytes(b"other")
    status, errors = taben(f"evaluate set --restored set/damaged --out out --backbones mine --figure lpips {PIXELS}")
    assert status == 1
    assert "is not the model.safetensors of timm/vgg16.tv_in1k" in errors[0]
    assert list(figures(tmp_path / "out")["figures"]["restored"]) == ["psnr", "ssim"]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("set/intact --out out", "has no folder 'intact'"),
        ("set --out out --backbones nowhere", "no such folder"),
        (f"set --out out --restored nowhere {PIXELS}", "nowhere"),
        (f"set --out out --model other {PIXELS}", "there is no model 'other'"),
    ],
)
def test_refusals(taben, pairs, command, cause):
    status, errors = taben(f"evaluate {command}")
    assert status == 1
    assert cause in errors[-1]
