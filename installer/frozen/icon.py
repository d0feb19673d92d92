"""The window's emblem as a file."""

from pathlib import Path

from PIL import ImageQt
from PySide6.QtGui import QGuiApplication

from taben.app.gui.theme import emblem

SIDE = 512


def write_icon(path: Path) -> Path:
    """Its suffix gives the format."""
    _application = QGuiApplication.instance() or QGuiApplication(["Taben", "-platform", "offscreen"])
    ImageQt.fromqpixmap(emblem(SIDE)).save(path)
    return path
