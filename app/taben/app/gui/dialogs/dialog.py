"""What the dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from taben.app.gui.threads import Lane
from taben.app.gui.widgets import plain_label

Buttons = QDialogButtonBox.StandardButton


class Dialog(QDialog):
    """It goes when it is closed, and so does its work."""

    def __init__(self, parent: QWidget, title: str, buttons: Buttons) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons, self.status = QDialogButtonBox(buttons), plain_label(quiet=True)
        for button in self.buttons.buttons():
            button.setIcon(QIcon())
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.lane = Lane(self)
        self.lane.failed.connect(self.status.setText)
        self.finished.connect(self.lane.abandon)
