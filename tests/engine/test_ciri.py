from itertools import product

import numpy as np
import pytest
import torch

from taben.engine.ciri.diffusion import KEPT, STEPS, divergence, noised, posterior, sample
from taben.engine.ciri.restorer import CiriRestorer
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Character, Settings


@pytest.fixture(scope="module")
def ciri():
    return CiriRestorer(Settings("ciri", device="cpu"))


def plane(value):
    return torch.full((1, 1, 1, 1), float(value))


@pytest.mark.parametrize(("t", "clean", "noisy"), list(product(range(1, STEPS + 1), (0, 1), (0, 1))))
def test_the_posterior_is_bayes_rule(t, clean, noisy):
    def chance(kept, before, after):
        return kept * (before == after) + (1 - kept) / 2

    joint = [chance(KEPT[t - 1], clean, x) * chance(KEPT[t] / KEPT[t - 1], x, noisy) for x in (0, 1)]
    assert posterior(plane(noisy), plane(clean), torch.tensor([t])).item() == pytest.approx(joint[1] / sum(joint))


def test_the_forward_process_ends_in_fair_coins_and_a_right_prediction_costs_nothing():
    torch.manual_seed(0)
    clean, t = torch.ones(STEPS, 1, 200, 200), torch.arange(1, STEPS + 1)
    noisy = noised(clean, t)
    assert noisy.mean((1, 2, 3)).tolist() == pytest.approx([0.5 + kept / 2 for kept in KEPT[1:]], abs=0.01)
    assert divergence(20 * clean, clean, noisy, t).max() < 1e-4 < divergence(0 * clean, clean, noisy, t).min()


def test_sampling_passes_through_the_forward_processs_images():
    seen = []
    sample(
        lambda noisy, t: seen.append(noisy.mean().item()) or 0 * noisy + 20,
        torch.empty(1, 1, 200, 200),
        torch.Generator(),
    )
    assert seen == pytest.approx([0.5 + kept / 2 for kept in KEPT[:0:-1]], abs=0.01)


def restored(ciri, stone, reading, seed=0):
    page = Page(stone.pixels, stone.damage, {0: Character(stone.characters[0].box, reading)})
    pixels = stone.pixels.copy()
    ciri.restore([page.request(0, seed)])[0].patch.paste(pixels)
    return pixels


@pytest.mark.parametrize("ink", ["black", "vermilion", "dark-on-light"])
def test_it_restores_the_strokes_and_nothing_else(ciri, carve, ink):
    stone = carve("德", ink=ink)
    pixels = restored(ciri, stone, "德")
    assert stone.overlap(pixels) > 0.6 > stone.overlap(stone.pixels)
    assert np.array_equal(pixels[~stone.damage], stone.pixels[~stone.damage])


def test_the_right_reading_gives_truer_strokes(ciri, carve):
    stone = carve("清")
    assert stone.overlap(restored(ciri, stone, "清")) > stone.overlap(restored(ciri, stone, "海")) + 0.05


def test_a_seed_fixes_a_candidate_and_another_gives_other_strokes(ciri, carve):
    stone = carve("德")
    first, again, other = (restored(ciri, stone, "德", seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert ((stone.tones(first) > 0.5) != (stone.tones(other) > 0.5)).any()
