"""Make the manual's pictures from the sample, on Linux: python -m docs.pictures"""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from benchmarks.driver import Driver, homes
from taben import resources
from taben.app.gui.dialogs.collation import Collation, Mode
from taben.app.gui.dialogs.rivals import Rivals
from taben.app.gui.preferences import Preferences
from taben.engine.restoring.values import Settings
from taben.projects.plates.restored import restored

HERE = Path(__file__).parent
KNOWN_TEXT = "天地玄黃，宇宙洪荒。日月盈昃，辰宿列張。寒來暑往，秋收冬藏。"
DISPUTED, RIVALS = 12, "辰 長 展"


def opened(language: str, theme: str) -> Driver:
    preferences = Preferences()
    preferences.language, preferences.theme = language, theme
    return Driver(Settings(), (1400, 860))


def shoot(driver: Driver, name: str) -> None:
    driver.window.grab()  # Tiles and thumbnails are asked for when they are first painted.
    driver.settle().window.message.say("")
    driver.window.grab().save(str(HERE / f"{name}.jpg"), quality=85)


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
    driver.drag(driver.sheet.proposals[4].subject_box.centre)
    driver.press("Ctrl+R", "K")
    window.tabs.setCurrentWidget(window.record)
    driver.focus.choose(driver.sheet.proposals[4])
    shoot(driver, "candidates")
    window.close()


def evidence() -> None:
    """The older rubbing is the sample as it was restored, a fifth larger."""
    driver = opened("en", "dark")
    window, older = driver.window, Path(os.environ["XDG_DOCUMENTS_DIR"], "older.png")
    window.files.open_sample()
    driver.settle().press("Ctrl+G")
    driver.click(window.review.accept_all)
    whole = Image.fromarray(restored(driver.sheet.scan, [*driver.sheet.patches.values()]).pixels)
    ImageOps.scale(whole, 1.2).save(older)
    driver.press("Ctrl+Z")
    driver.drag(driver.sheet.box(DISPUTED).centre)
    driver.press("Ctrl+K")
    [rivals] = window.findChildren(Rivals)
    rivals.readings.setText(RIVALS)
    driver.click(rivals.weigh)
    rivals.grab().save(str(HERE / "rivals.jpg"), quality=85)
    rivals.reject()

    window.files.add([older], stay=True)
    driver.settle().window.commands.collate.trigger()
    [collation] = window.findChildren(Collation)
    driver.click(collation.collate)
    collation.mode.setCurrentIndex(Mode.OVERLAY)
    collation.grab().save(str(HERE / "collation.jpg"), quality=80)
    window.close()


if __name__ == "__main__":
    for picture in (review, evidence, comparison):  # Qt's own words stay in Chinese once they are.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            os.environ |= homes(home) | {"QT_QPA_PLATFORM": "offscreen", "LOGNAME": "editor"}
            picture()
