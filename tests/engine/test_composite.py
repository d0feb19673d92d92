import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.errors import TabenError
from taben.engine.imaging.composite import composite
from taben.engine.imaging.geometry import Box, frame_around, framed
from taben.engine.imaging.tone import has_light_strokes, levels_about


def painted(pixels, damage, box, strokes, seed=0):
    levels = levels_about(pixels, damage, box, light_strokes=has_light_strokes(pixels, damage, [box]))
    out = pixels.copy()
    composite(pixels, damage, damage, frame_around(box), strokes, levels, seed).paste(out)
    return out


def with_true_shape(stone):
    box = stone.characters[0].box
    return painted(stone.pixels, stone.damage, box, framed(stone.strokes, box, 64))


@pytest.mark.parametrize("ink", ["black", "pale", "vermilion", "dark-on-light"])
@pytest.mark.parametrize(("side", "dtype"), [(12, np.uint8), (96, np.uint16), (1000, np.uint8)])
def test_a_shape_comes_back_in_the_rubbings_own_ink(carve, ink, side, dtype):
    stone = carve("本", side, ink, dtype)
    out = with_true_shape(stone)
    assert stone.overlap(out) > (0.9 if side > 12 else 0.8) * stone.overlap(stone.intact)
    assert np.array_equal(out[~stone.damage], stone.pixels[~stone.damage])
    if side > 12:
        for part in (stone.strokes > 0.5, stone.strokes < 0.5):
            middle = (cv2.erode(part.astype(np.uint8), np.ones((side // 24,) * 2)) > 0) & stone.damage
            assert out[middle].mean(0) == pytest.approx(stone.intact[middle].mean(0), abs=0.02 * np.iinfo(dtype).max)


@pytest.mark.parametrize("side", [96, 1000])
def test_the_fill_has_the_grain_and_the_sharpness_of_the_scan(carve, side):
    stone = carve("本", side)
    tones, true = stone.tones(with_true_shape(stone)), stone.tones(stone.intact)
    ground = stone.damage & (cv2.dilate(stone.strokes, np.ones((side // 12,) * 2)) == 0)
    assert tones[ground].std() == pytest.approx(true[ground].std(), rel=0.25)
    half_tones = [(np.abs(plane - 0.5) < 0.25)[stone.damage].sum() for plane in (tones, true)]
    assert half_tones[0] < 1.6 * half_tones[1]


def test_a_wholly_lost_character_is_as_crisp_as_its_neighbour(carve):
    stone = carve("本本")
    stone.damage[stone.characters[0].box.grown(4).slices] = True
    stone.pixels[41:43, 60:90] = 130
    half_tones = [
        (np.abs(stone.tones(p) - 0.5) < 0.25)[stone.damage].sum() for p in (with_true_shape(stone), stone.intact)
    ]
    assert half_tones[0] < 2 * half_tones[1]


def test_a_mount_close_round_a_character_is_not_its_ground(carve):
    stone = carve()
    near = stone.characters[0].box.grown(3).slices
    mounted = np.full_like(stone.pixels, 240)
    mounted[near] = stone.pixels[near]
    assert has_light_strokes(mounted, stone.damage, [stone.characters[0].box])
    assert not has_light_strokes(255 - mounted, stone.damage, [stone.characters[0].box])


def test_sixteen_bits_do_not_pass_through_eight(carve):
    stone = carve(dtype=np.uint16)
    assert len(np.unique(with_true_shape(stone)[stone.damage] % 257)) > 200


def test_nothing_is_taken_from_the_damage(carve):
    stone = carve()
    first = with_true_shape(stone)
    stone.pixels[stone.damage] = (200, 220, 190)
    assert np.abs(with_true_shape(stone).astype(int) - first).mean(where=stone.damage[..., None]) < 8


def test_nan_is_an_error_and_never_a_picture(carve):
    stone, strokes = carve(), np.zeros((64, 64), np.float32)
    strokes[3, 3] = np.nan
    with pytest.raises(TabenError, match="NaN"):
        painted(stone.pixels, stone.damage, stone.characters[0].box, strokes)


@given(
    st.integers(0, 999),
    st.integers(2, 60),
    st.integers(8, 60),
    st.integers(1, 4),
    st.sampled_from([0.02, 0.5, 1]),
    st.booleans(),
)
def test_any_image_and_mask_leave_all_else_untouched(seed, height, width, channels, share, flat):
    random = np.random.default_rng(seed)
    pixels = random.integers(0, 1 if flat else 65536, (height, width, channels), np.uint16)
    damage = random.random((height, width)) < share
    damage[0, 0] = True
    out = painted(pixels, damage, Box.of(pixels), random.random((64, 64), np.float32), seed)
    assert np.array_equal(out[~damage], pixels[~damage])
    assert channels % 2 or np.array_equal(out[..., -1], pixels[..., -1])
