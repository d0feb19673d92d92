import json
import re

import docx
import numpy as np
import openpyxl
import pypdfium2
import pytest
from lxml import etree
from PIL import Image, ImageCms

from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.scan import Scan

TITLE = "../=SUM(<b>&𠮷\uf900"
NOTE = '=SUM(A1) <i>& "../"'
GUESS = {"probability": 0.7, "alternatives": ["南"], "alternative_probabilities": [0.2], "grade": 0.3}
LINES = [
    [
        {"char": "君"},
        {"char": "諱", "state": "damaged"},
        {"char": "𠮷", "note": NOTE},
        {"char": "⿰木⿱日匕"},
        {"char": "□"},
        {"char": "\uf900"},
    ],
    [
        {"char": "陽", "guess": "陽", "state": "unclear", "damaged": True, "source": "漢書 <&>, 1a"} | GUESS,
        {"char": "人", "state": "supplied"},
        *[{"char": "□", "state": "lost"}] * 3,
    ],
]
EDITIONS = "--what text --what docx --what leiden --what epidoc --what page --what spreadsheet --what methods"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def stone(taben, stele, tmp_path):
    stone = stele(["君諱某字元禮", "陽 人也祖父"], {1: 0.28})
    stone.pixels = np.repeat(stone.pixels, 3, 2).astype(np.uint16) * 257
    write_image(tmp_path / "a.tif", Scan(stone.pixels, (600, 600), PROFILE), generated=False)
    write_mask(tmp_path / "masks/a.png", stone.damage)
    boxes = iter(stone.boxes)
    lines = [[entry | {"box": next(boxes)} for entry in line] for line in LINES]
    (tmp_path / "readings").mkdir()
    (tmp_path / "readings/a.json").write_text(json.dumps({"lines": lines, "blanks": [stone.boxes[6].moved(0, 83)]}))
    return stone


@pytest.fixture
def editions(taben, stone, tmp_path):
    assert taben("import a.tif --masks masks --readings readings --project p.taben") == (0, [])
    assert taben(f"export p.taben --out e --title {TITLE} {EDITIONS}") == (0, [])
    return lambda name: tmp_path / "e" / f"a-{name}"


@pytest.fixture
def restored(taben, stone):
    assert taben("restore a.tif --masks masks --readings readings --out r --project p.taben --candidates 2")[0] == 0
    return stone


def pixels(path):
    return ScanFile.read(path).decode().pixels


def test_the_chinese_and_leiden_texts_show_each_state(taben, editions):
    text = editions("text.txt").read_text("utf-8")
    assert text.startswith(f"{TITLE}\n\n君諱𠮷⿰木⿱日匕□\uf900\n陽\u20de\u3000［人］（下闕）\n\n凡例\n")
    assert all(rule in text for rule in ("作某\u20de。", "作［某］。", "參校文獻：漢書 <&>, 1a。", "其中 1 字"))
    assert "1  君諱𠮷⿰木⿱日匕+\uf900\n2  陽\u0323 vac. [人][---]\n" in editions("leiden.txt").read_text("utf-8")
    assert taben("export p.taben --out e --what text --style boxed --run-on --overwrite") == (0, [])
    text = editions("text.txt").read_text("utf-8")
    assert all(part in text for part in ("□\uf900」（陽）\u3000人\u20de（下闕）」", "作（某）。"))


def test_the_word_document_boxes_and_keeps_rare_characters(editions):
    paragraphs = docx.Document(editions("docx.docx")).paragraphs
    assert [p.text for p in paragraphs[:3]] == [TITLE, "君諱𠮷⿰木⿱日匕□\uf900", "陽\u3000［人］（下闕）"]
    assert [run.text for run in paragraphs[2].runs if "w:bdr" in run.element.xml] == ["陽"]


def test_the_spreadsheet_holds_text_and_no_formula(editions):
    book = openpyxl.load_workbook(editions("spreadsheet.xlsx"))
    heads, *rows = book["characters"].values
    rows = [dict(zip(heads, row, strict=True)) for row in rows]
    assert (rows[2]["reading"], rows[2]["code points"], rows[2]["note"]) == ("𠮷", "U+20BB7", NOTE)
    assert [(row["state"], row["read by"]) for row in rows[6:9]] == [
        ("unclear", "model"),
        ("blank", None),
        ("supplied", "editor"),
    ]
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}


