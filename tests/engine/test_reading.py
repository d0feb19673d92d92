import cv2
import numpy as np
import pytest
import torch

from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box
from taben.engine.layout import survey
from taben.engine.restoring.values import Character, State
from taben.engine.text.alignment import align
from taben.engine.text.parallels import parallel_of
from taben.engine.text.readings import Readings
from taben.engine.text.variants import fold
from taben.engine.training.fields import Canvas
from taben.engine.training.sheets import scenery

COLUMNS = ["君諱某字元禮其先", "南陽人也祖父皆為", "太守少而好學博通", "經史年五十有六卒"]


def best(transcript):
    return "".join(character.guess.ranked[0][0] for character in transcript.characters.values())


def overlap(a, b):
    return (a & b).area / (a.area + b.area - (a & b).area)


def book(text):
    return lambda query: [parallel_of("id", "title", "p. 1", query, text, *align(fold(query), [fold(text)]))]


@pytest.mark.parametrize("side", [24, 64, 400])
@pytest.mark.parametrize("dark_on_light", [False, True])
def test_a_page_is_read_at_any_scale_and_polarity(reader, stele, side, dark_on_light):
    stone = stele(COLUMNS, side=side)
    transcript = reader.read(255 - stone.pixels if dark_on_light else stone.pixels)
    assert [len(line) for line in transcript.lines] == [8] * 4
    assert sum(a == b for a, b in zip(fold(best(transcript)), fold(stone.text), strict=True)) >= 31
    assert all(overlap(c.box, box) > 0.6 for c, box in zip(transcript.characters.values(), stone.boxes, strict=True))
    assert transcript.light_strokes != dark_on_light
    assert not transcript.damage.any()


def test_skew_rules_and_a_mount_change_nothing(reader, stele):
    stone = stele(COLUMNS)
    ruled = stone.pixels.copy()
    ruled[41::83], ruled[:, 41::83] = 170, 170
    mounted = np.pad(ruled[..., 0], 150, constant_values=235)
    turn = cv2.getRotationMatrix2D((mounted.shape[1] / 2, mounted.shape[0] / 2), 5, 1)
    turned = cv2.warpAffine(mounted, turn, mounted.shape[::-1], borderValue=235)
    assert fold(best(reader.read(turned[..., None]))) == fold(stone.text)


def test_a_single_glyph_is_read(reader, stele):
    stone = stele(["德"], side=200)
    assert fold(best(reader.read(stone.pixels[stone.boxes[0].grown(12).slices]))) == "德"


def test_tiles_neither_lose_nor_repeat_a_character(reader, stele, monkeypatch):
    monkeypatch.setattr(survey, "TILE", 112)
    stone = stele(COLUMNS)
    assert fold(best(reader.read(stone.pixels))) == fold(stone.text)


def test_columns_can_run_from_the_left(reader, stele):
    assert fold(best(reader.read(stele(COLUMNS[::-1]).pixels, left_to_right=True))) == fold("".join(COLUMNS))


def pictures():
    random = np.random.default_rng(0)
    yield from (
        np.full(shape, tone, np.uint8) for shape, tone in (((600, 400, 1), 240), ((1, 1, 3), 0), ((3, 900, 1), 9))
    )
    yield random.normal(60, 20, (500, 700, 1)).clip(0, 255).astype(np.uint8)
    for seed in range(4):
        torch.manual_seed(seed)
        yield (255 * scenery(Canvas(1, 400, 600, 50, torch.device("cpu")))[0, 0, ..., None]).byte().numpy()


@pytest.mark.parametrize("pixels", list(pictures()))
def test_a_picture_with_no_writing_gives_nothing(reader, pixels):
    transcript = reader.read(pixels)
    assert (transcript.lines, transcript.damage.any()) == ([], False)


def test_damage_is_found_graded_and_read_through(reader, stele):
    stone = stele(COLUMNS, {1: 0.28, 17: 0.28, 21: 0.33})
    transcript = reader.read(stone.pixels)
    damaged = {key: c.guess for key, c in transcript.characters.items() if c.damaged}
    assert list(damaged) == [1, 17, 21]
    assert [fold(guess.ranked[0][0]) for guess in damaged.values()] == list(fold("諱守學"))
    assert all(0.15 < guess.grade < 0.6 and guess.state in {State.DAMAGED, State.UNCLEAR} for guess in damaged.values())
    assert transcript.damage[stone.damage].mean() > 0.9
    assert transcript.damage.sum() < 2 * stone.damage.sum()


def test_a_lost_character_is_supplied_only_from_a_parallel_and_a_blank_never(reader, stele):
    stone = stele([COLUMNS[0], "南陽人 祖父皆為", *COLUMNS[2:]], {2: 0.62})
    alone, helped = (
        reader.read(stone.pixels),
        reader.read(stone.pixels, consult=book("".join(COLUMNS).replace("某", "瑾"))),
    )
    assert (alone.characters[2].guess.state, alone.characters[2].taken_for()) == (State.LOST, None)
    assert (helped.characters[2].guess.state, helped.characters[2].taken_for()) == (State.SUPPLIED, "瑾")
    assert helped.characters[2].guess.source == "title (id), p. 1"
    assert (len(helped.characters), len(helped.blanks)) == (31, 1)


def test_a_white_mount_does_not_hide_dim_characters_beside_it(reader, stele):
    stone = stele(COLUMNS)
    dim = stone.pixels[50:-50, 45:-45] // 3
    read = reader.read(np.pad(dim, ((200, 200), (200, 200), (0, 0)), constant_values=235))
    assert sum(char in best(read) for char in stone.text) >= len(stone.text) - 3


def test_a_clear_character_and_its_variant_outrank_the_book(reader, stele):
    stone = stele(["君諱某字玄德其先", "南陽人也祖父好礼"])
    assert best(reader.read(stone.pixels, consult=book("君讳某字元德其先南阳人也祖父好禮"))) == stone.text


def test_a_books_form_that_no_font_has_gives_way_to_the_usual_one(reader, stele):
    stone = stele([COLUMNS[0].replace("某", "玄"), *COLUMNS[1:]], {2: 0.62})
    assert reader.read(stone.pixels, consult=book(stone.text.replace("玄", "𤣥"))).characters[2].taken_for() == "玄"


def test_a_character_outside_the_vocabulary_can_come_from_a_book(reader, stele):
    stone = stele(COLUMNS, {2: 0.62})
    assert reader.read(stone.pixels, consult=book(stone.text.replace("某", "𤪌"))).characters[2].taken_for() == "𤪌"


def test_the_users_readings_stand_and_give_context(reader, stele):
    stone = stele(["春秋六十有三"], {1: 0.62})
    line = [
        Character(box, None if char == "秋" else char) for box, char in zip(stone.boxes, "春秋六十有四", strict=True)
    ]
    transcript = reader.read(stone.pixels, stone.damage, Readings({}, [line]))
    assert [c.taken_for(0) for c in transcript.lines[0]] == list("春秋六十有四")
    assert [c.box for c in transcript.lines[0]] == stone.boxes


def test_a_real_slab_comes_out_in_its_columns(reader, shared):
    transcript = reader.read(ScanFile.read(shared / "bench/wild/yishan.jpg").decode().pixels)
    assert [len(line) for line in transcript.lines] == [15] * 9
    assert best(transcript).startswith("皇帝立")
    assert all(Box.of(transcript.damage) & c.box == c.box for c in transcript.characters.values())
