import json

import cv2
import numpy as np
import pytest

from taben.engine.imaging.encode import GENERATED
from taben.projects.store.project import Project
from taben.projects.store.steps import COMMAND_LINE, Kind

COLUMNS = ["君諱全字", "敦煌效穀", "其先蓋周"]


@pytest.fixture
def page(stele, tmp_path):
    page = stele(COLUMNS, {1: 0.3, 10: 0.3})
    cv2.imwrite(tmp_path / "新拓.png", page.pixels)
    cv2.imwrite(tmp_path / "old.png", cv2.resize(page.intact, None, fx=1.2, fy=1.2))
    cv2.imwrite(tmp_path / "stranger.png", stele(["武王秉乾", "翦伐殷商"]).intact)
    return page


def test_collates_fills_and_refuses_a_stranger(taben, page, tmp_path):
    status, errors = taben("collate 新拓.png stranger.png old.png --out out")
    assert status == 1
    assert len(errors) == 1
    assert "新拓 and stranger: they are of different stones" in errors[0]
    out = tmp_path / "out"
    assert not list(out.rglob("*stranger*"))
    found = json.loads((out / "新拓+old.json").read_text("utf-8"))
    assert [(d["char"], d["line"], d["place"], d["better"]) for d in found["differences"]] == [
        ("諱", 1, 2, "second"),
        ("蓋", 3, 3, "second"),
    ]
    filled = json.loads((out / "新拓-filled.json").read_text("utf-8"))["filled"]
    assert [(f["evidence"], f["source"]["sha256"]) for f in filled] == [("attested", found["other"]["sha256"])] * 2
    image, mask, marked, blink, overlay = (
        cv2.imread(out / name, cv2.IMREAD_GRAYSCALE)
        for name in (
            "新拓-filled.png",
            "masks/新拓-filled.png",
            "marked/新拓-filled.png",
            "blink/新拓+old.png",
            "overlay/新拓+old.png",
        )
    )
    assert np.array_equal(image[mask == 0], page.pixels[mask == 0, 0])
    assert np.abs(image.astype(int) - page.intact[..., 0])[page.damage].mean() < 20
    assert (marked[: len(image), : image.shape[1]] != image)[mask > 0].mean() > 0.05
    assert blink.shape == overlay.shape == image.shape
    assert (out / "differences/新拓+old.png").exists()
    assert GENERATED not in (out / "新拓-filled.png").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("新拓.png 新拓.png", "name another rubbing"),
        ("none.png old.png", "none.png: No such file"),
        ("blank.png old.png", "blank: no characters were found"),
        ("新拓.png old.png --mask masks/新拓-filled.png", "is an input"),
    ],
)
def test_names_the_cause_and_writes_nothing(taben, page, tmp_path, arguments, cause):
    cv2.imwrite(tmp_path / "blank.png", np.full((200, 200), 40, np.uint8))
    before = set(tmp_path.rglob("*"))
    status, errors = taben(f"collate {arguments} --out .")
    assert status == 1
    assert cause in errors[-1]
    assert set(tmp_path.rglob("*")) == before


def test_a_collation_goes_on_a_projects_record_and_its_fills_are_proposed_once(taben, page, tmp_path):
    collate = "collate 新拓.png old.png --out out --project p.taben"
    assert "is not a project that holds rubbings" in taben(collate)[1][0]
    taben("read 新拓.png old.png --out read --project p.taben")
    assert taben(collate) == taben(collate) == (0, [])
    project = Project(tmp_path / "p.taben")
    new, old = project.rubbings()
    step = project.steps_of([new], Kind.COLLATE)[-1]
    assert (step.stamp.via, step.detail["other"]["id"]) == (COMMAND_LINE, old.id)
    assert step.detail["differences"] == json.loads((tmp_path / "out/新拓+old.json").read_text("utf-8"))["differences"]
    assert [fill.provenance["attests"] for fill in project.proposals(new.id)] == ["諱", "蓋"]
    assert taben("verify p.taben")[0] == 0
