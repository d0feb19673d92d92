"""Projects, preferences and languages."""

import ast
import sqlite3
from contextlib import closing
from pathlib import Path
from string import Formatter

import pytest
from PIL import Image
from PySide6.QtCore import QPointF
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QDialogButtonBox, QFileDialog

import taben.app
from taben.app.gui import theme
from taben.app.gui.dialogs.preferences import PreferencesDialog
from taben.app.workbench.wording import catalogue
from taben.engine.restoring.values import Settings
from taben.projects.choices import Choices, Product


@pytest.fixture
def folder(carve, tmp_path):
    (folder := tmp_path / "拓片").mkdir()
    for name, text in (("a", "德之"), ("b", "明德"), ("c", "之")):
        Image.fromarray(carve(text).pixels).save(folder / f"{name}.png")
    return folder


def test_a_new_project_takes_a_folder_and_lists_its_rubbings_by_stone(newcomer, folder, stone, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, **__: (str(tmp_path / "R&D"), ""))
    (folder / "broken.png").write_bytes(b"\x89PNG")
    user = newcomer()
    assert "drop files or a folder" in user.window.welcome.text.text()
    user.press("Ctrl+N")
    assert "R&D.taben is empty" in user.window.welcome.text.text()
    listed = user.drop(folder).window.rubbings
    assert "1 of 4 scans could not be added" in user.message
    user.drop(stone.path, on=listed.viewport())
    user.window.tabs.setCurrentIndex(2)
    for key, text in (("stone", "<b>碑"), ("title", "碑陽"), ("rights", "CC BY")):
        user.window.details.fields[key].setFocus()
        user.compose(text)
        user.press("Return")
    assert [listed.item(row).text() for row in range(listed.count())] == ["a", "b", "c", "<b>碑", "碑陽"]
    user.drag((48, 48), (144, 144))
    user.export(tmp_path / "edition.xml", Choices(Product.EPIDOC))
    assert "stone: &lt;b&gt;碑" in (tmp_path / "edition.xml").read_text("utf-8")
    user.click(listed.viewport(), QPointF(listed.visualItemRect(listed.item(1)).center()))
    assert (user.sheet.rubbing.name, user.characters) == ("b", {})
    assert [image.isNull() for image in listed.thumbnails.values()] == 4 * [False]
    user.press("Ctrl+Z")
    assert (user.sheet.rubbing.name, user.characters) == ("<b>拓片", {})
    user.press("Ctrl+N")
    assert "never replaces a file" in user.message

    user.window.close()
    later = newcomer()
    later.window.files.recent.aboutToShow.emit()
    later.window.files.recent.actions()[0].trigger()
    assert later.settle().sheet.rubbing.about["title"] == "碑陽"


def test_two_folders_with_files_of_one_name_get_two_projects(newcomer, folder, tmp_path):
    user, other = newcomer(), folder.copy(tmp_path / "other")
    paths = [user.drop(given).session.now.project.path for given in (folder, other, folder)]
    assert paths[0] == paths[2] != paths[1]
    assert len(user.session.now.rubbings) == 3


def test_a_project_from_a_newer_release_is_refused_untouched(user, tmp_path):
    newer = user.session.now.project.path.copy(tmp_path / "newer.taben")
    with closing(sqlite3.connect(newer, autocommit=True)) as connection:
        connection.execute("UPDATE alembic_version SET version_num = '99'")
    before = newer.read_bytes()
    assert "newer Taben" in user.drop(newer).message
    assert (newer.read_bytes(), user.sheet.rubbing.name) == (before, "<b>拓片")


def ink_of(icon):
    image = icon.pixmap(32).toImage()
    return max((image.pixelColor(x, 16) for x in range(32)), key=QColor.alpha).lightness()


def test_preferences_are_kept_and_a_command_overrides_them(newcomer, tmp_path):
    user = newcomer()
    user.press("Ctrl+,")
    dialog = user.window.findChild(PreferencesDialog)
    dialog.language.setCurrentText("繁體中文")
    dialog.theme.setCurrentText("Light")
    dialog.device.setCurrentText("cpu")
    dialog.guide_font.setText(str(font := tmp_path / "楷, 體.ttf"))
    dialog.weights["ciri"].setText(str(weights := tmp_path / "ciri.safetensors"))
    user.click(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))
    assert user.window.palette().window().color().lightness() > 200
    assert ink_of(user.window.commands.open.icon()) < 60
    theme.wear("dark")
    assert ink_of(user.window.commands.open.icon()) > 200
    user.window.close()
    later = newcomer(weights=tmp_path / "own")
    assert later.window.commands.undo.text() == "還原"
    assert later.session.equipment.of("ciri") == Settings("ciri", weights, "cpu", font)
    assert later.session.equipment.of("cinet").weights == tmp_path / "own"


@pytest.mark.parametrize("language", ["zh_TW", "zh_CN"])
def test_every_text_is_translated_with_its_values(language):
    trees = [ast.parse(path.read_text("utf-8")) for path in Path(taben.app.__file__).parent.rglob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    translated = catalogue(language)
    assert {call.args[0].value for call in calls if getattr(call.func, "id", None) == "tr"} == translated.keys()
    for pair in translated.items():
        english, chinese = ({part[1:3] for part in Formatter().parse(text) if part[1]} for text in pair)
        assert english == chinese
