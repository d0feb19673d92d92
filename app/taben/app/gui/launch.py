"""Start the window, or say what this computer lacks for it."""

import gc
import os
import sys
from types import TracebackType

lazy import cv2
lazy from PySide6.QtCore import QLibraryInfo, QTranslator
lazy from PySide6.QtWidgets import QApplication

from taben.app.gui.system import missing_libraries_message
from taben.app.workbench.wording import speak, tr
from taben.engine.errors import TabenError
from taben.engine.restoring.values import Settings
lazy from taben.app.gui import theme
lazy from taben.app.gui.preferences import Preferences
lazy from taben.app.gui.rehearsal import rehearse
lazy from taben.app.gui.window import Window

SWITCHING = 0.0002
"""Seconds that another thread may keep the window's waiting, each time that it needs the interpreter."""
FEW_CORES = 4


def launch(path: str | None, settings: Settings, *, sample: bool) -> int:
    if sys.platform == "linux":
        if not any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
            raise TabenError("there is no display for the window; `taben restore` works without one")
        if message := missing_libraries_message():
            raise TabenError(message)
    window = start(settings)

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        sys.__excepthook__(kind, error, trace)
        window.message.warn(
            tr("Taben met a fault of its own ({cause}). Your steps so far are kept.", cause=repr(error))
        )

    sys.excepthook = report
    if path:
        window.files.open([path])
    elif sample:
        window.files.open_sample()
    return QApplication.exec()


def start(settings: Settings) -> Window:
    """The window, on show, in the user's language and theme."""
    _spare_a_core()
    application, preferences = QApplication.instance() or QApplication(["Taben"]), Preferences()
    speak(language := preferences.language)
    own_words = QTranslator(application)
    if own_words.load(f"qtbase_{language}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(own_words)
    theme.dress(language)
    theme.wear(preferences.theme)
    sys.setswitchinterval(SWITCHING)
    (window := Window(settings)).show()
    gc.freeze()  # A full collection would otherwise go through every module, in the middle of a frame.
    rehearse(window)
    return window


def _spare_a_core() -> None:
    """Qt shares out each picture among threads, and a frame then waits for whichever of them gets no core."""
    cv2.setNumThreads(max(1, (cores := os.process_cpu_count() or 1) - 2))
    if cores <= FEW_CORES:
        os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
