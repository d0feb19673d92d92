from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.imaging.geometry import Box
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Character

boxes = st.builds(lambda x, y, w, h: Box(x, y, x + w, y + h), *[st.integers(0, 110)] * 2, *[st.integers(8, 50)] * 2)


@given(st.lists(boxes, min_size=1, max_size=6), st.lists(boxes, min_size=1, max_size=5))
def test_every_damaged_pixel_is_painted_exactly_once(written, spalls):
    damage, painted = np.zeros((160, 160), bool), np.zeros((160, 160), int)
    for box in spalls:
        damage[box.slices] = True
    page = Page(np.zeros((160, 160, 1), np.uint8), damage, dict(enumerate(map(Character, written))))
    for request in page.requests(0):
        painted[request.crop.region.slices] += request.area
    assert np.array_equal(painted, damage)


def test_only_sound_instances_are_exemplars(carve):
    stone = carve("之之之之不")
    stone.damage[stone.characters[1].box.slices] = True
    stone.characters[2] = replace(stone.characters[2], damaged=True)
    request = Page(stone.pixels, stone.damage, stone.characters).request(0, 0)
    assert [crop.box_on_page for crop in request.exemplars] == [stone.characters[3].box]


def test_a_sound_character_asks_for_nothing(carve):
    stone = carve("之不")
    assert Page(stone.pixels, stone.damage, stone.characters).request(1, 0) is None
