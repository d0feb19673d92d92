import gc
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QInputMethodEvent, QKeySequence
from PySide6.QtWidgets import QApplication

from taben.app.gui.launch import start
from taben.app.gui.threads import Lane
from taben.app.workbench.wording import speak
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Settings

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 120_000


class User:
    """Works the window with mouse and key events, at points given in the scan's pixels."""

    def __init__(self, qtbot, settings):
        self.qtbot, self.window = qtbot, start(settings)
        self.session, self.focus, self.canvas = self.window.session, self.window.focus, self.window.canvas
        qtbot.addWidget(self.window)
        self.window.resize(1400, 900)
        self.activate()

    @property
    def sheet(self):
        return self.session.sheet

    @property
    def characters(self):
        return self.sheet.state.characters

    @property
    def damage(self):
        return self.sheet.state.damage

    @property
    def message(self):
        return self.window.message.text()

    def activate(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self, *, jobs=True):
        def quiet():
            QApplication.processEvents()
            lanes = [lane for lane in self.window.findChildren(Lane) if lane is not self.session.warming]
            waiting = self.window.reading.parallels.timer.isActive() or (jobs and self.session.queue.busy)
            return not waiting and not any(lane.busy for lane in lanes)

        self.until(lambda: quiet() and quiet())
        return self

    def drop(self, *paths, on=None):
        (data := QMimeData()).setUrls([QUrl.fromLocalFile(path) for path in paths])
        at, copying = QPointF(20, 20), Qt.DropAction.CopyAction
        QApplication.sendEvent(on or self.window, QDragEnterEvent(at, copying, data, LEFT, PLAIN))
        QApplication.sendEvent(on or self.window, QDropEvent(at, copying, data, LEFT, PLAIN))
        return self.settle()

    def export(self, path, choices):
        self.window.files.export(path, choices)
        self.settle()

    def press(self, *keys, jobs=True):
        for key in keys:
            both = QKeySequence(key)[0]
            self.qtbot.keyClick(QApplication.focusWidget() or self.window, both.key(), both.keyboardModifiers())
            self.settle(jobs=jobs)

    def click(self, widget, at=None):
        self.qtbot.mouseClick(widget, LEFT, pos=at.toPoint() if at else widget.rect().center())
        self.settle()

    def on_screen(self, x, y):
        return self.canvas.view.to_screen.map(QPointF(x, y)).toPoint()

    def drag(self, *points, holding=PLAIN, jobs=True):
        points = [self.on_screen(*point) for point in points]
        self.qtbot.mousePress(self.canvas, LEFT, holding, points[0])
        for point in points[1:]:
            self.qtbot.mouseMove(self.canvas, point)
        self.qtbot.mouseRelease(self.canvas, LEFT, holding, points[-1])
        self.settle(jobs=jobs)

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
