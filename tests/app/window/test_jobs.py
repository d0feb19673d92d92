"""An epigrapher's jobs from end to end, with mouse and key events and the shipped models."""

import json

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

from taben.app.gui.dialogs.export import ExportDialog, Proof
from taben.app.gui.dialogs.texts import Components, Corpus, KnownText
from taben.app.gui.panels.views import Mode
from taben.app.workbench.verifying import verify
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Settings
from taben.projects.choices import Choices, Product

Buttons = QDialogButtonBox.StandardButton
EPITAPH = ["君諱某字元禮", "太守少而好學", "春秋六十有二"]


def export_by_dialog(user, monkeypatch, product, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    user.press("Ctrl+E")
    dialog = user.window.findChildren(ExportDialog)[-1]
    dialog.product.setCurrentText(product)
    dialog.format.setCurrentText("PDF")
    user.until(dialog.buttons.button(Buttons.Save).isEnabled)
    user.click(dialog.buttons.button(Buttons.Save))
    user.activate()


def reruns(project):
    return [report.text.rpartition(": ")[2] for report in verify(project.path, [], Settings(), rerun=True)][1:-1]


def test_an_epitaph_is_read_reviewed_restored_and_exported(newcomer, stele, tmp_path, monkeypatch):
    stone = stele(EPITAPH, {7: 0.28, 10: 0.28, 13: 0.28})
    deep = stone.pixels.astype(np.uint16) * 257
    write_image(tmp_path / "墓誌.tif", Scan(deep, (600, 600)), generated=False)
    user = newcomer().drop(tmp_path / "墓誌.tif")
    user.press("Ctrl+D")
    sheet = user.sheet
    assert len(sheet.order) == 18
    hurt = [sheet.order[place] for place in (7, 10, 13)]
    assert set(hurt) <= set(sheet.doubtful)
    assert len(sheet.doubtful) < 9

    user.press("Ctrl+G")
    assert not user.sheet.patches
    visited = []
    while user.window.review.active:
        visited.append(key := user.focus.key)
        assert visited.count(key) == 1
        if user.characters[key].taken_for() != (true := stone.text[sheet.order.index(key)]):
            user.press("F2")
            user.compose(true)
            user.press("Return")
        user.press("Return")
    assert visited == sheet.doubtful
    assert all(user.sheet.accepted(key).reading == stone.text[sheet.order.index(key)] for key in hurt)

    user.drag(user.sheet.accepted(hurt[0]).box.centre)
    user.window.tabs.setCurrentWidget(user.window.record)
    record = user.settle().window.record.toPlainText()
    assert "Accepted by" in record
    assert user.sheet.accepted(hurt[0]).provenance["weights_sha256"] in record

    export_by_dialog(user, monkeypatch, "Plate, with restorations marked", tmp_path / "plate")
    [image] = pypdfium2.PdfDocument(tmp_path / "plate.pdf")[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    assert image.get_metadata().horizontal_dpi == pytest.approx(600, rel=1e-3)
    export_by_dialog(user, monkeypatch, "釋文 (text)", tmp_path / "釋文")
    edition = "".join(char for char in (tmp_path / "釋文.txt").read_text("utf-8") if char in stone.text)
    assert all(column in edition for column in EPITAPH[1:])

    user.export(tmp_path / "out.png", Choices(Product.UNMARKED))
    out, mask = (ScanFile.read(tmp_path / f"{name}.png").decode().pixels for name in ("out", "out-mask"))
    assert np.array_equal(out[mask == 0], deep[mask == 0])
    wrong = [np.mean((image > 30000)[stone.damage] != (stone.intact > 117)[stone.damage]) for image in (deep, out)]
    assert wrong[1] < 0.6 * wrong[0]
    assert set(reruns(user.session.now.project)) <= {"identical", "close"}


def test_one_character_by_hand_with_two_models_a_touch_up_and_a_restart(user, newcomer, stone, tmp_path):
    user.mark()
    assert user.characters[0].box == Box(48, 48, 144, 144)
    assert user.damage[stone.damage].all()
    user.click(user.window.candidates.models["ciri"], QPointF(8, 10))
    user.type("德")
    user.press("Return")
    gallery = user.window.candidates.gallery
    assert [exhibit.label for exhibit in gallery.exhibits] == ["Original", "CINet 德", "CIRI 德"]
    assert (user.focus.proposal.number, user.sheet.patches) == (1, {})
    assert user.sees(*stone.spalled_ground)[0] < 70

    pictures = []
    for mode in (Mode.PLAIN, Mode.DIFFERENCE, Mode.MARKED, Mode.ATTENTION):
        user.window.candidates.mode.setCurrentIndex(list(Mode).index(mode))
        pictures.append(bytes(user.settle().window.candidates.gallery.images[1].constBits()))
    assert len(set(pictures)) == 4
    user.window.candidates.mode.setCurrentIndex(list(Mode).index(Mode.BLINK))
    user.until(lambda: gallery.blinked)

    user.click(gallery, gallery.cell(2).center())
    user.press("X")
    assert (user.sheet.state.rejected, user.focus.proposal.number) == ({2}, 1)
    user.press("Ctrl+Return", "Ctrl+Z")
    assert (user.sheet.patches, user.focus.proposal) == ({}, None)
    user.press("Ctrl+Y")
    user.export(tmp_path / "out.png", Choices(Product.UNMARKED))
    out = ScanFile.read(tmp_path / "out.png").decode().pixels
    assert stone.overlap(out) > 0.6

    inner = cv2.erode((stone.damage & (stone.tones(out) < 0.2)).view(np.uint8), np.ones((5, 5), np.uint8))
    y, x = np.argwhere(inner)[0]
    user.press("T")
    user.window.commands.brush_size.setValue(round(9 * user.canvas.view.zoom))
    user.drag((x + 0.5, y + 0.5))
    assert list(user.sheet.patches) == [1]
    user.press("Ctrl+Return")
    assert user.sheet.accepted(0).provenance["touched_up"]["original"] == 1
    user.export(tmp_path / "touched.png", Choices(Product.UNMARKED))
    touched = ScanFile.read(tmp_path / "touched.png").decode().pixels
    assert stone.tones(touched)[y, x] > 0.5
    assert np.array_equal(touched[~user.damage], stone.pixels[~user.damage])
    assert reruns(user.session.now.project)[0].endswith("before it was touched up by hand")

    user.window.close()
    later = newcomer().drop(stone.path)
    later.export(tmp_path / "later.png", Choices(Product.UNMARKED))
    assert (tmp_path / "later.png").read_bytes() == (tmp_path / "touched.png").read_bytes()
    later.press("Ctrl+Z")
    assert list(later.sheet.patches) == [1]
    later.press("E")
    later.drag((112, 112))
    later.export(tmp_path / "erased.png", Choices(Product.UNMARKED))
    assert np.array_equal(ScanFile.read(tmp_path / "erased.png").decode().pixels[112, 112], stone.pixels[112, 112])


def test_a_known_text_aligns_leaf_after_leaf_and_the_sure_are_accepted_at_once(newcomer, stele, tmp_path):
    leaves = [Image.fromarray(stele(part, {7: 0.28}).pixels[..., 0]) for part in (EPITAPH[:2], EPITAPH[1:])]
    leaves[0].save(tmp_path / "album.tif", save_all=True, append_images=leaves[1:])
    user = newcomer().drop(tmp_path / "album.tif")
    user.press("Ctrl+T")
    dialog = user.window.findChild(KnownText)
    dialog.text.setPlainText("，".join(EPITAPH))
    user.click(dialog.buttons.button(Buttons.Ok))
    user.activate()
    columns = user.window.transcription.columns
    user.click(columns, columns.cell(key := user.sheet.order[7]).center())
    assert user.window.reading.ranked.readings[0][::2] == ("守", "known text, line 1")
    user.click(user.window.reading.parallels.cards[0].use_all)
    assert (user.characters[key].reading, user.sheet.state.citations[key]) == ("守", "known text, line 1")

    user.press("PgDown", "Ctrl+D")
    assert user.characters[key := user.sheet.order[7]].guess.source == "known text, line 1"
    found = []
    for sensitivity in (0, 100):
        user.window.commands.sensitivity.setValue(sensitivity)
        user.press("Ctrl+Shift+D")
        found.append(user.damage.sum())
    assert found[0] < found[1]

    user.window.commands.restore_project.trigger()
    user.settle().press("Ctrl+G")
    user.click(user.window.review.accept_all)
    assert (user.characters[key].reading, user.sheet.accepted(key).reading) == ("秋", "秋")
    user.press("Ctrl+Z")
    assert (user.characters[key].reading, user.sheet.patches) == (None, {})
    user.press("PgUp")
    assert user.focus.proposal or user.sheet.pending(user.sheet.order[7])


def test_restoring_the_project_reads_a_stones_other_leaves_but_nothing_else(newcomer, stele, tmp_path):
    leaves = [Image.fromarray(stele(part, {7: 0.28}).pixels[..., 0]) for part in (EPITAPH[:2], EPITAPH[1:], EPITAPH)]
    leaves[0].save(tmp_path / "album.tif", save_all=True, append_images=leaves[1:2])
    leaves[2].save(tmp_path / "loose.png")
    user = newcomer().drop(tmp_path / "album.tif")
    user.press("Ctrl+G")
    assert user.message == "Press Ctrl+D to read the page."
    user.window.files.add([tmp_path / "loose.png"], stay=True)
    user.settle().window.editing.give_text("".join(EPITAPH))
    user.settle().window.commands.restore_project.trigger()
    assert user.settle().message.endswith("must first be read, or have their damage marked: 1.")
    user.press("PgDown")
    assert [proposal.reading for proposal in user.sheet.pending(user.sheet.order[7])] == ["秋"]


def test_the_preview_boxes_an_unclear_character_and_sets_no_square_beside_it(qtbot):
    qtbot.addWidget(proof := Proof())
    proof.set_edition("天𤣥\u20de□黃\u20de")
    assert proof.toPlainText() == "天𤣥□黃"
    boxes = proof.extraSelections()
    assert [box.cursor.selectedText() for box in boxes] == ["𤣥", "黃"]


def test_the_editors_word_outranks_the_machines_in_plate_and_edition(newcomer, stele, tmp_path):
    write_image(tmp_path / "a.png", Scan(stele(EPITAPH[1:], {7: 0.28}).pixels), generated=False)
    user = newcomer().drop(tmp_path / "a.png")
    user.window.editing.give_text("".join(EPITAPH))
    user.drag(user.settle().sheet.box(key := user.sheet.order[7]).centre)
    user.press("Ctrl+R", "Ctrl+Return")
    assert user.sheet.accepted(key).reading == "秋"
    user.press("I")
    user.export(tmp_path / "釋文.txt", Choices(Product.TEXT))
    edition = "".join(char for char in (tmp_path / "釋文.txt").read_text("utf-8") if char in "秋□六")
    assert (edition[:2], user.sheet.patches) == ("□六", {})
    user.press("Ctrl+Z")
    assert user.sheet.accepted(key).reading == "秋"
    user.type("愁")
    user.press("Return")
    assert (user.sheet.patches, user.focus.proposal.reading, key in user.sheet.doubtful) == ({}, "愁", True)


def test_a_crack_with_no_characters_gets_several_fills_and_shows_where_they_disagree(user):
    user.press("R")
    user.drag((225, 70), (245, 110))
    user.press("Ctrl+Shift+R", "N")
    [hole] = user.sheet.holes
    assert (user.focus.subject, len(user.sheet.candidates(hole))) == (hole, 5)
    assert user.window.candidates.gallery.exhibits[1].label == "Orpaint consensus"
    plain = user.window.candidates.gallery.images[1]
    user.window.candidates.mode.setCurrentIndex(list(Mode).index(Mode.DOUBT))
    assert user.settle().window.candidates.gallery.images[1] != plain
    user.press("Ctrl+Return", "Right", "Ctrl+Return")
    assert (list(user.sheet.patches), user.sheet.doubtful) == ([2], [])
    assert reruns(user.session.now.project)[0] in {"identical", "close"}


def test_the_corpus_is_kept_here_and_a_character_is_found_by_its_components(newcomer, stele, tmp_path):
    stone = stele(["太守少而好學", "春秋六十有二"])
    write_image(tmp_path / "a.png", Scan(stone.pixels), generated=False)
    line = [{"char": char, "box": box} for char, box in zip("太守少而□學春秋六十有弍", stone.boxes, strict=True)]
    (tmp_path / "a.json").write_text(json.dumps({"lines": [line]}))
    (tmp_path / "<i>集.txt").write_text("序\n太守少而好學，春秋六十有二。", "utf-8")
    user = newcomer().drop(tmp_path / "a.png")
    user.window.files.attach(tmp_path / "a.json")
    user.settle().drag(stone.boxes[4].centre)
    user.window.commands.corpus.trigger()
    (dialog := user.window.findChild(Corpus)).add(str(tmp_path / "<i>集.txt"), str(tmp_path / "missing.txt"))
    user.settle()
    assert (dialog.books.count(), "missing.txt" in dialog.status.text()) == (1, True)
    user.click(dialog.buttons.button(Buttons.Close))
    user.activate()
    [card] = user.settle().window.reading.parallels.cards
    user.click(card.use_one)
    assert (user.characters[4].reading, user.sheet.state.citations) == ("好", {4: "<i>集, line 2"})
    user.export(tmp_path / "methods.txt", Choices(Product.METHODS))
    assert "<i>集, line 2" in (tmp_path / "methods.txt").read_text("utf-8")

    user.press("Ctrl+F")
    (dialog := user.window.findChild(Components)).parts.setText("女馬")
    user.settle()
    assert dialog.found.item(0).text() == "媽"
    user.click(dialog.found.viewport(), QPointF(dialog.found.visualItemRect(dialog.found.item(0)).center()))
    assert (user.characters[4].reading, user.sheet.state.citations) == ("媽", {})


def test_a_mask_and_readings_from_elsewhere_leave_the_users_own_reading(user, stone, tmp_path):
    user.drag((48, 48), (144, 144))
    user.type("徳")
    user.press("Return")
    write_mask(tmp_path / "mask.png", stone.damage)
    line = [{"char": "得", "box": [50, 50, 140, 140]}, {"char": "之", "box": [0, 0, 40, 40]}]
    (tmp_path / "text.json").write_text(json.dumps({"lines": [line]}))
    for name in ("mask.png", "text.json"):
        user.window.files.attach(tmp_path / name)
    assert np.array_equal(user.settle().damage, stone.damage)
    assert [character.reading for character in user.characters.values()] == ["徳", "之"]
