"""Rival readings, the concordance, the self-test and collation, with mouse and key events and the shipped models."""

import json

import cv2
import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog

from benchmarks.driver import LEFT
from taben.app.gui.dialogs.collation import Mode
from taben.app.workbench.accounts import log
from taben.app.workbench.verifying import verify
from taben.engine.imaging.encode import GENERATED, write_mask
from taben.engine.restoring.values import Settings
from taben.projects.choices import Choices, Product


@pytest.fixture
def transcribed(tmp_path):
    """Gives the open rubbing its boxes, its text and its mask."""

    def transcribed(user, page, text=None):
        line = [{"char": char, "box": box} for char, box in zip(text or page.text, page.boxes, strict=True)]
        (tmp_path / "text.json").write_text(json.dumps({"lines": [line]}))
        write_mask(tmp_path / "mask.png", page.damage)
        for name in ("text.json", "mask.png"):
            user.window.files.attach(tmp_path / name)
        user.settle()

    return transcribed


def opened(user, keys):
    user.press(keys)
    (dialog := QApplication.activeModalWidget()).activateWindow()
    user.until(dialog.isActiveWindow)
    return dialog


def listed(user, concordance):
    user.until(lambda: not concordance.busy)
    assert concordance.list.count() == len(concordance.found)
    return "".join(one.instance.reading for one in concordance.found)


def told(user):
    return "\n".join(log(user.session.now.project.path, []))


def verdicts(user):
    return [*verify(user.session.now.project.path, [], Settings(), rerun=True)][-1].text


def test_a_wrong_label_is_flagged_weighed_and_redrawn_after_another_leaf(
    newcomer, stele, transcribed, tmp_path, monkeypatch
):
    first, second = stele(["春明太守", "十海有二"], {1: 0.16}), stele(["明河十明"], side=90)
    (folder := tmp_path / "leaves").mkdir()
    cv2.imwrite(folder / "a.png", first.pixels)
    cv2.imwrite(folder / "b.png", 255 - second.pixels)
    user = newcomer().drop(folder)
    user.press("PgDown")
    transcribed(user, second)
    user.press("PgUp")
    transcribed(user, first, first.text.replace("明", "鼎"))
    user.window.tabs.setCurrentIndex(2)
    user.window.details.fields["stone"].setFocus()
    user.compose("碑")
    user.press("Return")
    user.click(user.window.details.share)
    assert [rubbing.stone for rubbing in user.session.now.rubbings] == ["碑", "碑"]

    user.press("Ctrl+G")
    assert user.window.candidates.gallery.exhibits[1].remark == "contradicts the traces"
    assert "The traces contradict 鼎" in user.window.reading.hint.text()
    assert (user.window.review.accept_all.isEnabled(), user.window.review.flagged.text()[-1]) == (False, "1")

    rivals = opened(user, "Ctrl+K")
    for typed, status in (("a", "not a character of the script"), ("鼎明", "明: supported")):
        rivals.readings.selectAll()
        user.compose(typed)
        user.press("Return")
        assert status in rivals.status.text()
    assert [(card.rival.verdict, card.examples.count() - 1) for card in rivals.cards] == [
        ("contradicted", 0),
        ("supported", 2),
    ]
    wrong, right = (card.rival.strokes for card in rivals.cards)
    assert (wrong.missing.sum() > right.missing.sum(), right.hidden.any()) == (True, True)
    for name in (folder / "a.png", tmp_path / "rivals.png"):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, name=name: (str(name), ""))
        user.click(rivals.plate)
        assert ("Wrote" in rivals.status.text()) == (name.stem == "rivals")
    assert cv2.imread(tmp_path / "rivals.png").shape[0] > 600
    user.click(rivals.cards[1].use)
    user.activate()
    lent = user.focus.proposal.provenance
    assert [(loan["rubbing"], loan["light"]) for loan in lent["exemplars"]] == [("b", False)] * 2
    assert lent["traces"]["verdict"] != "contradicted"

    concordance = opened(user, "Ctrl+Shift+F")
    assert listed(user, concordance) == "明明"
    concordance.component.setFocus()
    user.compose("水")
    assert sorted(listed(user, concordance)) == sorted("河海")
    user.press("Backspace")
    for start, end in ((QPoint(20, 90), QPoint(180, 90)), (QPoint(100, 15), QPoint(100, 185))):
        QTest.mousePress(concordance.pad, LEFT, pos=start)
        QTest.mouseMove(concordance.pad, end)
        QTest.mouseRelease(concordance.pad, LEFT, pos=end)
    assert listed(user, concordance)[:2] == "十十"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "字形表"), ""))
    user.click(concordance.plate)
    assert (tmp_path / "字形表.pdf").read_bytes().startswith(b"%PDF")
    last = next(n for n, one in enumerate(concordance.found) if one.instance.box == second.boxes[3])
    view = concordance.list
    user.click(view.viewport(), QPointF(view.visualItemRect(view.item(last)).center()))
    user.click(concordance.use)
    user.activate()
    user.press("Return")
    assert [loan["box"] for loan in user.sheet.accepted(1).provenance["exemplars"]] == [list(second.boxes[3])]

    user.press("Ctrl+U")
    assert "of 7 read rightly" in user.message
    user.export(tmp_path / "methods.txt", Choices(Product.METHODS))
    methods = (tmp_path / "methods.txt").read_text("utf-8")
    assert all(sentence in methods for sentence in user.sheet.state.self_tests[1].detail["methods"])
    user.drag(first.boxes[1].centre)
    user.window.tabs.setCurrentWidget(user.window.record)
    for record in (user.settle().window.record.toPlainText(), told(user)):
        for part in ("the same character on b", "chosen by the editor", "鼎: contradicted", "of 7 read rightly"):
            assert part in record
    assert verdicts(user) in {"Restorations: 1 identical", "Restorations: 1 close"}
    user.press("R")
    user.drag(first.boxes[1][:2], first.boxes[1].centre)
    assert not user.sheet.state.weighings


