"""Small widgets that several parts of the window use."""

from functools import cache

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFontDatabase, QKeySequence
from PySide6.QtWidgets import QLabel, QSizePolicy, QToolButton, QWidget

from taben.engine.text.fonts import bundled_font_paths


@cache
def chinese_families() -> list[str]:
    """The bundled fonts, serif first. They show rare characters on a computer that has no Chinese font."""
    loaded = (QFontDatabase.addApplicationFont(str(path)) for path in bundled_font_paths())
    return [family for number in loaded for family in QFontDatabase.applicationFontFamilies(number)]


def plain_label(text: str = "") -> QLabel:
    """Qt would otherwise take a name with `<b>` in it for markup."""
    return QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)


def icon_action(parent: QWidget, text: str, icon: str, *shortcuts: str) -> QAction:
    action = QAction(qtawesome.icon(f"mdi6.{icon}"), text, parent)
    action.setShortcuts([QKeySequence(keys) for keys in shortcuts])
    action.setToolTip(action.iconText() + (f" ({shortcuts[0]})" if shortcuts else ""))
    return action


def action_button(action: QAction) -> QToolButton:
    button = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    button.setDefaultAction(action)
    button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    button.setMinimumHeight(32)
    return button
