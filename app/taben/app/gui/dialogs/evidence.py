"""What the dialogs of evidence share: they mirror the sheet, follow a job in the queue, and export a plate."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QPushButton, QWidget

from taben.app.gui.dialogs.dialog import Buttons, Dialog
from taben.app.gui.dialogs.files import ask_for_plate
from taben.app.gui.editing import Editing
from taben.app.gui.widgets import shown_image, shown_rgb
from taben.app.workbench.queue import Job, Status
from taben.app.workbench.wording import tr
from taben.engine.imaging.geometry import Pixels


class EvidenceDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, editing: Editing) -> None:
        super().__init__(parent, title, Buttons.Close)
        self._editing, self._session = editing, editing.session
        self.job: Job | None = None
        self.buttons.button(Buttons.Close).setAutoDefault(False)
        self.status.setMinimumWidth(1)
        self._session.queued.connect(self._follow)
        self._session.opened.connect(self.reject)

    @property
    def working(self) -> bool:
        return bool(self.job and not self.job.ended)

    def _button(self, text: str, slot: Callable[[], object]) -> QPushButton:
        """Enter in a field does not press it."""
        made = QPushButton(text, autoDefault=False)
        made.clicked.connect(lambda: slot())
        return made

    def _follow(self) -> None:
        if job := self.job:
            ended = tr("Cancelled") if job.status is Status.CANCELLED else job.outcome
            self.status.setText(ended if job.ended else tr("Working…"))
            self.job = None if job.ended else job
            self._mirror()

    def _mirror(self) -> None:
        """Also when its job begins or ends."""

    def _export(self, name: str, write: Callable[[Path], object]) -> None:
        def work(path: Path) -> Path:
            if project := self._session.now.project:
                project.spare(path)
            write(path)
            return path

        if path := ask_for_plate(self, name):
            self.status.setText(tr("Working…"))
            self.lane.run(lambda: work(path), lambda path: self.status.setText(tr("Wrote {paths}.", paths=path)))


def fitted(pixels: Pixels, side: int, ratio: float) -> QPixmap:
    """`ratio` is the screen's."""
    smoothly = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
    picture = QPixmap.fromImage(shown_image(shown_rgb(pixels))).scaled(QSize(side, side) * ratio, *smoothly)
    picture.setDevicePixelRatio(ratio)
    return picture


def untinted(picture: QPixmap) -> QIcon:
    """Selecting it does not change its tones."""
    (icon := QIcon(picture)).addPixmap(picture, QIcon.Mode.Selected)
    return icon
