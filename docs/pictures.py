"""Make the manual's pictures from the sample: python docs/pictures.py"""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from taben.app.gui.window import Window
from taben.engine.restoring.values import Settings
from taben.projects.plates.restored import restored

HERE = Path(__file__).parent


def wait_for(condition: Callable[[], object]) -> None:
    while not condition():
        QTest.qWait(50)


def main() -> None:
    window = Window(Settings())
    window.resize(1100, 720)
    window.show()
    window.open_sample()
    wait_for(lambda: window.desk)
    desk = window.desk
    assert desk

    candidates = window.worker.restore([*desk.page().requests(0)]).result()
    after = restored(desk.scan, [candidate.patch for candidate in candidates])
    gap = np.full((desk.bounds.height, 16, 3), 255, np.uint8)
    Image.fromarray(np.hstack([desk.scan.pixels, gap, after.pixels])).save(HERE / "before-and-after.jpg", quality=80)

    window.commands.restore.trigger()
    wait_for(lambda: desk.proposal)
    window.grab().save(str(HERE / "window.jpg"), quality=85)
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as documents:
        os.environ["XDG_DOCUMENTS_DIR"] = documents  # Keeps the user's own work on the sample out of the picture.
        application = QApplication([])
        main()
