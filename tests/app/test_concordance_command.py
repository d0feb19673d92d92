import json

import cv2
import pypdfium2
import pytest


@pytest.fixture
def leaves(stele, tmp_path):
    """Two, with their boxes, and the readings of all but 明."""
    for folder in ("leaves", "readings"):
        (tmp_path / folder).mkdir()
    for name, text in (("a", "河南明"), ("b", "江河")):
        page = stele([text])
        cv2.imwrite(tmp_path / f"leaves/{name}.png", page.intact)
        line = [
            {"char": c.replace("明", "□"), "box": b, "damaged": False} for c, b in zip(text, page.boxes, strict=True)
        ]
        (tmp_path / f"readings/{name}.json").write_text(json.dumps({"lines": [line]}))
    cv2.imwrite(tmp_path / "sign.png", stele(["明"], side=150).intact)
    return "concordance leaves --readings readings"


def test_searches_across_leaves_and_prints_a_plate(taben, leaves, tmp_path):
    assert taben(f"{leaves} --component 氵 --plate 字形表.pdf") == (0, [])
    assert taben.output.splitlines() == ["江  b 1.1", "河  a 1.1, b 1.2"]
    assert len(pypdfium2.PdfDocument(tmp_path / "字形表.pdf")) == 1


def test_finds_an_unread_sign_by_its_shape(taben, leaves):
    assert taben(f"{leaves} --shape sign.png --most 2 --no-guesses --json") == (0, [])
    first, second = json.loads(taben.output)
    assert (first["char"], first["rubbing"], first["place"]) == ("□", "a", 3)
    assert first["likeness"] > 0.9 > second["likeness"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--char 德", "no sound character matches"),
        ("--char 江河", "neither one"),
        ("--plate leaves/a.png --overwrite", "is an input"),
    ],
)
def test_names_the_cause(taben, leaves, arguments, cause):
    status, (error,) = taben(f"{leaves} {arguments}")
    assert status == 1
    assert cause in error
