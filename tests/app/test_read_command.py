import hashlib
import json

import numpy as np
import pytest

from taben.app.workbench.desk import Desk
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import State
from taben.projects.store.project import Project

COLUMNS = ["君諱某字元禮其先", "南陽人也祖父皆為", "太守少而好學博通"]
BOOK = "序曰：君讳瑾，字元礼。\r\n\r\n其先南阳人也。祖、父皆为太守。少而好学，博通经史。"


@pytest.fixture
def stone(stele, tmp_path):
    stone = stele(COLUMNS, {2: 0.62, 17: 0.22})
    write_image(tmp_path / "a.png", Scan(stone.pixels), generated=False)
    (tmp_path / "book.txt").write_text(BOOK, "utf-8-sig")
    return stone


def entries(path):
    return [entry for line in json.loads(path.read_text("utf-8"))["lines"] for entry in line]


def pixels(path):
    return ScanFile.read(path).decode().pixels


def test_read_writes_readings_states_and_the_damage(taben, stone, tmp_path):
    assert taben("read a.png --out out") == (0, [])
    found = entries(tmp_path / "out/a.json")
    assert "".join(entry["char"] for entry in found) == stone.text.replace("某", "□")
    assert [(n, entry["state"]) for n, entry in enumerate(found) if entry["damaged"]] == [(2, "lost"), (17, "damaged")]
    assert all(
        len(entry["alternatives"]) == 4 and entry["probability"] + sum(entry["alternative_probabilities"]) < 1.001
        for entry in found
    )
    assert (pixels(tmp_path / "out/damage/a.png")[..., 0] > 0)[stone.damage].mean() > 0.9
    assert "君諱□字元禮其先\n" in taben.output
    assert taben("read a.png --out out") == (0, [])


def test_restore_draws_what_it_can_read_and_nothing_else(taben, stone, tmp_path):
    assert taben("restore a.png --out out") == (0, [])
    assert "1 of 24 characters restored; 1 too doubtful" in taben.output
    out, changed = pixels(tmp_path / "out/a.png"), pixels(tmp_path / "out/masks/a.png")[..., 0] > 0
    assert np.array_equal(out[~changed], stone.pixels[~changed])
    assert [n for n, box in enumerate(stone.boxes) if changed[box.grown(-4).slices].any()] == [17]
    assert ((out > 120) == (stone.intact > 120))[changed & stone.damage].mean() > 0.8

    project = Project(tmp_path / "out/restorations.taben")
    characters = Desk(project, *project.rubbings()).state.characters
    assert [(characters[n].reading, characters[n].guess.state) for n in (2, 17)] == [
        (None, State.LOST),
        (None, State.DAMAGED),
    ]


@pytest.mark.parametrize("given", ["--text book.txt", "--corpus book.txt", "--corpus kept.sqlite", ""])
def test_a_known_text_supplies_the_lost_character(taben, stone, tmp_path, given):
    taben(f"corpus add book.txt {'--index kept.sqlite' if given else ''}")
    assert taben(f"restore a.png --out out {given}") == (0, [])
    found = entries(tmp_path / "out/a.json")
    assert "".join(entry["char"] for entry in found) == stone.text.replace("某", "瑾")
    assert (found[2]["state"], found[2]["source"], found[2]["restored"]["reading_from"]) == (
        "supplied",
        "book, line 1",
        "model",
    )


def test_the_users_corpus_can_be_left_out(taben, stone, tmp_path):
    taben("corpus add book.txt")
    taben("read a.png --out out --no-corpus")
    assert entries(tmp_path / "out/a.json")[2]["char"] == "□"


def test_a_text_that_does_not_fit_is_said_not_to(taben, stone, tmp_path):
    (tmp_path / "book.txt").write_text("觀自在菩薩行深般若波羅蜜多時", "utf-8")
    assert taben("read a.png --out out --text book.txt") == (0, ["taben: a.png: no parallel was found"])


def test_a_correction_is_drawn_and_never_overwritten(taben, stone, tmp_path):
    taben("read a.png --out out")
    path = tmp_path / "out/a.json"
    path.write_text(corrected := path.read_text("utf-8").replace('"char": "□"', '"char": "某"'), "utf-8")
    for command in ("read", "restore"):
        assert "edited since" in taben(f"{command} a.png --out out")[1][0]
    assert path.read_text("utf-8") == corrected
    assert taben("restore a.png --readings out --out next") == (0, [])
    found = entries(tmp_path / "next/a.json")
    assert [(found[n]["restored"]["reading"], found[n]["restored"]["reading_from"]) for n in (2, 17)] == [
        ("某", "user"),
        ("守", "model"),
    ]
    assert "state" not in found[2]


def test_a_character_that_the_user_calls_sound_is_left_alone(taben, stone, tmp_path):
    taben("read a.png --out out")
    path = tmp_path / "out/a.json"
    path.write_text(path.read_text("utf-8").replace('"damaged": true', '"damaged": false'), "utf-8")
    taben("restore a.png --readings out --out next")
    assert np.array_equal(pixels(tmp_path / "next/a.png"), stone.pixels)


