"""What the window says: the empty window's welcome, and the line at the bottom."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from taben.app.gui.widgets import action_button, plain_label

INTRODUCTION = (
    "Open a scan of a rubbing, or drop one here.\n\n"
    "Drag a box round a damaged character, brush over the damage, and type the character. "
    "Taben draws the lost strokes in the stone's own hand. Your scan is never changed."
)


class Welcome(QWidget):
    def __init__(self, *actions: QAction) -> None:
        super().__init__()
        layout = QVBoxLayout(self)
        layout.addStretch()
        text = plain_label(INTRODUCTION)
        text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        text.setMinimumHeight(text.heightForWidth(400) + 20)
        for widget in (text, *map(action_button, actions)):
            widget.setFixedWidth(400 if widget is text else 200)
            layout.addWidget(widget, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addStretch()


class MessageBar(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, margin=3)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 6)  # Growing would shift the canvas under the brush.
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def say(self, text: str) -> None:
        self.setStyleSheet("")
        self.setText(text)

    def warn(self, text: str) -> None:
        self.setStyleSheet("background: #b3261e; color: white")
        self.setText(text)
