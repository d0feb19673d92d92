import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.errors import TabenError
from taben.engine.evidence.concordance import in_order, instances, like_shape, of_character, with_component
from taben.engine.evidence.glyphs import tiles_of
from taben.engine.evidence.shapes import painted

TEXT = "為河明語時爲湖之河"


@pytest.fixture(scope="module")
def found(stele, witness):
    """The last 河 is damaged, and 之 is not read."""
    page = stele([TEXT], {8: 0.2})
    return list(instances(witness(255 - page.pixels, page.boxes, [c.strip("之") or None for c in TEXT], page.damage)))


def text(found):
    return "".join(instance.reading or "□" for instance in found)


def test_lists_sound_characters_with_variants_together_and_the_unread_last(found):
    assert text(found) == "為河明語時爲湖□"
    assert text(in_order(found)) == "明時河湖為爲語□"


@pytest.mark.parametrize(
    ("query", "expected"), [("为", "為爲"), ("河", "河"), ("⿰日月", "明"), ("⿰氵可", "河"), ("德", "")]
)
def test_by_character(found, query, expected):
    assert text(of_character(found, query)) == expected


@pytest.mark.parametrize(
    ("query", "expected"), [("氵", "河湖"), ("水", "河湖"), ("月", "明湖"), ("吾", "語"), ("⿱五口", "語"), ("木", "")]
)
def test_by_component_at_any_depth(found, query, expected):
    assert text(with_component(found, query)) == expected


@given(st.sampled_from([1, 2, 3, 4, 6, 7]), st.integers(48, 400), st.floats(0.7, 1.4), st.booleans())
def test_by_shape_in_another_hand_at_any_size_read_or_not(found, key, size, aspect, dark):
    sign = np.pad(cv2.resize(tiles_of(TEXT[key], size)[0], None, fx=aspect, fy=1), ((5, 40), (30, 5)))
    picture = (255 * (1 - sign if dark else sign)).astype(np.uint8)[..., None]
    assert like_shape(found, painted(picture, "sign"))[0][0].character == key


def test_paint_on_a_clear_layer_counts_whatever_its_colour_and_none_is_refused():
    layer = np.zeros((40, 40, 4), np.uint8)
    with pytest.raises(TabenError, match="sign: nothing is painted"):
        painted(layer, "sign")
    layer[10:14, 5:35, 3] = 255
    assert painted(layer, "sign").shape == (4, 30)
