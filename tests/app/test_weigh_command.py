import json

import cv2
import pytest

from taben.projects.store.project import Project
from taben.projects.store.steps import COMMAND_LINE, Kind


@pytest.fixture
def box(stele, tmp_path):
    page = stele(["河南郡"], {0: 0.25})
    cv2.imwrite(tmp_path / "scan.png", page.pixels)
    cv2.imwrite(tmp_path / "mask.png", page.damage.view("u1") * 255)
    return ",".join(map(str, page.boxes[0]))


@pytest.mark.parametrize("mask", ["--mask mask.png", ""])
def test_prints_verdicts_and_draws_the_plate(taben, box, tmp_path, mask):
    assert taben(f"weigh scan.png 林 河 --box {box} {mask} --plate 河.png --json") == (0, [])
    wrong, right = json.loads(taben.output)
    assert [(r["reading"], r["verdict"]) for r in (wrong, right)] == [("林", "contradicted"), ("河", "supported")]
    assert right["hidden"] > 0.1
    assert (cv2.imread(tmp_path / "河.png") == (0, 60, 200)).all(2).any()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("河 --box 1,2,3", "four whole numbers"),
        ("河 --box 900,900,990,990", "outside the"),
        ("河南 --box 1,1,60,60", "neither one character nor"),
        ("□ --box 1,1,60,60", "cannot be weighed"),
        (" ".join("一二三四五六七八九十百千萬") + " --box 1,1,60,60", "from 1 to 12 readings"),
        ("河 --box 1,1,60,60 --page 2", "--page from 1 to 1"),
        ("河 --box 1,1,60,60 --plate scan.png --overwrite", "is an input"),
        ("河 --box 1,1,60,60 --plate mask.png", "give --overwrite"),
        ("河 --box 1,1,60,60 --plate plate.doc", "ends in one of"),
    ],
)
def test_names_the_cause(taben, box, arguments, cause):
    status, (error,) = taben(f"weigh scan.png {arguments}")
    assert status == 1
    assert cause in error


def test_a_weighing_goes_on_a_projects_record(taben, box, tmp_path):
    weigh = "weigh scan.png 林 河 --project p.taben --box"
    taben("import mask.png --project p.taben")
    assert "holds no reading of scan.png" in taben(f"{weigh} {box}")[1][0]
    taben("read scan.png --out read --project p.taben")
    assert "has no character in box" in taben(f"{weigh} 1,1,20,20")[1][0]
    assert "without --mask" in taben(f"{weigh} {box} --mask mask.png")[1][0]
    assert taben(f"{weigh} {box} --json --plate 河.png") == (0, [])
    project = Project(tmp_path / "p.taben")
    step = project.steps(project.rubbings()[-1].id)[-1]
    assert (step.kind, step.stamp.via, step.detail["key"]) == (Kind.WEIGH, COMMAND_LINE, 0)
    assert step.detail["rivals"] == json.loads(taben.output)
    assert [rival["verdict"] for rival in step.detail["rivals"]] == ["contradicted", "supported"]
