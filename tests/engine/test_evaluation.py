import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import ablations, papers, rubbings
from taben.engine.cinet.network import Reading
from taben.engine.evaluation import legibility, pictures, style
from taben.engine.evaluation.backbones import BACKBONES
from taben.engine.evaluation.figures import Figure
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import grade
from taben.engine.networks.presets import PRESETS

CPU = torch.device("cpu")


def test_psnr_is_of_the_whole_picture_at_any_depth():
    intact = np.zeros((40, 1100, 1), np.uint8)
    shown = np.zeros((40, 1100, 3), np.uint16)
    shown[:, :11] = 65535
    assert pictures.psnr(shown, intact) == pytest.approx(20, abs=1e-3)
    assert pictures.psnr(intact, intact) == math.inf
    assert pictures.ssim(intact, intact) == pytest.approx(1)


@pytest.mark.parametrize("ink", ["black", "dark-on-light"])
def test_stroke_iou_is_the_overlap_inside_the_mask(carve, ink):
    one = carve(ink=ink)
    found = pictures.stroke_iou(one.pixels, one.intact, one.damage, light_strokes=ink == "black")
    assert found == pytest.approx(one.overlap(one.pixels), abs=0.02)


def test_fid_of_a_shifted_and_scaled_set_is_as_the_formula_gives():
    features = torch.randn(12, 2048, generator=torch.Generator().manual_seed(0))
    features -= features.mean(0)
    expected = 2048 * 0.5**2 + features.var(0).sum()
    assert pictures.fid(list(2 * features + 0.5), list(features)) == pytest.approx(expected.item(), rel=1e-4)


@given(st.text("天地玄黃", max_size=9), st.text("天地玄黃", min_size=1, max_size=9))
def test_likeness_is_symmetric_and_one_only_for_the_same_text(read, true):
    found = legibility.likeness(read, true)
    assert 0 <= found <= 1
    assert (found == 1) == (read == true)
    assert not read or found == legibility.likeness(true, read)


def test_likeness_folds_variants_and_divides_by_the_longer_text():
    assert legibility.likeness("万物", "萬物") == 1
    assert legibility.likeness("天地玄黃", "天玄") == 0.5


def test_macro_accuracy_weighs_each_character_once():
    attempts = 3 * [legibility.Attempt("之", ("之",))] + [legibility.Attempt("也", ("之", "也"))]
    assert legibility.accuracies(attempts) == {Figure.TOP_1: 0.75, Figure.TOP_5: 1, Figure.MACRO: 0.5}


def test_the_style_score_sees_a_change_of_style_and_learns_no_character_by_heart():
    noise, styles = torch.randn(40, 190, generator=torch.Generator().manual_seed(0)), 20 * ["kai", "li"]
    apart = list(noise + 2 * (torch.arange(40) % 2)[:, None])
    assert style.style_score(apart, apart, styles) == 1
    assert style.style_score(apart[::-1], apart, styles) == 0
    assert style.style_score(list(noise), list(noise), styles) < 0.7


@pytest.mark.parametrize("figure", BACKBONES)
@torch.inference_mode()
def test_a_backbone_finds_damage_further_from_the_truth_than_a_change_of_tone(carve, figure):
    if not (path := BACKBONES[figure].found(None)):
        pytest.skip("`taben evaluate --download` has not fetched it")
    one = carve(side=32)
    if figure is Figure.LPIPS:
        distance = pictures.Lpips(path, CPU)
    else:
        features = pictures.Inception(path, CPU)
        distance = lambda shown, intact: (features(shown) - features(intact)).norm()  # noqa: E731
    assert 0 < 3 * distance(one.intact + 2, one.intact) < distance(one.pixels, one.intact)


@given(st.integers(0, 99), st.sampled_from(papers.PERCENTS))
def test_cinets_shapes_cover_their_share(seed, percent):
    assert papers.shapes(percent / 100, np.random.default_rng(seed)).mean() == pytest.approx(percent / 100, abs=0.01)


@pytest.mark.parametrize("bounds", papers.LEVELS.values())
def test_ciris_damage_stays_within_its_level(bounds):
    torch.manual_seed(0)
    strokes = np.indices((288, 288))[0] % 24 < 5
    assert bounds[0] <= np.mean(papers.struck(strokes, *bounds, np.random.default_rng(0)) != strokes) <= bounds[1]


def test_the_timed_slab_has_100_of_500_damaged(tmp_path):
    boxes = [box for line in rubbings.carve(tmp_path, "slab", "slab") for _, box in line]
    mask = ScanFile.read(tmp_path / "masks/slab.png").decode().pixels[..., 0] > 0
    assert (len(boxes), sum(grade(mask, box) > 0.05 for box in boxes)) == (500, 100)


@pytest.mark.parametrize("variant", ablations.VARIANTS)
def test_an_ablation_cuts_off_its_own_part_and_no_other(variant):
    torch.manual_seed(0)
    network, evidence = ablations.VARIANTS[variant](PRESETS["compact"], 5, 3), torch.rand(2, 3, 64, 64)
    reading = Reading(torch.rand(2, 128), torch.rand(2, 4, 128), torch.ones(2, 4, dtype=torch.bool))
    seen = network.see(evidence)
    drawn = network.draw(evidence, seen, reading, evidence[:, :1], torch.ones(2, dtype=torch.long))
    (drawn.strokes[0].sum() + seen.structure.sum() + seen.style.sum()).backward()
    parts = {"no-sharing": [network.share[0]], "no-ids": [network.to_structure, network.from_tokens]}
    for name, layers in (parts | {"no-style": [network.to_style]}).items():
        for layer in layers:
            assert (layer.weight.grad is None or not layer.weight.grad.any()) == (name == variant)
