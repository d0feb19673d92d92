import gc
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QInputMethodEvent
from PySide6.QtWidgets import QApplication

from benchmarks.driver import LEFT, PLAIN, Driver
from taben.app.workbench.wording import speak
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Settings


class User(Driver):
    patience = 120

    def __init__(self, qtbot, settings):
        super().__init__(settings, (1400, 900))
        qtbot.addWidget(self.window)

    @property
    def characters(self):
        return self.sheet.state.characters

    @property
    def damage(self):
        return self.sheet.state.damage

    def drop(self, *paths, on=None):
        (data := QMimeData()).setUrls([QUrl.fromLocalFile(path) for path in paths])
        at, copying = QPointF(20, 20), Qt.DropAction.CopyAction
        QApplication.sendEvent(on or self.window, QDragEnterEvent(at, copying, data, LEFT, PLAIN))
        QApplication.sendEvent(on or self.window, QDropEvent(at, copying, data, LEFT, PLAIN))
        return self.settle()

    def export(self, path, choices):
        self.window.files.export(path, choices)
        self.settle()

    def compose(self, text, *, done=True):
        """As an input method does."""
        event = QInputMethodEvent("" if done else text, [])
        event.setCommitString(text if done else "")
        QApplication.sendEvent(QApplication.focusWidget(), event)

    def type(self, text):
        self.press("Return")
        self.compose(text)

    def mark(self):
        """Box the first character of a `stone` and brush over its spall."""
        self.drag((48, 48), (144, 144))
        self.press("B")
        self.window.commands.brush_size.setValue(round(24 * self.canvas.view.zoom))
        self.drag(*[(112 + r * np.cos(a), 112 + r * np.sin(a)) for r in (0, 19) for a in np.linspace(0, 6.3, 24)])

    def sees(self, *points):
        """The median colour at these points."""
        self.canvas.grab()
        self.settle()
        image = self.canvas.grab().toImage()
        return np.median([image.pixelColor(self.on_screen(*point)).getRgb()[:3] for point in points], 0)


@pytest.fixture
def newcomer(qtbot, tmp_path, monkeypatch):
    """Starts a window, with preferences and a cache of its own."""
    monkeypatch.setattr("taben.app.gui.preferences.user_config_path", lambda *_, **__: tmp_path / "config")
    monkeypatch.setattr("taben.app.workbench.cards.user_cache_path", lambda *_, **__: tmp_path / "cache")
    (tmp_path / "config").mkdir()
    (tmp_path / "config/preferences.ini").write_text("[General]\nlanguage=en\n")
    interval = sys.getswitchinterval()
    yield lambda **settings: User(qtbot, Settings(**settings))
    speak("en")
    sys.setswitchinterval(interval)
    gc.unfreeze()


@pytest.fixture
def stone(carve, tmp_path):
    stone = carve("德之", dtype=np.uint16)
    stone.path = tmp_path / "<b>拓片.png"
    write_image(stone.path, Scan(stone.pixels), generated=False)
    rows, columns = np.nonzero(stone.damage & (stone.strokes == 0))
    stone.spalled_ground = [(x + 0.5, y + 0.5) for x, y in zip(columns[::60], rows[::60], strict=True)]
    return stone


@pytest.fixture
def user(newcomer, stone):
    return newcomer().drop(stone.path)