def test_an_older_rubbing_fills_what_is_lost_and_that_is_exported_as_attested(
    newcomer, stele, transcribed, tmp_path, monkeypatch
):
    page = stele(["君諱全字", "敦煌效穀", "其先蓋周"], {1: 0.3, 10: 0.3})
    cv2.imwrite(tmp_path / "new.png", page.pixels)
    cv2.imwrite(tmp_path / "<b>old.png", cv2.resize(page.intact, None, fx=1.2, fy=1.2))
    cv2.imwrite(tmp_path / "stranger.png", stele(["武王秉乾", "翦伐殷商"]).intact)
    user = newcomer().drop(tmp_path / "new.png")
    transcribed(user, page)
    collation = opened(user, "Ctrl+B")
    assert not collation.collate.isEnabled()
    for name, status in (("stranger.png", "different stones"), ("<b>old.png", "They differ in 2")):
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, name=name: ([str(tmp_path / name)], ""))
        user.click(collation.add)
        user.click(collation.collate)
        assert status in collation.status.text()
    user.click(collation.collate)
    assert ([row.key for row in collation.rows], len(user.sheet.proposals), user.sheet.patches) == ([1, 10], 2, {})

    here, there, overlay = (image.pixelColor for image in collation.viewer.images)
    y, x = np.argwhere(cv2.erode((page.damage & (page.intact[..., 0] < 80)).view(np.uint8), np.ones((5, 5))))[0]
    assert (here(x, y).red() > 150, there(x, y).red() < 100, overlay(x, y).blue() < overlay(x, y).red()) == (True,) * 3
    user.until(lambda: collation.viewer.shown is Mode.SECOND)
    view = collation.list
    user.click(view.viewport(), QPointF(view.visualItemRect(view.topLevelItem(1)).center()))
    user.click(collation.fill)
    assert (user.sheet.restored, collation.fill_all.text()) == ([10], "Fill all 1")
    user.click(collation.fill_all)
    user.press("Esc")
    user.activate()

    for name, product in (("out.png", Product.UNMARKED), ("plate.png", Product.MARKED), ("rows.png", Product.DISPUTED)):
        user.export(tmp_path / name, Choices(product))
        assert GENERATED not in (tmp_path / name).read_bytes()
    out, mask, plate = (cv2.imread(tmp_path / f"{name}.png", 0) for name in ("out", "out-mask", "plate"))
    assert np.array_equal(out[mask == 0], page.pixels[mask == 0, 0])
    assert np.abs(out.astype(int) - page.intact[..., 0])[page.damage].mean() < 20
    assert (plate[: len(out), : out.shape[1]] != out)[mask > 0].mean() > 0.05
    for name, product in (("m.txt", Product.METHODS), ("e.xml", Product.EPIDOC), ("s.xlsx", Product.SPREADSHEET)):
        user.export(tmp_path / name, Choices(product))
    assert "attested, not generated: 2" in (methods := (tmp_path / "m.txt").read_text("utf-8"))
    assert "model" not in methods
    assert (tmp_path / "e.xml").read_text("utf-8").count('source="#source-1"') == 2
    assert "attested by <b>old" in [*openpyxl.load_workbook(tmp_path / "s.xlsx").active.values][2]
    assert "Evidence: attested by <b>old" in told(user)
    assert verdicts(user) == "Restorations: 2 identical"

    user.press("T")
    user.drag(user.sheet.accepted(10).box.centre)
    assert "cannot be touched up" in user.message
    user.press("Ctrl+Z")
    assert user.sheet.restored == [10]
