"""Start the window, or say what this computer lacks for it."""

import os
import sys

lazy from PySide6.QtWidgets import QApplication

from taben.app.gui.system import missing_libraries_message
from taben.engine.errors import TabenError
from taben.engine.restoring.values import Settings
lazy from taben.app.gui.window import Window


def launch(path: str | None, settings: Settings, *, sample: bool) -> int:
    if sys.platform == "linux":
        if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
            raise TabenError("there is no display for the window; `taben restore` works without one")
        if message := missing_libraries_message():
            raise TabenError(message)
    application = QApplication(["Taben"])
    window = Window(settings)
    window.show()
    if path:
        window.open_path(path)
    elif sample:
        window.open_sample()
    return application.exec()
