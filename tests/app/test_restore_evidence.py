"""What `taben restore` draws on, and how it checks a label."""

import json

import pytest
from PIL import Image

from taben.app.workbench.desk import state_of
from taben.engine.imaging.encode import write_mask
from taben.projects.store.project import Project

GIVEN = "--masks masks --readings readings --out out --device cpu"


@pytest.fixture
def leaves(stele, tmp_path):
    """Two leaves, as an album and as loose scans. Only the second has the damaged character sound."""
    pages = [stele(["春明太守"], {1: 0.16, 3: 0.16}), stele(["明河十明"], {1: 0.1})]
    images = [Image.fromarray(page.pixels[..., 0]) for page in pages]
    images[0].save(tmp_path / "album.tif", save_all=True, append_images=images[1:])
    (tmp_path / "readings").mkdir()
    for page, image, names in zip(pages, images, (("a", "album-p001"), ("b", "album-p002")), strict=True):
        image.save(tmp_path / f"{names[0]}.png")
        text = page.text.replace("守", "鼎")
        for name in names:
            write_mask(tmp_path / f"masks/{name}.png", page.damage)
            line = [{"char": char, "box": box} for char, box in zip(text, page.boxes, strict=True)]
            (tmp_path / f"readings/{name}.json").write_text(json.dumps({"lines": [line]}))
    return pages


def restored(tmp_path, name):
    return [entry.get("restored") for entry in json.loads((tmp_path / f"out/{name}.json").read_bytes())["lines"][0]]


def lent(about):
    return {(guide["rubbing"], tuple(guide["same_hand"])) for guide in about["guides"] if "rubbing" in guide}


def test_an_album_lends_from_a_later_leaf_and_a_wrong_label_stays_a_proposal(taben, leaves, tmp_path):
    status, [notice] = taben(f"restore album.tif {GIVEN}")
    assert (status, "line 1, place 4 contradict 鼎" in notice) == (0, True)
    _, right, _, wrong = restored(tmp_path, "album-p001")
    assert set() < lent(right) <= {("album-p002", leaves[1].boxes[n]) for n in (0, 3)}
    assert right["traces"]["verdict"] != wrong["traces"]["verdict"] == "contradicted"
    project = Project(tmp_path / "out/restorations.taben")
    first = project.rubbings()[0]
    assert (state_of(project, first).accepted, project.count_candidates(first.id)) == ({1: 1}, 2)
    assert taben("verify out/restorations.taben --device cpu") == (0, [])
    assert taben.output.endswith("Restorations: 2 identical\n")


def test_loose_scans_lend_only_when_told_to(taben, leaves, tmp_path):
    taben(f"restore a.png b.png {GIVEN}")
    assert not lent(restored(tmp_path, "a")[1])
    taben(f"restore a.png {GIVEN} --exemplar b:1.4")
    assert lent(restored(tmp_path, "a")[1]) == {("b", leaves[1].boxes[3])}
    taben(f"restore b.png {GIVEN} --stone 碑")
    taben(f"restore a.png {GIVEN} --stone 碑")
    assert {name for name, _ in lent(restored(tmp_path, "a")[1])} == {"b"}


@pytest.mark.parametrize(
    ("exemplar", "cause"),
    [("b", "such as"), ("c:1.1", "no rubbing here"), ("b:1.9", "no character at"), ("a:1.2", "is damaged")],
)
def test_a_bad_exemplar_is_named_and_nothing_is_drawn(taben, leaves, tmp_path, exemplar, cause):
    status, [error] = taben(f"restore a.png b.png {GIVEN} --exemplar {exemplar}")
    assert (status, cause in error, list(tmp_path.glob("out/*.png"))) == (1, True, [])
