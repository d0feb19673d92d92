import json
import multiprocessing
from threading import Event

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog, QPushButton

from taben.app.gui.export_dialog import ExportDialog
from taben.app.gui.tools import Tool
from taben.app.gui.window import Window
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Settings
from taben.projects.choices import Choices, Product

LEFT, CTRL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
PATIENCE = 120_000


class User:
    """Works the window with mouse and key events, at points given in the scan's pixels."""

    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, Window(Settings())
        qtbot.addWidget(self.window)
        with qtbot.waitActive(self.window):
            self.window.show()
            self.window.activateWindow()

    @property
    def desk(self):
        return self.window.desk

    @property
    def message(self):
        return self.window.message.text()

    def settle(self):
        self.qtbot.waitUntil(self.window.isEnabled, timeout=PATIENCE)

    def open(self, path):
        self.window.open_path(path)
        self.settle()
        return self

    def export(self, path, *, marked):
        self.window.export(path, Choices(Product.MARKED if marked else Product.UNMARKED))
        self.settle()

    def press(self, key, modifiers=Qt.KeyboardModifier.NoModifier):
        self.qtbot.keyClick(QApplication.focusWidget() or self.window, key, modifiers)

    def on_screen(self, x, y):
        return self.window.canvas.to_screen().map(QPointF(x, y)).toPoint()

    def drag(self, *points):
        canvas, points = self.window.canvas, [self.on_screen(*point) for point in points]
        self.qtbot.mousePress(canvas, LEFT, pos=points[0])
        for point in points[1:]:
            self.qtbot.mouseMove(canvas, point)
        self.qtbot.mouseRelease(canvas, LEFT, pos=points[-1])

    def type(self, text):
        self.press(Qt.Key.Key_Return)
        event = QInputMethodEvent()
        event.setCommitString(text)
        QApplication.sendEvent(QApplication.focusWidget(), event)

    def mark(self):
        """Box the first character and brush over its spall."""
        self.drag((48, 48), (144, 144))
        self.press(Qt.Key.Key_B)
        self.window.commands.brush_size.setValue(round(24 * self.window.canvas.zoom))
        self.drag(*[(112 + r * np.cos(a), 112 + r * np.sin(a)) for r in (0, 19) for a in np.linspace(0, 6.3, 24)])

    def await_model(self):
        self.qtbot.waitUntil(self.window.commands.restore.isEnabled, timeout=PATIENCE)

    def sees(self, x, y):
        return self.window.canvas.grab().toImage().pixelColor(self.on_screen(x, y))


@pytest.fixture
def stone(carve, tmp_path):
    stone = carve("德之", dtype=np.uint16)
    stone.path = tmp_path / "<b>拓片.png"
    write_image(stone.path, Scan(stone.pixels), generated=False)
    return stone


@pytest.fixture
def user(qtbot, stone):
    return User(qtbot).open(stone.path)


