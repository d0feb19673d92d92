import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taben.engine.evidence.attesting import attested, laid_over
from taben.engine.evidence.collation import Better, collate
from taben.engine.evidence.impression import Impression
from taben.engine.evidence.registration import DifferentStonesError, register
from taben.engine.evidence.warps import Warp, grid
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box
from taben.engine.text.readings import read_readings
from taben.projects.plates.restored import covered, patched

COLUMNS = ["君諱全字景", "敦煌效穀人", "其先蓋周胄"]
SPALLS = {1: 0.3, 7: 0.33, 12: 0.3}


@pytest.fixture(scope="module")
def page(stele):
    return stele(COLUMNS, SPALLS)


@pytest.fixture(scope="module")
def impression(witness):
    return lambda pixels, boxes: Impression(witness(pixels, boxes))


def turned(pixels, boxes, scale, degrees):
    """Another rubbing, its boxes, and the true map to it."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    middle, linear = np.array(pixels.shape[1::-1]) / 2, scale * np.array([[cos, sin], [-sin, cos]])
    there = Warp.affine(middle, 1, 1.1 * scale * middle, linear)
    matrix = np.column_stack([linear.T, there(np.full(2, 0.5)) - 0.5])
    moved = cv2.warpAffine(pixels, matrix, (2.2 * scale * middle).astype(int), borderValue=35)
    return moved[..., None], [there.box(box) for box in boxes], there


def overlap(pixels, page):
    drawn, true = ((p[..., 0] > 120) & page.damage for p in (pixels, page.intact))
    return (drawn & true).sum() / (drawn | true).sum()


@settings(max_examples=4)
@given(st.floats(0.5, 2), st.floats(-6, 6), st.booleans())
def test_registers_through_scale_turn_and_polarity(page, impression, scale, degrees, inverted):
    pixels, boxes, there = turned(page.intact, page.boxes, scale, degrees)
    placements = register(impression(page.pixels, page.boxes), impression(255 - pixels if inverted else pixels, boxes))
    assert [p.character for p in placements] == list(range(15))
    errors = [np.abs(p.warp(grid(p.box, 4, 4)) - there(grid(p.box, 4, 4))).mean() for p in placements]
    assert np.mean(errors) < 0.02 * 64 * scale


def test_registers_an_album_that_is_cut_otherwise(page, stele, impression):
    album = stele(["君諱全", "字景敦", "煌效穀", "人其先", "蓋周胄"])
    placements = register(impression(page.intact, page.boxes), impression(album.intact, album.boxes))
    assert [p.character for p in placements] == list(range(15))
    assert all(np.allclose(p.warp.box(p.box), album.boxes[p.character], atol=2) for p in placements)


def test_places_nothing_that_the_other_rubbing_lacks(page, stele, impression):
    other = stele([COLUMNS[0], "武王秉乾機", "翦伐殷商既"])
    placements = register(impression(page.intact, page.boxes), impression(other.intact, other.boxes))
    assert [p.character for p in placements] == list(range(5))


@pytest.mark.parametrize("columns", [["武王秉乾機", "翦伐殷商既"], ["周敦君穀其", "字先人諱效"]])
def test_refuses_another_stone_even_with_the_same_characters(page, stele, impression, columns):
    other = stele(columns)
    with pytest.raises(DifferentStonesError):
        register(impression(page.intact, page.boxes), impression(other.intact, other.boxes))


def test_lists_the_differences_and_fills_only_from_the_better(page, impression, examiner):
    pixels, boxes, _ = turned(page.intact, page.boxes, 1.3, 3)
    worn, old = impression(page.pixels, page.boxes), impression(pixels // 2 + 60, boxes)
    collation = collate(worn, old, examiner)
    assert {d.placement.character: d.better for d in collation.differences} == dict.fromkeys(SPALLS, Better.SECOND)
    fills = attested(collation, {"rubbing": "old"})
    assert {(f.provenance["evidence"], f.provenance["source"]["rubbing"]) for f in fills} == {("attested", "old")}
    patches, whole = [fill.patch for fill in fills], Box.of(page.pixels)
    assert overlap(patched(page.pixels, patches, whole), page) > 0.8
    assert not (covered(patches, whole) & ~cv2.dilate(page.damage.view(np.uint8), np.ones((21, 21))).view(bool)).any()
    assert overlap(laid_over(collation, whole), page) > 0.8

    reverse = collate(old, worn, examiner)
    assert [d.better for d in reverse.differences] == [Better.FIRST] * 3
    assert not attested(reverse, {})


def test_finds_a_character_of_which_no_trace_is_left(page, impression, examiner):
    pixels = page.intact.copy()
    pixels[page.boxes[7].slices] = 35
    worn = impression(pixels, page.boxes[:7] + page.boxes[8:])
    (difference,) = collate(worn, impression(page.intact, page.boxes), examiner).differences
    assert difference.placement.character is None
    assert np.allclose(difference.placement.box, page.boxes[7], atol=2)
    assert difference.better is Better.SECOND


def test_fills_exactly_a_mask_at_the_scans_depth_and_colour(page, impression, examiner):
    vermilion = (page.pixels * np.array([60.0, 250, 250]) + [45000, 0, 0]).astype(np.uint16)
    collation = collate(impression(vermilion, page.boxes), impression(page.intact, page.boxes), examiner)
    result = patched(vermilion, [fill.patch for fill in attested(collation, {}, page.damage)], Box.of(vermilion))
    assert np.array_equal(result[~page.damage], vermilion[~page.damage])
    true = page.intact * np.array([60.0, 250, 250]) + [45000, 0, 0]
    assert np.abs(result - true)[page.damage].mean() < 2500


def test_real_rubbings_of_one_stone_register_and_other_leaves_do_not(shared, impression):
    def real(name):
        pixels = ScanFile.read(shared / f"data/pages/{name}.jpg").decode().pixels
        characters = read_readings(shared / f"data/pages/{name}.json", Box.of(pixels)).characters.values()
        return impression(pixels, [character.box for character in characters])

    assert len(register(real("xiaozhuan_00000095"), real("xiaozhuan_482"))) == 12
    with pytest.raises(DifferentStonesError):
        register(real("caoquanbei-007"), real("caoquanbei-009"))