def test_every_pointer_in_the_epidoc_resolves(editions):
    root = etree.parse(editions("epidoc.xml"))
    pointers = root.xpath("//@facs | //@resp | //@source")
    assert len(pointers) == 14
    assert {pointer[1:] for pointer in pointers} <= set(root.xpath("//@xml:id"))
    assert [root.findtext(f".//{{*}}{tag}") for tag in ("title", "note", "supplied", "g")] == [
        TITLE,
        NOTE,
        "人",
        "⿰木⿱日匕",
    ]


def test_epidoc_and_page_are_valid(editions, shared):
    etree.RelaxNG(file=shared / "schemas/epidoc-9.8/tei-epidoc.rng").assertValid(etree.parse(editions("epidoc.xml")))
    schema = etree.XMLSchema(file=shared / "schemas/page-2019-07-15/pagecontent.xsd")
    schema.assertValid(etree.parse(editions("page.xml")))


@pytest.mark.parametrize("first", ["import a.tif --masks masks --readings readings", "read a.tif --out r"])
def test_page_comes_back_in_unchanged(taben, stone, tmp_path, first):
    assert taben(f"{first} --project p.taben")[0] == taben(f"export p.taben --out e {EDITIONS}")[0] == 0
    (tmp_path / "back").mkdir()
    (tmp_path / "e/a-page.xml").copy_into(tmp_path / "back")
    assert (
        taben("import a.tif --readings back --project q.taben")
        == taben(f"export q.taben --out f {EDITIONS}")
        == (0, [])
    )
    for name in ("page.xml", "epidoc.xml", "text.txt", "leiden.txt", "methods.txt"):
        before, after = (re.sub(r"20\d\d-.*", "", (tmp_path / out / f"a-{name}").read_text("utf-8")) for out in "ef")
        assert before == after


def test_a_correction_in_page_is_the_editors_and_half_of_one_is_refused(taben, editions, tmp_path):
    (path := tmp_path / "back/a.xml").parent.mkdir()
    exported = editions("page.xml").read_text("utf-8")
    path.write_text(exported.replace("<Unicode>陽<", "<Unicode>陰<"), "utf-8")
    assert "line 2 differs from its glyphs" in taben("import a.tif --readings back --project q.taben")[1][0]
    path.write_text(exported.replace("<Unicode>陽", "<Unicode>陰"), "utf-8")
    assert (
        taben("import a.tif --readings back --project q.taben")
        == taben("export q.taben --out f --what epidoc")
        == (0, [])
    )
    root = etree.parse(tmp_path / "f/a-epidoc.xml")
    assert (root.findtext(".//{*}unclear"), root.find(".//{*}unclear").get("resp")) == ("陰", "#editor")
    assert root.find(".//{*}graphic").get("url") == "a.tif"


def test_importing_a_scan_again_does_not_hide_its_restorations(taben, restored):
    assert taben("import a.tif --project p.taben") == taben("export p.taben --out e --what text") == (0, [])


def test_the_default_plate_marks_what_was_supplied_even_in_grey(taben, restored, tmp_path):
    assert taben("export p.taben --out e") == taben("export p.taben --out e --what unmarked --what methods") == (0, [])
    plate, unmarked = (pixels(tmp_path / f"e/a-{name}.png") for name in ("marked", "unmarked"))
    height, width = restored.damage.shape
    assert np.array_equal(unmarked, pixels(tmp_path / "r/a.png"))
    assert np.array_equal(plate[:height, :width][~restored.damage], restored.pixels[~restored.damage])
    assert 0.1 < (np.abs(plate[:height, :width].mean(2) - unmarked.mean(2)) > 20_000)[restored.damage].mean() < 0.5
    assert np.array_equal(pixels(tmp_path / "e/a-unmarked-mask.png")[..., 0] > 0, restored.damage)
    assert all(
        part in (tmp_path / "e/a-methods.txt").read_text("utf-8") for part in ("修復 1 字", "restored 1.", "s40494")
    )