def test_a_character_can_be_spared_and_still_be_damaged(taben, stone, tmp_path):
    taben("read a.png --out out --text book.txt")
    path = tmp_path / "out/a.json"
    path.write_text(path.read_text("utf-8").replace('"char": "守"', '"char": "守", "restore": false'), "utf-8")
    assert taben("restore a.png --readings out --out next") == (0, [])
    found = entries(tmp_path / "next/a.json")
    assert (found[17]["damaged"], "restored" in found[17]) == (True, False)
    assert (found[2]["restored"]["reading"], found[2]["source"]) == ("瑾", "book, line 1")


def test_another_scan_of_the_same_name_does_not_replace_the_results(taben, stone, tmp_path):
    taben("read a.png --out out")
    write_image(tmp_path / "back/a.png", Scan(stone.intact), generated=False)
    assert "from another scan of this name" in taben("read back --out out")[1][0]
    assert entries(tmp_path / "out/a.json")[17]["damaged"]


def test_with_masks_alone_all_that_is_masked_is_filled(taben, stone, tmp_path):
    write_mask(tmp_path / "masks/a.png", stone.damage)
    assert taben("restore a.png --masks masks --out out") == (0, [])
    assert np.array_equal(pixels(tmp_path / "out/masks/a.png")[..., 0] > 0, stone.damage)


def test_a_blank_sheet_is_copied_unchanged_run_after_run(taben, tmp_path):
    write_image(tmp_path / "a.png", blank := Scan(np.full((300, 200, 3), 230, np.uint8)), generated=False)
    for _ in range(2):
        assert taben("restore a.png --out out") == (0, ["taben: a.png: no characters were found"])
    assert np.array_equal(pixels(tmp_path / "out/a.png"), blank.pixels)
    assert b"compositeWithTrained" not in (tmp_path / "out/a.png").read_bytes()
    assert entries(tmp_path / "out/a.json") == []


def test_ciri_gives_candidates_and_a_clean_plate(taben, stone, tmp_path):
    assert taben("restore a.png --out out --model ciri --candidates 2 --clean-plate") == (0, [])
    first, second, plate = (pixels(tmp_path / "out" / folder / "a.png") for folder in (".", "candidate-2", "clean"))
    assert not np.array_equal(first, second)
    assert np.unique(plate).tolist() == [0, 255]
    true = stone.intact > 120
    true[stone.boxes[2].slices] = False
    assert ((plate > 0) & true).sum() / ((plate > 0) | true).sum() > 0.6
    assert b"compositeWithTrained" in (tmp_path / "out/clean/a.png").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--text gone.txt", "gone.txt: No such file"),
        ("--corpus gone", "gone: No such file"),
        ("--corpus gone.sqlite", "gone.sqlite: No such file"),
        ("--text big5.txt", "--encoding"),
        ("--clean-plate", "add --model ciri"),
        ("--reading-weights .", "holds no weights"),
    ],
)
def test_a_bad_option_gets_one_line_and_nothing_is_written(taben, stone, tmp_path, options, cause):
    (tmp_path / "big5.txt").write_text(stone.text, "big5")
    code, [message] = taben(f"restore a.png --out out {options}")
    assert code == 1
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_read_uses_the_language_model_that_train_made(taben, stone, tmp_path, monkeypatch):
    monkeypatch.setattr("taben.engine.language.recipe.LanguageRecipe.batch_size", 4)
    (tmp_path / "long.txt").write_text(BOOK * 20, "utf-8")
    assert taben("train language --minutes 0.005 --text long.txt") == (0, [])
    assert taben("read a.png --out out --reading-weights runs") == (0, [])
    used = json.loads((tmp_path / "out/a.json").read_text("utf-8"))["reader"]["weights_sha256"]["language"]
    assert used == hashlib.sha256((tmp_path / "runs/language.safetensors").read_bytes()).hexdigest()


def test_leaves_that_are_read_side_by_side_come_out_in_order_and_as_each_does_alone(taben, stele, tmp_path):
    texts = [COLUMNS, COLUMNS[:1], None, COLUMNS[1:2], COLUMNS[2:], COLUMNS[1:], COLUMNS[:1]]
    (tmp_path / "leaves").mkdir()
    (tmp_path / "book.txt").write_text(BOOK, "utf-8")
    for number, columns in enumerate(texts):
        if columns:
            write_image(
                tmp_path / f"leaves/{number}.png", Scan(stele(columns, side=40 + number).pixels), generated=False
            )
        else:
            (tmp_path / f"leaves/{number}.png").write_text("no image")
    status, errors = taben("read leaves --out all --corpus book.txt --project p.taben")
    assert (status, len(errors)) == (1, 1)
    assert [line[4] for line in taben.output.splitlines() if line.startswith("all")] == list("013456")
    assert [rubbing.name for rubbing in Project(tmp_path / "p.taben").rubbings()] == list("013456")
    taben("read leaves/3.png --out one --corpus book.txt")
    assert entries(tmp_path / "one/3.json") == entries(tmp_path / "all/3.json")
