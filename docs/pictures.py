"""Make the manual's pictures from the sample, on Linux: python -m docs.pictures"""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtWidgets import QWidget

from benchmarks.driver import Driver, homes
from taben import resources
from taben.app.gui.dialogs.export import ExportDialog
from taben.app.gui.preferences import Preferences
from taben.engine.restoring.values import Settings
from taben.projects.plates.restored import restored

HERE = Path(__file__).parent
KNOWN_TEXT = "天地玄黃，宇宙洪荒。日月盈昃，辰宿列張。寒來暑往，秋收冬藏。"


def opened(language: str, theme: str) -> Driver:
    preferences = Preferences()
    preferences.language, preferences.theme = language, theme
    return Driver(Settings(), (1280, 800))


def keep(widget: QWidget, name: str) -> None:
    widget.grab().save(str(HERE / f"{name}.jpg"), quality=85)


def shoot(driver: Driver, name: str) -> None:
    driver.window.grab()  # Tiles and thumbnails are asked for when they are first painted.
    driver.settle().window.message.say("")
    keep(driver.window, name)


def review() -> None:
    """The scan alone, as a user's own would come."""
    driver = opened("en", "dark")
    driver.window.files.open([resources.SAMPLE.copy(Path(os.environ["XDG_DOCUMENTS_DIR"], "千字文.png"))])
    driver.settle().window.editing.give_text(KNOWN_TEXT)
    driver.settle().press("Ctrl+G", "Return", "Return", "A")
    shoot(driver, "window")
    driver.window.close()


def comparison() -> None:
    driver = opened("zh_TW", "light")
    window = driver.window
    window.files.open_sample()
    driver.settle().press("Ctrl+G")
    driver.click(window.review.accept_all)
    scan, patches = driver.sheet.scan, [*driver.sheet.patches.values()]
    gap = np.full((len(scan.pixels), 16, 3), 255, np.uint8)
    both = np.hstack([scan.pixels, gap, restored(scan, patches).pixels])
    Image.fromarray(both).save(HERE / "before-and-after.jpg", quality=80)

    for model in ("ciri", "orpaint"):
        window.candidates.models[model].click()
    driver.drag(driver.sheet.proposals[2].subject_box.centre)
    driver.press("Ctrl+R", "K")
    window.tabs.setCurrentWidget(window.record)
    driver.focus.choose(driver.sheet.proposals[2])
    shoot(driver, "candidates")
    window.close()


def export() -> None:
    driver = opened("en", "dark")
    driver.window.files.open_sample()
    driver.settle().press("Ctrl+E")
    dialog = driver.window.findChildren(ExportDialog)[-1]
    dialog.printed.setValue(120)
    driver.until(lambda: not dialog.picture.pixmap().isNull())
    keep(dialog, "export")
    driver.window.close()


if __name__ == "__main__":
    for pictures in ((review,), (comparison, export)):
        with tempfile.TemporaryDirectory() as home:
            os.environ |= homes(home) | {"QT_QPA_PLATFORM": "offscreen", "LOGNAME": "editor"}
            for picture in pictures:
                picture()
