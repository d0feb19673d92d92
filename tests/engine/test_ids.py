import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.errors import TabenError
from taben.engine.text import ids
from taben.engine.text.characters import everyday_characters
from taben.engine.text.fonts import Font, bundled_font_paths

han = st.characters(min_codepoint=0x4E00, max_codepoint=0x9FFF) | st.characters(
    min_codepoint=0x20000, max_codepoint=0x2A6DF
)
sequences = st.recursive(
    han, lambda part: st.tuples(st.sampled_from("⿰⿱⿴⿺"), part, part).map("".join), max_leaves=8
)


def test_a_character_and_its_ids_are_spelt_alike():
    assert ids.spell("明") == ids.spell("⿰日月")
    assert [part.symbol for part in ids.spell("明")] == ["⿰", "日", "月"]
    assert ids.spell("⿰木旨") == ids.spell("⿰木⿱匕日")


@given(sequences)
def test_any_reading_encodes_with_places_inside_its_box(reading):
    tokens, places = ids.encode([reading], "⿰⿱日月")
    present = tokens[0] != ids.PADDING
    assert present[0]
    assert np.all((places[0, present, :2] >= 0) & (places[0, present, :2] < places[0, present, 2:]))
    assert places.max() <= 1


@pytest.mark.parametrize("text", ["", "日月", "⿰日", "⿰日月木", "⿰" * 500 + "日" * 501])
def test_what_is_not_one_reading_is_refused(text):
    with pytest.raises(TabenError, match="neither one character nor one whole IDS"):
        ids.checked_reading(text)


@pytest.mark.parametrize("reading", ["\uf900", "𤣥", "葛\U000e0100", "⿰木⿱日匕"])
def test_the_stones_spelling_is_kept(reading):
    assert ids.checked_reading(f"\u3000{reading} ") == reading


def test_a_missing_glyph_is_none_and_not_a_box():
    font = Font(bundled_font_paths()[0])
    assert font.glyph("德").max() == 1
    assert [font.glyph(reading) for reading in ("\U0002a6d0", "⿰日月", " ")] == [None] * 3


def test_the_default_characters_are_enough():
    characters = everyday_characters()
    assert len(set(characters)) == len(characters) >= 8000
