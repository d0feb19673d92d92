import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from taben import resources
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.scan import Scan
from taben.projects.store.project import Project


@pytest.fixture
def add(tmp_path, carve):
    def add(name, text="德之", **options):
        stone = carve(text, **options)
        write_image(tmp_path / "scans" / f"{name}.png", Scan(stone.pixels), generated=False)
        write_mask(tmp_path / "masks" / f"{name}.png", stone.damage)
        line = [{"char": c.reading, "box": c.box, "note": "=SUM(<&"} for c in stone.characters.values()]
        (tmp_path / "readings").mkdir(exist_ok=True)
        (tmp_path / "readings" / f"{name}.json").write_text(
            json.dumps({"lines": [line]}, ensure_ascii=False, indent=1), "utf-8"
        )
        return stone

    return add


RESTORE = "restore scans --masks masks --readings readings --out out"


def pixels(path):
    return ScanFile.read(path).decode().pixels


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_it_restores_describes_and_records(taben, add, tmp_path):
    stone = add("碑.v1", dtype=np.uint16)
    assert taben(f"{RESTORE} --seed 7") == (0, [])
    out = pixels(tmp_path / "out/碑.v1.png")
    assert out.dtype == np.uint16
    assert np.array_equal(out[~stone.damage], stone.pixels[~stone.damage])
    assert stone.overlap(out) > 0.6
    assert np.array_equal(pixels(tmp_path / "out/masks/碑.v1.png")[..., 0] > 0, stone.damage)

    document = json.loads((tmp_path / "out/碑.v1.json").read_text("utf-8"))
    assert [(c["char"], c["damaged"], c["note"]) for c in document["lines"][0]] == [
        ("德", True, "=SUM(<&"),
        ("之", False, "=SUM(<&"),
    ]
    about = document["restoration"]
    assert about["weights_sha256"] == hashlib.sha256(resources.shipped_weights("cinet").read_bytes()).hexdigest()
    assert (about["model"], about["seed"], about["settings"]["preset"]) == ("cinet", 7, "compact")

    project = Project(tmp_path / "out/restorations.taben")
    assert taben(f"export {project.path} --what unmarked --out again") == (0, [])
    assert np.array_equal(pixels(tmp_path / "again/碑.v1-unmarked.png"), out)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_name_in_another_encoding_is_kept(taben, add, tmp_path):
    add(name := os.fsdecode("拓片".encode("gbk")))
    assert taben(RESTORE) == (0, [])
    assert (tmp_path / "out" / f"{name}.png").exists()
    assert Project(tmp_path / "out/restorations.taben").rubbings()[0].name == name


def test_a_named_project_gathers_runs(taben, add, tmp_path):
    add("a")
    assert [taben(f"{RESTORE} --project stone.taben")[0] for _ in range(2)] == [0, 0]
    assert [rubbing.name for rubbing in Project(tmp_path / "stone.taben").rubbings()] == ["a"]
    assert not (tmp_path / "out/restorations.taben").exists()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda d: (d / "scans/bad.png").write_bytes(b""), "bad.png: the file is empty"),
        (lambda d: (d / "scans/bad.png").write_text("<html>"), "bad.png: not an image"),
        (
            lambda d: (d / "scans/bad.png").write_bytes((d / "scans/good.png").read_bytes()[:9000]),
            "bad.png: the image is broken",
        ),
        (lambda d: (d / "masks/bad.png").unlink(), "bad.png: no such mask"),
        (
            lambda d: Image.new("L", (5, 6), 255).save(d / "masks/bad.png"),
            "the mask is 5 × 6, but its image is 336 × 192",
        ),
        (lambda d: Image.new("L", (336, 192)).save(d / "masks/bad.png"), "bad.png: the mask is empty"),
        (lambda d: ImageOps.invert(Image.open(d / "masks/bad.png")).save(d / "masks/bad.png"), "as if inverted"),
        (lambda d: (d / "readings/bad.json").unlink(), "bad.json: no such readings file"),
        (lambda d: (d / "readings/bad.json").write_text("{"), "bad.json: not valid JSON at line 1"),
        (lambda d: (d / "readings/bad.json").write_text("[]"), "bad.json: expected"),
        (lambda d: (d / "readings/bad.json").write_bytes("德".encode("gb18030")), "bad.json: not UTF-8"),
        (lambda d: edit(d / "readings/bad.json", "之", "之乎"), "line 1, character 2: '之乎' is neither"),
        (
            lambda d: edit(d / "readings/bad.json", "192", "9000"),
            "line 1, character 2: box [9000, 48, 288, 144] is empty",
        ),
        (lambda d: edit(d / "readings/bad.json", "之", "？"), "'？' is not a character of the script; write □"),
        (lambda d: edit(d / "readings/bad.json", "192", "NaN"), 'a "box" of four numbers'),
    ],
)
def test_a_bad_file_gets_one_line_and_the_others_are_done(taben, add, tmp_path, spoil, cause):
    add("bad"), add("good")
    spoil(tmp_path)
    code, [message] = taben(RESTORE)
    assert code == 1
    assert cause in message
    assert sorted(path.name for path in (tmp_path / "out").glob("*.*")) == [
        "good.json",
        "good.png",
        "restorations.taben",
    ]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (RESTORE.replace("scans", "gone.png"), "gone.png: No such file"),
        (RESTORE.replace("--masks masks", "--masks gone"), "gone: No such file"),
        (f"{RESTORE} --device tpu", "device 'tpu' is not available"),
        (f"{RESTORE} --model other", "no model 'other'"),
        (f"{RESTORE} --weights gone", "gone: No such file"),
        (f"{RESTORE} --guide-font masks/a.png", "not a readable font"),
        (f"{RESTORE} --project scans/a.png", "not a database"),
    ],
)
def test_a_bad_option_gets_one_line_and_nothing_is_written(taben, add, tmp_path, command, cause):
    add("a")
    code, [message] = taben(command)
    assert code == 1
    assert cause in message
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("out", ["scans", "masks", "readings", ".", "scans/../scans", "link"])
def test_no_output_overwrites_an_input(taben, add, tmp_path, out):
    add("a")
    (tmp_path / "link").symlink_to("scans")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    code, [message] = taben(RESTORE.replace("--out out", f"--out {out}"))
    assert code == 1
    assert "is an input, and would be overwritten" in message
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize("name", ["a.png", "a.json", "masks/a.png"])
def test_a_file_that_no_run_wrote_is_not_overwritten(taben, add, tmp_path, name):
    add("a")
    (tmp_path / "out/masks").mkdir(parents=True)
    (tmp_path / "out" / name).write_text("mine")
    assert "not from an earlier run" in taben(RESTORE)[1][0]
    assert (tmp_path / "out" / name).read_text() == "mine"


