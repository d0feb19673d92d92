from pathlib import Path

import pytest
from PySide6.QtCore import QSettings

from taben.app.gui.preferences import Preferences


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr("taben.app.gui.preferences.user_config_path", lambda *_, **__: tmp_path)
    return tmp_path / "preferences.ini"


def test_two_windows_keep_each_others_choices_and_any_path(file):
    first, second, project = Preferences(), Preferences(), Path("/碑 100%, [甲]; a=b/#拓.taben")
    first.remember(project)
    second.theme = "dark"
    assert (Preferences().recent, Preferences().theme) == ([project.absolute()], "dark")


def test_a_file_from_qt_is_read_and_a_broken_one_gives_the_defaults(file):
    earlier = QSettings(str(file), QSettings.Format.IniFormat)
    earlier.setValue("language", "zh_TW")
    earlier.setValue("recent/0", "/拓本/a.taben")
    earlier.sync()
    assert (Preferences().language, Preferences().recent) == ("zh_TW", [Path("/拓本/a.taben")])
    file.write_bytes(b"\xff no sections")
    assert Preferences().theme == "system"
