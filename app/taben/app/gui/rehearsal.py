"""Once the window shows, it makes ready what the first rubbing would otherwise wait for all at once."""

import gc
from collections.abc import Callable
from functools import partial
from importlib import import_module

from PySide6.QtCore import QRectF, QTimer
from PySide6.QtGui import QFontMetrics, QPainter, QPixmap
from PySide6.QtWidgets import QApplication

from taben.app.gui.panels.transcription import CELL
from taben.app.gui.widgets import draw_reading
from taben.app.gui.window import Window
from taben.engine.text.fonts import bundled_font_paths

PAUSE = 20
"""Milliseconds between one thing and the next."""


def rehearse(window: Window) -> None:
    """The store's library is imported, and the panels' icons and fonts are loaded by painting them unseen."""
    parts = window.bars.top, window.bars.tools, window.tabs, window.candidates, window.transcription
    things: list[Callable[[], object]] = [partial(window.session.warming.run, _load), _letter]
    for number, thing in enumerate([*things, *(part.grab for part in parts)], 1):
        QTimer.singleShot(number * PAUSE, window, thing)


def _load() -> None:
    for path in bundled_font_paths():
        path.read_bytes()  # Qt maps them, and would otherwise wait on the disk for each new glyph.
    for name in ("sqlalchemy.dialects.sqlite", "taben.projects.store.sources"):
        import_module(name)
    gc.freeze()


def _letter() -> None:
    QFontMetrics(QApplication.font()).horizontalAdvance("拓本…←")
    with QPainter(scrap := QPixmap(CELL, CELL)) as painter:
        draw_reading(painter, QRectF(scrap.rect()), "拓")
