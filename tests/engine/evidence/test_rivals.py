import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taben.engine.errors import TabenError
from taben.engine.evidence.bending import SIZE, bent
from taben.engine.evidence.glyphs import tiles_of
from taben.engine.evidence.rivals import Verdict, check, weigh
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Character, Crop
from taben.engine.text.fonts import bundled_font_of, bundled_font_paths


@pytest.fixture(scope="module")
def weighed(stele, examiner):
    """The readings weighed against `char`, with the shares x0, y0, x1, y1 of its box under a spall."""

    def weighed(char, readings, spall, font=None):
        page = stele([char + "之"])
        box, pixels, damage = page.boxes[0], page.intact.copy(), page.damage
        part = Box(*np.rint(np.multiply(spall, 2 * [box.width, box.height])).astype(int)).moved(box.x0, box.y0)
        pixels[part.slices], damage[part.slices] = 205, True
        return weigh(Crop.about(pixels, damage, box), readings, examiner, light_strokes=True, font=font).rivals

    return weighed


def test_the_traces_decide_where_the_readings_part(weighed):
    right, wrong = weighed("河", ["河", "柯"], (0.6, 0.5, 1, 1), bundled_font_paths()[0])
    assert (right.verdict, wrong.verdict) == (Verdict.SUPPORTED, Verdict.CONTRADICTED)
    found = [rival.described() for rival in (right, wrong)]
    assert found[0]["missing"] + found[0]["unexplained"] < 0.005 < found[1]["missing"] + found[1]["unexplained"]
    assert wrong.strokes.missing[:, : SIZE // 2].sum() > wrong.strokes.missing[:, SIZE // 2 :].sum()
    assert all(0.1 < one["hidden"] < 0.4 for one in found)


@pytest.mark.parametrize(("char", "other", "spall"), [("河", "柯", (0, 0, 0.42, 1)), ("大", "太", (0.2, 0.55, 0.8, 1))])
def test_they_cannot_tell_where_the_readings_part_only_under_the_damage(weighed, char, other, spall):
    assert {rival.verdict for rival in weighed(char, [char, other], spall)} == {Verdict.CANNOT_TELL}


@settings(max_examples=5)
@given(st.lists(st.sampled_from([*"之一德鬱室空龘", "⿰木⿱日匕"]), min_size=1, max_size=3, unique=True))
def test_a_wholly_masked_character_tells_nothing(weighed, readings):
    assert {(r.verdict, r.lead) for r in weighed("德", readings, (0, 0, 1, 1))} == {(Verdict.CANNOT_TELL, 0)}


def test_the_order_of_the_readings_does_not_matter(weighed):
    leads = [{r.reading: r.lead for r in weighed("室", list(order), (0, 0, 1, 0.3))} for order in ("室空", "空室")]
    assert leads[0] == leads[1]
    assert leads[0]["室"] == -leads[0]["空"] > 0


def test_the_better_of_two_wrong_readings_is_not_supported(weighed):
    assert {(r.verdict, r.against) for r in weighed("國", list("水人"), (0, 0, 0.3, 0.3))} == {
        (Verdict.CONTRADICTED, "國")
    }


def test_an_ids_is_weighed_like_a_character(weighed):
    assert weighed("明", ["⿰日月", "⿱木心"], (0, 0.8, 0.3, 1))[0].lead > 0


def test_a_label_is_checked_before_it_is_drawn_and_a_variant_passes(stele, examiner):
    page = stele(["國之"], {0: 0.2})

    def verdict(label):
        request = Page(page.pixels, page.damage, {0: Character(page.boxes[0], label)}).request(0, 0)
        return (rival := check(request, examiner)) and rival.verdict

    assert verdict("水") is Verdict.CONTRADICTED
    assert verdict("国") is verdict("國") is not Verdict.CONTRADICTED
    assert verdict(None) is None


@settings(max_examples=6)
@given(st.sampled_from("永國德"), st.integers(-5, 5), st.integers(-5, 5))
def test_a_glyph_is_bent_onto_shifted_traces_and_carries_what_is_hidden(char, right, down):
    glyph = tiles_of(char, SIZE)[0]
    traces, sound = np.roll(glyph, (down, right), (0, 1)), np.ones_like(glyph)
    sound[70:, 70:] = 0
    fitted, true = bent(glyph, traces * sound, sound) > 0.5, traces > 0.5
    assert (fitted & true).sum() / (fitted | true).sum() > 0.75


def test_the_challenger_is_one_that_can_be_drawn(examiner):
    fontless = next(char for char in examiner.lexicon.characters if bundled_font_of(char) is None)
    (glance,) = examiner.expect([fontless])
    assert bundled_font_of(examiner.challenger(["之"], glance)) is not None


def test_a_reading_that_no_font_can_draw_is_named():
    with pytest.raises(TabenError, match="no font has \U000f0000"):
        tiles_of("⿰木\U000f0000", SIZE)