def test_a_character_with_no_glyph_gets_a_notice_and_is_restored(taben, add, tmp_path):
    stone = add("a")
    edit(tmp_path / "readings/a.json", "德", "\U0002a6d0")
    code, [notice, *_] = taben(RESTORE)  # The traces may contradict it too.
    assert code == 0
    assert "without a guide" in notice
    assert stone.overlap(pixels(tmp_path / "out/a.png")) > stone.overlap(stone.pixels)


def test_an_unread_character_is_reported_and_a_bom_changes_nothing(taben, add, tmp_path):
    add("a", "無")
    path = tmp_path / "readings/a.json"
    path.write_text(path.read_text("utf-8").replace("無", "□"), "utf-8-sig", newline="\r\n")
    assert taben(RESTORE) == (0, [])
    [[entry]] = json.loads((tmp_path / "out/a.json").read_text("utf-8"))["lines"]
    assert (entry["char"], len(entry["alternatives"]), entry["restored"]["reading_from"]) == ("無", 4, "model")
    assert 0 < entry["probability"] <= 1
    assert taben("restore scans --masks masks --readings out --out again") == (0, [])
    assert json.loads((tmp_path / "again/a.json").read_text("utf-8"))["lines"] == [[entry]]


def test_shared_stems_and_pages_get_names_of_their_own(taben, add, tmp_path):
    names = ["a.png", "a.tif", "album-p001", "album-p002"]
    for name in names:
        image = Image.fromarray(add(name).pixels)
    for path in (tmp_path / "scans").iterdir():
        path.unlink()
    for name in names[:2]:
        image.save(tmp_path / "scans" / name)
    image.save(tmp_path / "scans/album.pdf", save_all=True, append_images=[image])
    (tmp_path / "scans/._a.png").write_text("a resource fork")
    assert taben(RESTORE) == (0, [])
    assert sorted(path.stem for path in (tmp_path / "out").glob("*.png")) == names


def test_restore_uses_what_train_made(taben, add, tmp_path, monkeypatch):
    monkeypatch.setattr("taben.engine.cinet.recipe.CinetRecipe.validation_size", 24)
    monkeypatch.setattr("taben.engine.cinet.recipe.CinetRecipe.batch_size", 8)
    stone = add("a")
    (tmp_path / "mine").mkdir()
    Image.fromarray(stone.intact[:, :170]).save(tmp_path / "mine/德.png")
    assert taben("train cinet --minutes 0.01 --characters 30 --glyphs mine") == (0, [])
    assert len(list((tmp_path / "runs/sheets").glob("cinet-*.png"))) == 1
    assert "other material" in taben("train cinet --characters 31")[1][0]
    assert taben(f"{RESTORE} --weights runs/cinet.safetensors") == (0, [])
    about = json.loads((tmp_path / "out/a.json").read_text("utf-8"))["restoration"]
    assert about["weights_sha256"] == hashlib.sha256((tmp_path / "runs/cinet.safetensors").read_bytes()).hexdigest()
    assert stone.overlap(pixels(tmp_path / "out/a.png")) > 0.6


@pytest.mark.parametrize(("module", "heavy"), [("taben.app.cli", "numpy"), ("taben.app.gui.window", "torch")])
def test_heavy_libraries_are_not_imported_early(module, heavy):
    found = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print({heavy!r} in sys.modules)"], text=True
    )
    assert found.strip() == "False"
