"""Small widgets that several parts of the window use."""

from collections.abc import Callable
from functools import cache, lru_cache
from html import escape
from pathlib import Path
from typing import override

import numpy as np
import qtawesome
from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QDropEvent,
    QFont,
    QFontMetrics,
    QIcon,
    QImage,
    QInputMethodEvent,
    QKeyEvent,
    QPainter,
    QPalette,
)
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLabel, QLineEdit, QToolButton, QVBoxLayout, QWidget

from taben.app.gui.theme import DISABLED_ICON, ICON, SANS, SERIF
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.scan import colours

type Part = QWidget | QBoxLayout | None
"""None is a stretch."""


def icon(name: str) -> QIcon:
    found: QIcon = qtawesome.icon(f"mdi6.{name}", color=ICON, color_disabled=DISABLED_ICON)
    return found


def plain_label(text: str = "", *, quiet: bool = False, wrap: bool = True) -> QLabel:
    """Qt would otherwise take a name with `<b>` in it for markup."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    label.setForegroundRole(QPalette.ColorRole.PlaceholderText if quiet else QPalette.ColorRole.WindowText)
    return label


def heading(text: str) -> QLabel:
    font = (label := plain_label(text, wrap=False)).font()
    font.setBold(True)
    label.setFont(font)
    return label


def plain_tip(text: str) -> str:
    """A tool tip has no plain format."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def button(action: QAction, *, text: bool = True, flat: bool = False) -> QToolButton:
    styles = Qt.ToolButtonStyle
    made = QToolButton(autoRaise=flat)
    made.setToolButtonStyle(styles.ToolButtonTextBesideIcon if text else styles.ToolButtonIconOnly)
    made.setDefaultAction(action)
    return made


def row(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin)


def column(*parts: Part, margin: int = 0) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin)


def holding(layout: QBoxLayout) -> QWidget:
    (widget := QWidget()).setLayout(layout)
    return widget


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], margin: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QWidget):
            layout.addWidget(part)
        else:
            layout.addLayout(part)
    return layout


def dropped(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def rect(box: Box) -> QRectF:
    return QRectF(box.x0, box.y0, box.width, box.height)


def shown_rgb(pixels: Pixels) -> Pixels:
    shown = colours(pixels) >> 8 * (pixels.itemsize - 1)
    return np.array(np.broadcast_to(shown, (*shown.shape[:2], 3)), np.uint8, order="C")


def shown_image(rgb: Pixels) -> QImage:
    borrowed = QImage(rgb.data, rgb.shape[1], rgb.shape[0], rgb.strides[0], QImage.Format.Format_RGB888)
    return borrowed.convertToFormat(QImage.Format.Format_RGB32)


@cache
def glyph_font(size: int) -> QFont:
    (font := QFont([SERIF, SANS])).setPixelSize(size)
    return font


@lru_cache(8192)
def legible(reading: str) -> str:
    """A character that no font has is shown by its code point, and never as an empty box."""
    metrics = QFontMetrics(glyph_font(16))
    return "".join(char if metrics.inFontUcs4(ord(char)) else f"U+{ord(char):X}" for char in reading)


def draw_reading(painter: QPainter, cell: QRectF, reading: str) -> None:
    """An IDS or a code point is set small, to fit the one cell."""
    text, flags = legible(reading), Qt.AlignmentFlag.AlignCenter.value
    share = 0.72 if len(text) == 1 else 0.34 if len(text) <= 4 or text.isascii() else 0.25
    painter.setFont(glyph_font(round(share * cell.height())))
    painter.drawText(cell, flags | (0 if len(text) == 1 else Qt.TextFlag.TextWrapAnywhere.value), text)


class Field(QLineEdit):
    """A line of text that belongs to something. What is typed goes to that, even if the selection has moved on."""

    left = Signal()
    """By Enter or Esc."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._owner: object = None
        self._stored, self._composing = "", False
        self._commit: Callable[[str], object] | None = None
        self.editingFinished.connect(self.flush)
        self.returnPressed.connect(lambda: self.setModified(self.text() != self._stored))
        self.returnPressed.connect(self.left)

    def mirror(self, owner: object, text: str, commit: Callable[[str], object] | None) -> None:
        if owner != self._owner:
            self.flush()
        # What could not be kept stays in the field, to be tried again.
        outdated = owner != self._owner or text != self._stored
        if outdated and not (self.isModified() or self._composing) and self.text() != text:
            self.setText(text)
            self.setCursorPosition(0)
        self._owner, self._stored, self._commit = owner, text, commit
        self.setEnabled(commit is not None)

    def flush(self) -> None:
        if self.isModified() and self._commit:
            self.setModified(False)
            self._commit(self.text())

    @override
    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self._composing = bool(event.preeditString())
        super().inputMethodEvent(event)

    @override
    def event(self, event: QEvent) -> bool:
        """While an input method is composing, every key is its own."""
        if isinstance(event, QKeyEvent):
            escaping = event.key() == Qt.Key.Key_Escape
            if event.type() is QEvent.Type.ShortcutOverride and (self._composing or escaping):
                event.accept()
                return True
            if event.type() is QEvent.Type.KeyPress and self._composing:
                return True
            if event.type() is QEvent.Type.KeyPress and escaping:
                self.setText(self._stored)
                self.left.emit()
                return True
        elif event.type() is QEvent.Type.FocusOut:
            self._composing = False
        return super().event(event)