def test_open_box_brush_type_restore_accept_undo_export_reopen(user, qtbot, stone, tmp_path):
    assert abs(user.sees(112, 112).red() - 215) < 30  # Sixteen bits do not come up white.
    user.mark()
    assert user.desk.state.characters[0].box == Box(48, 48, 144, 144)
    assert user.desk.state.damage[stone.damage].all()
    assert user.sees(112, 112).red() > user.sees(112, 112).green() + 50
    user.type("德")
    user.press(Qt.Key.Key_Return)
    user.await_model()
    assert "Drawn as: 德" in user.window.panel.evidence.text()
    assert user.desk.patches == []

    user.press(Qt.Key.Key_Return, CTRL)
    assert len(user.desk.patches) == 1
    user.press(Qt.Key.Key_Z, CTRL)
    assert user.desk.patches == []
    user.press(Qt.Key.Key_Y, CTRL)
    rows, columns = np.nonzero(stone.damage & (stone.strokes == 0))
    bare = [(x + 0.5, y + 0.5) for x, y in zip(columns[::60], rows[::60], strict=True)]
    assert np.median([user.sees(*point).red() for point in bare]) < 70
    user.press(Qt.Key.Key_O)
    assert np.median([user.sees(*point).red() for point in bare]) > 180

    user.export(tmp_path / "out.png", marked=False)
    user.export(tmp_path / "plate.png", marked=True)
    out, mask, plate = (
        ScanFile.read(tmp_path / f"{name}.png").decode().pixels for name in ("out", "out-mask", "plate")
    )
    untouched, plate = mask[..., 0] == 0, plate[: len(out), : out.shape[1]]
    assert stone.overlap(out) > 0.6
    assert np.array_equal(out[untouched], stone.pixels[untouched])
    assert np.array_equal(plate[untouched], stone.pixels[untouched])
    assert 0.1 < (np.abs(stone.tones(plate) - stone.tones(out)) > 0.5)[~untouched].mean() < 0.5

    user.window.close()
    later = User(qtbot).open(stone.path)
    assert later.desk.state.characters[0].reading == "德"
    later.export(tmp_path / "later.png", marked=False)
    assert (tmp_path / "later.png").read_bytes() == (tmp_path / "out.png").read_bytes()
    assert later.desk.request(0).seed != later.desk.restored[0].provenance["seed"]

    later.press(Qt.Key.Key_E)
    later.drag((112, 112))
    later.export(tmp_path / "erased.png", marked=False)
    assert np.array_equal(ScanFile.read(tmp_path / "erased.png").decode().pixels[112, 112], stone.pixels[112, 112])


def test_a_killed_worker_and_a_late_result_lose_nothing(user):
    user.mark()
    user.press(Qt.Key.Key_R, CTRL)
    for process in multiprocessing.active_children():
        process.kill()
    user.await_model()
    assert "worker process stopped" in user.message

    user.press(Qt.Key.Key_R, CTRL)
    user.drag((60, 60), (70, 60))
    user.await_model()
    assert user.desk.proposal is None
    assert "changed while the model worked" in user.message

    user.press(Qt.Key.Key_R, CTRL)
    user.await_model()
    assert "The model takes it for" in user.window.panel.evidence.text()
    user.press(Qt.Key.Key_Escape)
    assert (user.desk.proposal, user.desk.patches) == (None, [])
    assert user.desk.project.steps(user.desk.rubbing.id)[-1].kind == "reject"


def test_mistakes_get_a_message(user, stone, tmp_path):
    user.drag((48, 48), (144, 144))
    user.press(Qt.Key.Key_R, CTRL)
    assert "no damage is painted" in user.message
    user.type("德之")
    user.press(Qt.Key.Key_Return)
    assert "neither one character" in user.message

    before = stone.path.read_bytes()
    user.export(stone.path, marked=True)
    assert "never overwritten" in user.message
    assert stone.path.read_bytes() == before

    (tmp_path / "broken.png").write_bytes(before[:5000])
    user.open(tmp_path / "broken.png")
    assert "broken or cut short" in user.message
    assert user.desk.rubbing.name == "<b>拓片"
    assert len(list(user.desk.project.path.parent.iterdir())) == 1


def test_a_typed_reading_goes_to_its_own_character(user):
    user.drag((48, 48), (144, 144))
    user.drag((192, 48), (288, 144))
    user.type("之")
    user.drag((90, 90))
    assert [c.reading for c in user.desk.state.characters.values()] == [None, "之"]
    assert (user.window.canvas.selected, user.window.panel.reading.text()) == (0, "")


def test_letters_typed_as_a_reading_are_not_shortcuts(user):
    user.drag((48, 48), (144, 144))
    user.type("")
    user.press(Qt.Key.Key_B)
    assert (user.window.canvas.tool, user.window.panel.reading.text()) == (Tool.BOX, "b")


def test_the_eraser_and_zoom_work_where_they_point(user):
    user.mark()
    before = user.window.canvas.zoom
    user.press(Qt.Key.Key_Equal, CTRL)
    assert user.window.canvas.zoom == pytest.approx(1.5 * before)
    user.press(Qt.Key.Key_E)
    user.drag((130, 112))
    assert (user.desk.state.damage[112, 130], user.desk.state.damage[112, 110]) == (False, True)


