import base64
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from taben.engine.errors import TabenError
from taben.engine.files import safe_name
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.projects.imports.transcriptions import read_transcription

PAGE = Box(0, 0, 100, 80)
COLUMNS = ["君諱瑾字元禮", "南陽人也祖父"]
HABITS = {
    "clean": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: text.replace("\n", "\n\n\n"),
    "full-width spaces": lambda text: text.replace(" ", "\u3000"),
    "punctuation": lambda text: text.replace("瑾", "瑾，").replace("也", "「也。」").replace(",\n", "，\n"),
}


def escriptorium(columns):
    """Lines with no glyphs, in regions whose order is given apart."""
    regions = "".join(
        f'<TextRegion id="r{n}"><TextLine id="l{n}"><Coords points="1,1 9,9"/>\n'
        f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextLine></TextRegion>"
        for n, text in reversed(list(enumerate(columns)))
    )
    order = "".join(f'<RegionRefIndexed index="{n}" regionRef="r{n}"/>' for n in range(len(columns)))
    return (
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">'
        f"<Page><ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>{regions}</Page></PcGts>"
    )


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_files_as_people_save_them_mean_the_same(tmp_path, habit):
    lines = [[{"char": char, "box": [0, 0, 20, 20]} for char in column] for column in COLUMNS]
    texts = {"a.json": json.dumps({"lines": lines}, ensure_ascii=False, indent=1), "a.txt": "\n ".join(COLUMNS)}
    for name, text in texts.items():
        (tmp_path / name).write_text(habit(text), "utf-8", newline="")
    (tmp_path / "a.xml").write_text(escriptorium([habit(column) for column in COLUMNS]), "utf-8-sig")
    readings, *books = (read_transcription(tmp_path / name, PAGE, "utf-8") for name in (*texts, "a.xml"))
    assert ["".join(character.reading for character in line) for line in readings.lines] == COLUMNS
    assert [[text for _, text in book.pages] for book in books] == [COLUMNS] * 2


@pytest.mark.parametrize("name", ["a.xml", "a.txt"])
def test_a_transcription_with_no_boxes_is_placed_by_reading(taben, stele, tmp_path, name):
    write_image(tmp_path / "a.png", Scan(stele([*COLUMNS, "皆為太守少而"], {2: 0.62}).pixels), generated=False)
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts" / name).write_bytes(
        escriptorium(COLUMNS).encode() if "xml" in name else "".join(COLUMNS).encode("big5")
    )
    assert taben("import a.png --readings texts --encoding big5 --project p.taben") == (0, [])
    taben("export p.taben --out e --what leiden")
    assert "1  君諱[瑾]字元禮\n" in (tmp_path / "e/a-leiden.txt").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<PcGts>", "not well-formed"),
        ("<alto><Layout/></alto>", "export as PAGE"),
        (escriptorium(["abc"]), "no Chinese text"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]>' + escriptorium(["&e;"]), "no Chinese text"),
        (
            '<a><Page imageWidth="5" imageHeight="5"><TextRegion><TextLine>'
            '<Glyph><Coords points="1,1 3,3"/></Glyph></TextLine></TextRegion></Page></a>',
            "describes 5 × 5",
        ),
    ],
)
def test_other_xml_is_refused_with_its_cause(tmp_path, monkeypatch, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.txt").write_text("秘密", "utf-8")
    (tmp_path / "a.xml").write_text(text, "utf-8")
    with pytest.raises(TabenError, match=cause):
        read_transcription(tmp_path / "a.xml", PAGE, "utf-8")


def square():
    Image.new("L", (21, 21), 1).save(data := io.BytesIO(), "PNG")
    return base64.b64encode(data.getvalue()).decode()


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        ({"shape_type": "rectangle", "points": [[50.2, 50], [30, 30]]}, 441),
        ({"points": [[30, 30], [50, 30], [50, 50], [30, 50]]}, 441),
        ({"shape_type": "circle", "points": [[40, 40], [40, 50]]}, 317),
        ({"shape_type": "linestrip", "points": [[35, 40], [45, 40]]}, 191),
        ({"shape_type": "mask", "points": [[30, 30], [50, 50]], "mask": square()}, 441),
    ],
)
def test_labelmes_shapes_are_damage(tmp_path, shape, area):
    (tmp_path / "a.json").write_text(json.dumps({"imageWidth": 100, "imageHeight": 80, "shapes": [shape]}))
    mask = read_mask(tmp_path / "a.json", Scan(np.zeros((80, 100, 1), np.uint8)))
    assert mask.sum() == pytest.approx(area, rel=0.03)
    assert np.argwhere(mask).mean(0) == pytest.approx((40, 40))


@given(st.text(st.sampled_from("./\\:=-碑𠮷 \0\nCON*"), max_size=300))
def test_any_label_becomes_one_harmless_file_name(tmp_path_factory, label):
    (path := (folder := tmp_path_factory.mktemp("names")) / f"{safe_name(label)}-spreadsheet.xlsx").touch()
    assert list(folder.iterdir()) == [path]
    assert path.name[0] not in ".=-"
