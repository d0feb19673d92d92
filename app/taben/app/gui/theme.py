"""Light and dark, and the colours that mean the same in both."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from taben.engine.text.fonts import bundled_font_paths

ACCENT, DOUBTFUL, RESTORED, DAMAGE, SUPPLIED = map(QColor, ("#3d8bfd", "#f0a818", "#2fb874", "#ff4848", "#19c8d8"))
BACKDROP = QColor("#1b1c1e")
"""About a rubbing in either theme, so that its tones look the same."""
SERIF, SANS = "Noto Serif TC", "Noto Sans CJK TC"

Role = QPalette.ColorRole
COLOURS = {
    (Role.Window,): ("#f1f1f2", "#2b2d30"),
    (Role.Base, Role.ToolTipBase): ("#ffffff", "#212225"),
    (Role.Button, Role.AlternateBase): ("#f8f8f9", "#393b40"),
    (Role.WindowText, Role.Text, Role.ButtonText, Role.ToolTipText): ("#1d1e20", "#e2e3e6"),
    (Role.PlaceholderText,): ("#6f737a", "#92969e"),
    (Role.Mid, Role.Midlight, Role.Dark): ("#cdced2", "#46484e"),
    (Role.Light,): ("#ffffff", "#393b40"),
    (Role.Highlight, Role.Accent, Role.Link): ("#2f74dc", "#3574d8"),
    (Role.HighlightedText,): ("#ffffff", "#ffffff"),
}
"""Light, and dark."""
DISABLED = ("#a3a6ac", "#6a6d74")
UNTICKED = ("#ffffff", "#55585f")
ICON, DISABLED_ICON = QColor(), QColor()
"""Every icon holds these very objects, and so follows the theme."""


def wear(theme: str) -> None:
    """`theme` is light, dark or system."""
    hints, schemes = QApplication.styleHints(), Qt.ColorScheme
    hints.setColorScheme({"light": schemes.Light, "dark": schemes.Dark}.get(theme, schemes.Unknown))
    dark = theme == "dark" or (theme != "light" and hints.colorScheme() is not schemes.Light)
    palette = QPalette()
    for roles, colours in COLOURS.items():
        for role in roles:
            palette.setColor(role, QColor(colours[dark]))
    for role in (Role.WindowText, Role.Text, Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(DISABLED[dark]))
    ICON.setRgb(palette.color(Role.ButtonText).rgb())
    DISABLED_ICON.setRgb(QColor(DISABLED[dark]).rgb())
    QApplication.setPalette(palette)
    palette.setColor(Role.Base, QColor(UNTICKED[dark]))
    QApplication.setPalette(palette, "QCheckBox")  # type: ignore[arg-type]


def dress(language: str) -> None:
    """Before any widget is made. The bundled fonts show rare characters on a computer that has no Chinese font."""
    _load_fonts()
    QApplication.setStyle("Fusion")
    font = QApplication.font()
    font.setFamilies([font.family(), "Noto Sans CJK SC" if language == "zh_CN" else SANS, SERIF])
    QApplication.setFont(font)
    QApplication.setWindowIcon(emblem())


def faded(colour: QColor, alpha: int) -> QColor:
    return QColor(colour.red(), colour.green(), colour.blue(), alpha)


def emblem(side: int = 128) -> QPixmap:
    """The program's icon."""
    _load_fonts()
    (picture := QPixmap(side, side)).fill(Qt.GlobalColor.transparent)
    (font := QFont(SERIF)).setPixelSize(92)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setWindow(0, 0, 128, 128)
        painter.setBrush(BACKDROP)
        painter.drawRoundedRect(4, 4, 120, 120, 20, 20)
        painter.setFont(font)
        painter.setPen("white")
        painter.drawText(0, -5, 128, 128, Qt.AlignmentFlag.AlignCenter, "拓")
    return picture


@cache
def _load_fonts() -> None:
    for path in bundled_font_paths():
        QFontDatabase.addApplicationFont(str(path))
