"""`taben log` and `taben verify`, and `taben restore` on a project that the editor has worked on."""

import getpass
import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from taben.app.workbench import deciding, hands, transcribing
from taben.app.workbench.desk import Desk
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.scan import Scan
from taben.engine.learning.hand import packed
from taben.engine.learning.values import Learnt, Outcome
from taben.engine.networks.weights import load_weights, save_weights
from taben.projects.store import steps
from taben.projects.store.project import Project
from taben.resources import shipped_weights

RESTORE = "restore a.png --masks masks --readings readings --out out --project p.taben --device cpu"


@pytest.fixture
def restored(taben, carve, tmp_path):
    """Runs `taben restore`, and gives the rubbing's desk."""
    stone = carve("德之")
    write_image(tmp_path / "a.png", Scan(stone.pixels), generated=False)
    write_mask(tmp_path / "masks/a.png", stone.damage)
    (tmp_path / "readings").mkdir()
    line = [{"char": c.reading, "box": c.box} for c in stone.characters.values()]
    (tmp_path / "readings/a.json").write_text(json.dumps({"lines": [line]}))

    def restored(options=""):
        assert taben(f"{RESTORE} {options}")[0] == 0
        project = Project(tmp_path / "p.taben")
        return Desk(project, *project.rubbings())

    return restored


def tamper(path, statement):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        for (trigger,) in connection.execute("SELECT name FROM sqlite_schema WHERE type = 'trigger'").fetchall():
            connection.execute(f"DROP TRIGGER {trigger}")
        connection.execute(statement)


def test_the_log_says_what_a_restoration_rests_on_and_what_was_undone(taben, restored):
    desk = restored("--seed 7 --candidates 3")
    deciding.reject(desk, 2)
    transcribing.set_note(desk, 0, "泐\x1b[2J")
    desk.project.undo()
    assert taben("log p.taben") == (0, [])
    for told in (
        f"Accepted by: {getpass.getuser()}, 20",
        "Model: CINet 德, seed 7",
        f"Weights: {load_weights(shipped_weights('cinet'), 'cinet').sha256}",
        "Device: cpu",
        f"SHA-256 {desk.proposals[1].provenance['made_from']['mask_sha256']}",
        "Reading: 德, given by the editor",
        "Evidence: the font",
        "Rejected: #2 CINet 德, seed 8",
        "Not chosen: #3 CINet 德, seed 9",
        r"'泐\x1b[2J' (not in force)",
    ):
        assert told in taben.output
    assert taben("log p.taben --rubbing b") == (1, ["taben: p.taben: holds no rubbing called b"])


def test_a_run_adds_to_the_editors_record_and_overrules_nothing(restored):
    desk = restored("--candidates 2")
    deciding.accept(desk, 0, 2)
    transcribing.set_note(desk, 1, "存疑")
    later = restored("--seed 5")
    assert (list(later.proposals), later.state.accepted, later.state.characters[1].note) == ([1, 2, 3], {2: 0}, "存疑")
    assert later.sheet().pending(0)[-1].provenance["seed"] == 5


@pytest.mark.parametrize(("verdict", "change"), [("identical", 0), ("close", 1), ("different", 255)])
def test_verify_reruns_and_fails_on_no_verdict(taben, restored, verdict, change):
    desk = restored()
    patch = (candidate := desk.candidate(1)).patch
    altered = replace(candidate, patch=replace(patch, pixels=patch.pixels ^ np.uint8(change)))
    [number] = desk.project.add_candidates(desk.rubbing.id, [altered])
    desk.record(steps.accept({number: 0}, steps.WINDOW))
    before = desk.project.path.read_bytes()
    assert taben("verify p.taben --device cpu") == (0, [])
    assert taben.output.endswith(f"a: #2 CINet 德, seed 0: {verdict}\nRestorations: 1 {verdict}\n")
    assert desk.project.path.read_bytes() == before


def test_verify_says_when_the_weights_are_not_here(taben, restored, tmp_path):
    weights = load_weights(shipped_weights("cinet"), "cinet")
    save_weights(tmp_path / "own", {name: t * 1.01 for name, t in weights.tensors.items()}, weights.about)
    restored("--weights own")
    for options, verdict in (("", "made with weights that are not here"), ("--weights own", "identical")):
        assert taben(f"verify p.taben --device cpu {options}") == (0, [])
        assert taben.output.endswith(f"Restorations: 1 {verdict}\n")


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE steps SET author = 'another' WHERE id = 2", "step 2"),
        ("UPDATE steps SET detail = '{' WHERE id = 3", "step 3"),
        ("UPDATE steps SET sha256 = NULL WHERE id = 4", "step 4"),
        ("DELETE FROM steps WHERE id = 2", "step 3"),
        ("UPDATE candidates SET patch = zeroblob(9)", "candidate 1"),
        ("UPDATE chunks SET data = zeroblob(9)", "stored scan"),
    ],
)
def test_verify_fails_on_a_hash_that_does_not_match(taben, restored, statement, named):
    tamper(restored().project.path, statement)
    status, [error] = taben("verify p.taben")
    assert (status, named in error, "hash does not match" in error) == (1, True, True)


def test_a_project_of_format_1_is_logged_and_verified_untouched(taben, tmp_path):
    before = (Path(__file__).parents[1] / "projects/format-1.taben").copy(tmp_path / "old.taben").read_bytes()
    assert taben("log old.taben") == (0, [])
    assert "Model: CINet 德" in taben.output
    status, [notice] = taben("verify old.taben")
    assert (status, "from format 1" in notice, "Restorations: 1" in taben.output) == (0, True, True)
    assert (tmp_path / "old.taben").read_bytes() == before


def test_a_restoration_in_a_learnt_hand_says_so_and_is_drawn_again_in_it(taben, restored):
    desk, weights, name = restored(), load_weights(shipped_weights("cinet"), "cinet"), "fuse_32.picture.0.bias"
    bolder = {f"{name}/up": torch.full((len(weights.tensors[name]), 1), 3.0), f"{name}/down": torch.ones(1, 1)}
    learnt = Learnt(packed({weights.sha256: bolder}), 12, Outcome(0, 0, 0, False), Outcome(0.5, 0.6, 9, True))
    hands.keep(desk.project, desk.rubbing, learnt, steps.COMMAND_LINE)
    later = restored()
    assert later.restored[0].provenance["hand_sha256"] == learnt.described()["hand_sha256"]
    assert not np.array_equal(later.patches[0].strokes, desk.patches[0].strokes)
    assert taben("verify p.taben --device cpu") == (0, [])
    assert taben.output.endswith("Restorations: 1 identical\n")
    hands.keep(later.project, later.rubbing, replace(learnt, hand=None), steps.COMMAND_LINE)
    assert "hand_sha256" not in restored().restored[0].provenance