@pytest.mark.parametrize("kind", ["png", "tif", "jpg"])
def test_a_plate_keeps_profile_dpi_and_depth_and_declares_itself(taben, restored, tmp_path, kind):
    assert taben(f"export p.taben --out e --format {kind} --what marked --what comparison --what disputed") == (0, [])
    with Image.open(path := tmp_path / f"e/a-marked.{kind}") as image:
        assert (image.info["icc_profile"], round(image.info["dpi"][0])) == (PROFILE, 600)
        assert b"compositeWithTrainedAlgorithmicMedia" in image.info["xmp"]
    assert pixels(path).dtype == (np.uint8 if kind == "jpg" else np.uint16)
    assert b"compositeWithTrained" in (tmp_path / f"e/a-comparison.{kind}").read_bytes()


@pytest.mark.parametrize(("options", "millimetres"), [("", 3000 / 600 * 25.4), ("--width 80", 80), ("--dpi 300", 254)])
def test_a_pdf_measures_true_and_so_does_its_scale_bar(taben, tmp_path, options, millimetres):
    ground = np.full((1500, 3000, 1), 60, np.uint8)
    write_image(tmp_path / "b.png", Scan(ground, (600, 600)), generated=False)
    assert taben("import b.png --project p.taben") == taben(f"export p.taben --out e --format pdf {options}") == (0, [])
    [page] = pypdfium2.PdfDocument(tmp_path / "e/b-marked.pdf")
    drawn = page.render(20 * 25.4 / 72, grayscale=True).to_numpy().squeeze()  # Twenty pixels to the millimetre.
    rubbing = np.abs(drawn.astype(int) - 60) < 12
    assert (rubbing[20].sum() / 20, rubbing[:, -20].sum() / 10) == pytest.approx((millimetres,) * 2, rel=0.002)
    assert page.get_width() * 25.4 / 72 == pytest.approx(millimetres, rel=0.001)
    bar = (drawn[rubbing[:, -20].sum() + 2 :] < 30).cumsum(1)
    longest = max(max(map(len, "".join(map(str, np.diff(row))).split("0"))) for row in bar[:150]) / 20
    assert longest == pytest.approx({"": 20, "--width 80": 20 * 80 / 127, "--dpi 300": 50}[options], abs=0.15)


def test_the_clean_plate_and_its_outlines_agree(taben, restored, tmp_path):
    assert taben("export p.taben --out e --what clean --what outlines") == (0, [])
    root = etree.parse(tmp_path / "e/a-outlines.svg").getroot()
    assert root.get("width") == f"{restored.damage.shape[1] / 600 * 25.4:.2f}mm"
    assert b"compositeWithTrained" in etree.tostring(root)
    paths = root.findall(".//{*}path")
    assert (len(paths), paths[0].findtext("{*}title")) == (11, "君")
    points = np.array(re.findall(r"([\d.]+),([\d.]+)", paths[0].get("d")), float)
    assert [*points.min(0), *points.max(0)] == pytest.approx(restored.boxes[0], abs=4)
    box = restored.boxes[0].slices
    assert ((pixels(tmp_path / "e/a-clean.png")[box] > 0) == (restored.intact[box] > 120)).mean() > 0.85


def test_nothing_is_overwritten_unasked_and_a_source_never(taben, restored, tmp_path):
    (tmp_path / "a.tif").copy(tmp_path / "a-marked.tif")
    assert "exists; give --overwrite" in taben("export p.taben --out . --format tif")[1][0]
    assert "never overwritten" in taben("export p.taben --out . --format tif --overwrite")[1][0]
    assert (tmp_path / "a-marked.tif").read_bytes() == (tmp_path / "a.tif").read_bytes()


def test_two_scans_of_one_name_both_come_out(taben, tmp_path):
    for tone in (10, 200):
        write_image(tmp_path / "b.png", Scan(np.full((9, 9, 1), tone, np.uint8)), generated=False)
        taben("import b.png --project p.taben")
    assert taben("export p.taben --out e") == (0, [])
    assert sorted(pixels(path)[0, 0, 0] for path in (tmp_path / "e").iterdir()) == [10, 200]
    assert "has no characters yet" in taben("export p.taben --out e --what epidoc")[1][0]
    assert "no rubbing called c" in taben("export p.taben --out e --rubbing c")[1][0]
