from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from taben.engine.cinet.network import Cinet, GuideKind
from taben.engine.cinet.restorer import CinetRestorer
from taben.engine.encoders.network import Encoders
from taben.engine.errors import TabenError
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box, framed
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.tone import grey
from taben.engine.networks.device import choose_device
from taben.engine.networks.layers import evidence
from taben.engine.networks.presets import PRESETS
from taben.engine.networks.weights import load_weights, save_weights
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Settings
from taben.engine.text import ids
from taben.engine.text.fonts import bundled_font_paths
from taben.engine.text.readings import read_readings
from taben.resources import shipped_weights


def restore(restorer, stone, **changes):
    request = Page(stone.pixels, stone.damage, stone.characters).request(0, 0)
    [candidate] = restorer.restore([replace(request, **changes)])
    pixels = stone.pixels.copy()
    candidate.patch.paste(pixels)
    return pixels, candidate


@pytest.mark.parametrize(
    ("side", "ink"), [(24, "black"), (96, "pale"), (96, "vermilion"), (96, "dark-on-light"), (1000, "black")]
)
def test_lost_strokes_come_back(restorer, carve, side, ink):
    stone = carve("德", side, ink)
    assert stone.overlap(restore(restorer, stone)[0]) > 0.6 > stone.overlap(stone.pixels)


def test_a_loose_box_does_as_well_as_a_tight_one(restorer, carve):
    stone = carve()
    tight = stone.overlap(restore(restorer, stone)[0])
    stone.characters[0] = replace(stone.characters[0], box=stone.characters[0].box.grown(30))
    assert stone.overlap(restore(restorer, stone)[0]) > tight - 0.1


def test_the_reading_decides_what_is_drawn(restorer, carve):
    stone = carve("明")
    assert stone.overlap(restore(restorer, stone)[0]) > stone.overlap(restore(restorer, stone, reading="時")[0]) + 0.1


def test_with_no_guide_another_character_gives_another_picture(restorer, carve):
    stone = carve("明")
    stone.damage[44:148, 92:148] = True
    stone.pixels[stone.damage] = 210  # Traces under the mask would outweigh the reading, as they should.
    (first, candidate), (second, _) = (restore(restorer, stone, reading=text) for text in ("⿰日月", "⿰日十"))
    assert candidate.provenance["guides"] == []
    assert "no font has a glyph for ⿰日月" in candidate.notice
    assert ((stone.tones(first) > 0.5) != (stone.tones(second) > 0.5)).sum() > 0.03 * stone.damage.sum()


def test_with_no_reading_it_says_what_it_took_the_character_for(restorer, carve):
    _, candidate = restore(restorer, carve("無"), reading=None)
    assert candidate.guesses[0][0] == "無"
    assert candidate.provenance["reading_from"] == "model"


def test_the_same_hand_and_the_users_font_are_used_as_guides(carve):
    stone = carve("德德")
    _, candidate = restore(CinetRestorer(Settings(guide_font=bundled_font_paths()[0])), stone)
    assert candidate.provenance["guides"] == [
        {"same_hand": list(stone.characters[1].box)},
        {"font": "NotoSerifTC-Regular"},
    ]


def test_damage_far_from_any_character_becomes_ground_even_in_a_corner(restorer, carve):
    stone = carve()
    stone.damage[-2:, -2:], stone.pixels[-2:, -2:] = True, 230
    *_, corner = restorer.restore(list(Page(stone.pixels, stone.damage, stone.characters).requests(0)))
    assert (corner.character, corner.patch.box) == (None, Box(190, 190, 192, 192))
    assert np.abs(stone.tones(corner.patch.pixels)).max() < 0.2


def test_the_seed_fixes_the_result(restorer, carve):
    first, again, other = (restore(restorer, carve(), seed=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_network_that_overflows_is_an_error(carve, monkeypatch):
    last = (broken := CinetRestorer(Settings()))._network.fuse_32.picture[0]
    monkeypatch.setitem(last._parameters, "bias", last.bias * torch.nan)
    with pytest.raises(TabenError, match="NaN"):
        restore(broken, carve())


def test_wrong_weights_are_named(tmp_path):
    (tmp_path / "text").write_text("not weights")
    save_weights(tmp_path / "nan", {"w": torch.tensor([torch.nan])}, {"model": "cinet"})
    for path, cause in (
        (tmp_path / "text", "not a Taben weights file"),
        (tmp_path / "nan", "NaN"),
        (shipped_weights("encoders"), "for encoders, not cinet"),
    ):
        with pytest.raises(TabenError, match=cause):
            CinetRestorer(Settings(weights=path))


def test_gpu_and_cpu_agree(restorer, carve):
    if choose_device().place.type == "cpu":
        pytest.skip("there is no GPU")
    stone = carve()
    on_cpu, on_gpu = (stone.tones(restore(model, stone)[0]) > 0.5 for model in (restorer, CinetRestorer(Settings())))
    assert (on_cpu == on_gpu)[stone.damage].mean() > 0.97


def test_the_encoders_read_by_structure(carve):
    weights = load_weights(shipped_weights("encoders"), "encoders")
    characters = weights.about["characters"]
    network = Encoders(weights.preset, len(weights.about["symbols"])).eval()
    network.load_state_dict(weights.tensors)
    stone = carve("明德山林")
    tiles = torch.from_numpy(np.array([[framed(stone.strokes, c.box, 64)] for c in stone.characters.values()]))
    readings = ["⿰日月", *characters[:3000].replace("明", "")]  # Rare characters have many twins.
    with torch.no_grad():
        tokens, places = map(torch.from_numpy, ids.encode(readings, weights.about["symbols"]))
        pictures = network.glyph(evidence(tiles, torch.zeros_like(tiles))).embedding
        best = (pictures @ network.ids.embed(tokens, places).T).topk(3).indices
    assert len(characters) >= 8000
    assert all(true in [readings[n] for n in row] for true, row in zip(["⿰日月", *"德山林"], best, strict=True))


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_every_part_of_the_network_is_used(preset):
    torch.manual_seed(0)
    network, size = Cinet(preset, 5, 3), preset.size
    looks = torch.rand(2, 3, size, size)
    seen = network.see(looks)
    reading = network.read(torch.tensor([[2, 3, 4]] * 2), torch.rand(2, 3, 4))
    drawn = network.draw(looks, seen, reading, torch.rand(2, 1, size, size), torch.tensor([GuideKind.FONT] * 2))
    sum(part.square().mean() for part in (*drawn.strokes, seen.structure, seen.style)).backward()
    assert drawn.strokes[0].shape == (2, 1, size, size)
    idle = {name.split(".")[0] for name, p in network.named_parameters() if p.grad is None or not p.grad.any()}
    assert idle == {"ids"}


def test_a_real_page_is_restored_far_better_than_by_inpainting(restorer, shared):
    steles = shared / "bench" / "steles"
    scan, intact = (ScanFile.read(steles / name).decode() for name in ("damaged/huangfu.png", "intact/huangfu.jpg"))
    damage = read_mask(steles / "masks/huangfu.png", scan)
    page = Page(scan.pixels, damage, read_readings(steles / "readings/huangfu.json", Box.of(damage)).characters)
    pixels = scan.pixels.copy()
    for candidate in restorer.restore(list(page.requests(0))):
        candidate.patch.paste(pixels)
    telea = cv2.inpaint(scan.pixels, damage.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    true, ours, theirs = (grey(image)[damage] > 0.5 for image in (intact.pixels, pixels, telea))
    assert (ours & true).sum() / (ours | true).sum() > (theirs & true).sum() / (theirs | true).sum() + 0.2
