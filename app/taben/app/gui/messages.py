"""What the window says: the empty window's welcome, and the line at the bottom."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import QLabel, QListWidget, QProgressBar, QPushButton, QSizePolicy, QWidget

from taben.app.gui.threads import Lane
from taben.app.gui.widgets import button, column, glyph_font, holding, plain_label, plain_tip, row
from taben.app.workbench.wording import tr

WIDTH, SHOWN = 480, 5


class Welcome(QWidget):
    def __init__(self, actions: Sequence[QAction], recent: Sequence[Path], open_path: Callable[[Path], object]) -> None:
        super().__init__()
        title, self.text = plain_label("拓本 Taben"), plain_label()
        title.setFont(glyph_font(40))
        steps = plain_label(
            tr(
                "Taben reads the page and finds the damage. You review the doubtful characters, "
                "and it draws their lost strokes in the stone's own hand. Your scan is never changed."
            ),
            quiet=True,
        )
        buttons = [button(action) for action in actions]
        for one in buttons:
            one.setMinimumHeight(36)
            one.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.recent = QListWidget()
        self.recent.addItems([path.stem for path in recent[:SHOWN]])
        self.recent.setFixedHeight(self.recent.count() * self.recent.sizeHintForRow(0) + 6 if recent else 0)
        self.recent.clicked.connect(lambda index: open_path(recent[index.row()]))
        (layout := column(None, title, self.text, steps, row(*buttons), self.recent, None)).setSpacing(14)
        (middle := holding(layout)).setFixedWidth(WIDTH)
        self.setLayout(row(None, middle, None))

    def mirror(self, project: Path | None) -> None:
        self.recent.setVisible(not project and bool(self.recent.count()))
        self.text.setText(
            tr("{name} is empty. Drop scans or a folder here to add them.", name=project.name)
            if project
            else tr("Open a scan of a rubbing, or drop files or a folder here.")
        )


class MessageBar(QLabel):
    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True, indent=6)
        self.setFixedHeight(2 * self.fontMetrics().lineSpacing())  # Growing would shift the canvas under the brush.
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setAutoFillBackground(True)

    def say(self, text: str, palette: QPalette | None = None) -> None:
        self.setPalette(palette or QPalette())
        self.setText(text)
        self.setToolTip(plain_tip(text) if text else "")

    def warn(self, text: str) -> None:
        (palette := QPalette()).setColor(QPalette.ColorRole.Window, "#b3261e")
        palette.setColor(QPalette.ColorRole.WindowText, "white")
        self.say(text, palette)


class Activity(QWidget):
    """The progress of slow work on files, with a way to cancel it."""

    def __init__(self, lane: Lane) -> None:
        super().__init__()
        self._doing, self._bar = plain_label(wrap=False), QProgressBar(maximum=1000, textVisible=False)
        self.cancel = QPushButton(tr("Cancel"))
        self._bar.setFixedSize(160, 10)
        self.setLayout(row(self._doing, self._bar, self.cancel))
        self.hide()
        self.cancel.clicked.connect(lane.cancel)
        lane.advanced.connect(self._show)
        lane.idle.connect(self.hide)

    def _show(self, doing: str, share: float) -> None:
        words = {"Opening": tr("Opening"), "Checking": tr("Checking"), "Storing": tr("Storing")}
        self._doing.setText(words.get(doing) or tr("Working…"))
        self._bar.setValue(round(1000 * share))
        self.show()
