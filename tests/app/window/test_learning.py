"""Learning a hand in the queue and with `taben learn`, and what then uses it."""

import json
import multiprocessing
import sqlite3
from contextlib import closing

import cv2
import pytest

from taben.app.workbench.desk import Desk
from taben.app.workbench.queue import Status
from taben.engine.imaging.encode import write_mask
from taben.engine.restoring.values import Character, Guess, State
from taben.projects.store import steps
from taben.projects.store.project import Project

TEXT = "德建名立"


@pytest.fixture
def album(stele, tmp_path):
    """In a hand that writes upside down. All on the first leaf are worn, so that only the reader has lessons."""
    pages = {"碑-p001": stele([TEXT] * 5), "碑-p002": stele([TEXT], {0: 0.05})}
    (tmp_path / "readings").mkdir()
    for name, page in pages.items():
        for box in page.boxes:
            page.pixels[box.slices] = page.pixels[box.slices][::-1, ::-1].copy()
        cv2.imwrite(tmp_path / f"{name}.png", page.pixels)
        given = zip(page.text if name == "碑-p001" else "□" * 4, page.boxes, strict=True)
        line = [{"char": char, "box": box, "damaged": name == "碑-p001"} for char, box in given]
        (tmp_path / f"readings/{name}.json").write_text(json.dumps({"lines": [line]}))
    write_mask(tmp_path / "masks/碑-p002.png", pages["碑-p002"].damage)
    return pages


def test_the_queue_learns_from_what_is_confirmed_and_a_cancel_ends_its_process(newcomer, album, tmp_path):
    user = newcomer(device="cpu").drop(*(tmp_path / f"{name}.png" for name in album))
    first = album["碑-p001"]
    guesses = (Guess(((char, 0.99),), State.CLEAR, 0) for char in first.text)
    guessed = {
        key: Character(box, None, True, guess)
        for key, (box, guess) in enumerate(zip(first.boxes, guesses, strict=True))
    }
    user.session.edit(lambda desk: desk.record(steps.set_characters(guessed)))
    user.settle().window.commands.learn.trigger()
    assert "needs 12 confirmed characters, and it has 0" in user.settle().message
    user.press("Ctrl+A", "Ctrl+Shift+Return")
    assert "".join(user.characters[key].reading for key in range(20)) == first.text

    user.until(lambda: len(multiprocessing.active_children()) == 1)
    user.window.commands.learn.trigger()
    user.until(lambda: len(multiprocessing.active_children()) == 2)
    user.press("Esc")
    user.until(lambda: len(multiprocessing.active_children()) == 1)
    assert user.session.queue.jobs[-1].status is Status.CANCELLED

    user.window.commands.learn.trigger()
    assert "from 20 characters" in user.settle().message
    assert "so it is used" in user.message
    user.press("PgDown")
    boxes = {key: Character(box, line=0) for key, box in enumerate(album["碑-p002"].boxes)}
    marks = steps.paint_all(album["碑-p002"].damage)
    user.session.edit(lambda desk: desk.record(steps.set_characters(boxes), *marks))
    user.settle().press("Ctrl+D")
    assert "".join(character.taken_for(0) for character in user.characters.values()) == TEXT


def test_the_command_keeps_a_hand_that_restore_uses_and_verify_checks(taben, album, tmp_path):
    def restored():
        taben("restore 碑-p002.png --masks masks --readings readings --out out --project p.taben --device cpu")
        return json.loads((tmp_path / "out/碑-p002.json").read_bytes())

    assert taben("import 碑-p001.png --readings readings --project p.taben")[0] == 0
    assert taben("learn p.taben --stone x") == (1, ["taben: p.taben: holds no stone or rubbing called x"])
    assert taben("learn p.taben --device cpu") == (0, [])
    project = Project(tmp_path / "p.taben")
    learning = Desk(project, *project.rubbings()).steps[-1].detail
    found = restored()
    assert "".join(entry["char"] for entry in found["lines"][0]) == TEXT
    assert found["reader"]["hand_sha256"] == learning["hand_sha256"]
    assert taben("log p.taben") == (0, [])
    assert "learnt the hand from 20 characters" in taben.output

    with closing(sqlite3.connect(project.path, autocommit=True)) as connection:
        connection.execute("DROP TRIGGER chunks_no_update")
        connection.execute("UPDATE chunks SET data = zeroblob(9) WHERE sha256 = ?", [learning["hand_sha256"]])
    status, [error] = taben("verify p.taben")
    assert (status, "learnt hand is damaged" in error) == (1, True)