def test_the_leaves_of_an_album_keep_their_own_work(qtbot, carve, tmp_path):
    leaves = [Image.fromarray(carve(text).pixels) for text in ("德之", "明德")]
    leaves[0].save(tmp_path / "album.tif", save_all=True, append_images=leaves[1:])
    user = User(qtbot).open(tmp_path / "album.tif")
    user.mark()
    user.press(Qt.Key.Key_R, CTRL)
    user.window.list.setCurrentRow(1)
    user.settle()
    user.window.worker.restore([]).result()
    QApplication.processEvents()
    assert (user.desk.rubbing.name, user.desk.proposal, user.desk.state.characters) == ("album-p002", None, {})
    user.window.commands.undo.trigger()
    user.settle()
    assert (user.desk.rubbing.name, user.desk.state.damage.any()) == ("album-p001", False)


def test_the_sample_opens_ready_to_restore(qtbot):
    user = User(qtbot)
    user.window.commands.sample.trigger()
    user.settle()
    assert len(user.desk.state.characters) == 20
    assert user.window.commands.restore.isEnabled()
    assert user.desk.request(user.window.canvas.selected).reading == user.window.panel.reading.text()


def test_read_the_page_restore_its_guess_and_export_an_edition(qtbot, stele, tmp_path, monkeypatch):
    write_image(tmp_path / "a.png", Scan(stele(["君諱某字元禮", "太守少而好學"], {7: 0.28}).pixels), generated=False)
    user = User(qtbot).open(tmp_path / "a.png")
    user.press(Qt.Key.Key_D, CTRL)
    qtbot.waitUntil(lambda: len(user.desk.state.characters) == 12, timeout=PATIENCE)
    assert (user.window.canvas.selected, user.window.panel.reading.text()) == (7, "")
    assert user.window.panel.guess.text().startswith("Read as: 守")
    user.press(Qt.Key.Key_R, CTRL)
    user.await_model()
    user.press(Qt.Key.Key_Return, CTRL)
    assert [user.desk.restored[7].provenance[key] for key in ("reading", "reading_from")] == ["守", "model"]

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "edition"), ""))
    user.press(Qt.Key.Key_E, CTRL)
    dialog = user.window.findChild(ExportDialog)
    qtbot.waitUntil(lambda: not dialog.picture.pixmap().isNull(), timeout=PATIENCE)
    dialog.product.setCurrentText("Leiden")
    qtbot.keyClicks(dialog.title, "<b>Stone")
    qtbot.waitUntil(lambda: dialog.text.toPlainText().startswith("<b>Stone\n\n1  君諱某字元禮\n"))
    preview = dialog.text.toPlainText()
    qtbot.mouseClick(dialog.buttons.button(QDialogButtonBox.StandardButton.Save), LEFT)
    user.settle()
    assert (tmp_path / "edition.txt").read_text("utf-8") == preview


def test_a_mask_and_readings_from_elsewhere_leave_the_users_own_reading(user, stone, tmp_path):
    user.drag((48, 48), (144, 144))
    user.desk.set_reading(0, "徳")
    write_mask(tmp_path / "mask.png", stone.damage)
    line = [{"char": "得", "box": [50, 50, 140, 140]}, {"char": "之", "box": [0, 0, 40, 40]}]
    (tmp_path / "text.json").write_text(json.dumps({"lines": [line]}))
    for name in ("mask.png", "text.json"):
        user.window.attach(tmp_path / name)
        user.settle()
    assert np.array_equal(user.desk.state.damage, stone.damage)
    assert [character.reading for character in user.desk.state.characters.values()] == ["徳", "之"]


def test_an_export_can_be_cancelled(user, qtbot, tmp_path):
    user.window.background.files.submit((gate := Event()).wait)
    user.window.export(tmp_path / "plate.png", Choices())
    qtbot.mouseClick(user.window.background.progress.findChild(QPushButton), LEFT)
    gate.set()
    user.settle()
    assert (user.message.startswith("Cancelled"), (tmp_path / "plate.png").exists()) == (True, False)
