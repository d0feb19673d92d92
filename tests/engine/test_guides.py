from dataclasses import replace

import numpy as np
import pytest

from taben.engine.evidence.bending import SIZE
from taben.engine.imaging.geometry import Box, resize
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.guides import Guides, voted
from taben.engine.restoring.page import Page
from taben.engine.text.components import Slot, slots

FONTS = [{"font": "NotoSerifTC-Regular"}, {"font": "NotoSansCJK-Regular"}]


@pytest.fixture(scope="module")
def guided():
    """The first character's guides, and a function that gives a guide's overlap with its true strokes."""
    guides = Guides(None, 64)

    def guided(stone):
        request = Page(stone.pixels, stone.damage, stone.characters).request(0, 0)
        framing = Framing.of(request.crop, light_strokes=True)
        intact = replace(request.crop, pixels=stone.intact[request.crop.region.slices], damage=request.area & False)
        true = framing._replace(crop=intact).tiles(64)[0] > 0.5
        found = guides.of(request.reading, request, framing)
        return found, lambda guide: ((guide.tile > 0.5) & true).sum() / ((guide.tile > 0.5) | true).sum()

    return guided


def test_the_instance_that_fits_best_comes_first_and_is_warped_onto_the_traces(carve, guided):
    stone = carve("德國德")
    stone.characters[1] = replace(stone.characters[1], reading="德")
    box = stone.characters[2].box
    stone.pixels[box.slices] = stone.pixels[box.slices][np.rint(95 * np.linspace(0, 1, 96) ** 1.2).astype(int)]
    (best, worse, *fonts), overlap = guided(stone)
    assert [best.source, worse.source] == [{"same_hand": list(stone.characters[key].box)} for key in (2, 1)]
    assert [guide.source for guide in fonts] == FONTS
    assert overlap(best._replace(tile=resize(best.warped, 64, 64))) > overlap(best) + 0.15
    assert np.corrcoef(voted(np.zeros((SIZE, SIZE)), [best]).ravel(), best.warped.ravel())[0, 1] > 0.99


def test_for_want_of_an_instance_a_damaged_component_is_borrowed(carve, guided):
    stone = carve("詩時論")
    (borrowed, serif, _), overlap = guided(stone)
    assert borrowed.source["borrowed"][0] == {"component": "寺", "from": "時", "box": list(stone.characters[1].box)}
    assert overlap(borrowed) > overlap(serif) + 0.1


def test_a_damaged_character_lends_nothing(carve, guided):
    stone = carve("詩時")
    stone.damage[Box(0, 0, 40, 40).moved(*stone.characters[1].box[:2]).slices] = True
    assert [guide.source for guide in guided(stone)[0]] == FONTS


def test_only_a_left_and_right_or_a_top_and_bottom_are_slots():
    assert slots("室") == [Slot("⿱", 0, "宀"), Slot("⿱", 1, "至")]
    assert slots("國") == slots("之") == slots("⿰木⿱日匕") == []
