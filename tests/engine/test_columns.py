import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.imaging.geometry import Box
from taben.engine.layout.columns import Filling, in_columns, with_gaps
from taben.engine.layout.sifting import without_seals, without_strays

PAGE = Box(0, 0, 3000, 3000)


def grid(lengths, slope=0.0, jitter=0, seed=0):
    random = np.random.default_rng(seed)
    return [
        [
            Box(0, 0, 40, 40).moved(
                round(2000 - 52 * column + slope * 50 * row + random.uniform(-jitter, jitter)),
                round(400 + 50 * row + slope * 52 * column + random.uniform(-jitter, jitter)),
            )
            for row in range(length)
        ]
        for column, length in enumerate(lengths)
    ]


def flat(columns):
    return [box for column in columns for box in column]


@given(st.lists(st.integers(1, 25), min_size=1, max_size=12), st.floats(-0.15, 0.15), st.integers(0, 4), st.randoms())
def test_any_skewed_grid_comes_out_in_reading_order(lengths, slope, jitter, random):
    columns = grid(lengths, slope, jitter)
    boxes = flat(columns)
    random.shuffle(boxes)
    assert in_columns(boxes) == columns


def test_a_column_that_bends_is_followed():
    columns = [[box.moved(round((box.y0 - 900) ** 2 / 7000), 0) for box in column] for column in grid([21] * 4)]
    assert in_columns(flat(columns)) == columns


@pytest.mark.parametrize(("damage", "filling"), [(0.9, Filling.LOST), (0.1, Filling.BLANK)])
def test_a_gap_is_lost_under_damage_and_blank_otherwise(damage, filling):
    columns = grid([8, 8, 8])
    missing = [columns[1].pop(3), columns[1].pop(3)]
    places = with_gaps(columns, [], lambda _: damage, PAGE)
    assert [(p.box, p.filling) for p in places[1][3:5]] == [(box, filling) for box in missing]
    assert [len(column) for column in places] == [8, 8, 8]


def test_nothing_is_added_after_the_text_or_beyond_the_stone():
    assert [len(c) for c in with_gaps(grid([8, 3, 8]), [], lambda _: 0, PAGE)] == [8, 3, 8]
    assert [len(c) for c in with_gaps(grid([2, 4, 6, 8]), [], lambda _: 1, PAGE)] == [2, 4, 6, 8]


def test_a_column_that_a_break_took_whole_is_put_back():
    columns = grid([5] * 6)
    lost = columns.pop(2)
    assert with_gaps(columns, [], lambda _: 1, PAGE)[2] == [(box, Filling.LOST) for box in lost]
    assert len(with_gaps(columns, [], lambda _: 0, PAGE)) == 5


def test_a_faint_find_counts_only_between_characters():
    columns = grid([6, 6])
    faint = [columns[0].pop(2).moved(2, 1), Box(100, 100, 140, 140)]
    assert flat([p.box for p in c] for c in with_gaps(columns, faint, lambda _: 0, PAGE))[2] == faint[0]
    assert len(flat(with_gaps(columns, faint, lambda _: 0, PAGE))) == 12


def test_doubtful_finds_that_stand_apart_are_dropped():
    columns = grid([6, 6])
    stain, note = columns[0][-1].moved(0, 300), Box(100, 100, 140, 140)
    scores = dict.fromkeys(flat(columns), 0.8) | {stain: 0.5, note: 0.6, columns[1][2]: 0.4}
    assert without_strays(in_columns(list(scores)), scores) == columns


def test_a_much_damaged_column_stays_and_a_sliver_at_the_end_of_one_goes():
    columns = grid([20, 20, 20])
    del columns[1][3::4]
    sliver = columns[0][-1].moved(0, 50)
    scores = dict.fromkeys(flat(columns), 0.8) | dict.fromkeys(columns[1], 0.5) | {sliver: 0.2}
    assert without_strays(in_columns(list(scores)), scores) == columns


def test_a_red_seal_is_no_character_but_one_under_it_is():
    pixels, boxes = np.full((700, 2100, 3), 30, np.uint8), flat(grid([5]))
    for box in boxes[3:]:
        pixels[box.slices] = 190, 50, 40
    for box in boxes[:4]:
        pixels[box.grown(-10).slices] = 220
    assert without_seals(pixels, boxes, light_strokes=True) == boxes[:4]
