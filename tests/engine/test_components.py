import pytest

from taben.engine.text.components import with_components


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("女馬", "媽"),
        ("氵每", "海"),
        ("水每", "海"),
        ("⺡每", "海"),
        ("⼥馬", "媽"),
        ("⿰亻也", "他"),
        ("辶首", "道"),
        ("木木", "林"),
    ],
)
def test_a_character_is_found_by_its_parts_as_they_are_typed(typed, found):
    assert found in with_components(typed)[:3]


def test_a_part_counts_as_often_as_it_is_given():
    found = with_components("木木木")
    assert "森" in found
    assert "林" not in found
    assert with_components(" ⿰") == []
