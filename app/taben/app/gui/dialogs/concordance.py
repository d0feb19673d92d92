"""The concordance (字形表): a stone's sound characters, found by character, by component or by a painted shape."""

from functools import partial
from typing import override

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from taben.app.gui.dialogs.evidence import EvidenceDialog, fitted, untinted
from taben.app.gui.editing import Editing
from taben.app.gui.widgets import column, glyph_font, holding, legible, plain_label, plain_tip, row
from taben.app.workbench import collecting
from taben.app.workbench.collecting import Found, Search
from taben.app.workbench.transcribing import readings_of
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Mask
from taben.engine.text.ids import UNREAD

PICTURE, PAD, NIB = 84, 200, 13
PAUSE, AT_ONCE = 200, 40
"""Milliseconds after the search last changed; pictures that are listed between frames."""


class Concordance(EvidenceDialog):
    def __init__(self, parent: QWidget, editing: Editing) -> None:
        super().__init__(parent, tr("Concordance"), editing)
        self.found: list[Found] = []
        self._search: Search | None = None
        self.character, self.component, self.pad = QLineEdit(), QLineEdit(), Pad()
        self.everywhere, self.list = QCheckBox(tr("All the project's rubbings")), QListWidget()
        self.list.setViewMode(QListWidget.ViewMode.IconMode)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.list.setIconSize(QSize(PICTURE, PICTURE))
        self.list.setGridSize(QSize(PICTURE + 16, PICTURE + 16 + self.fontMetrics().lineSpacing()))
        self.list.setAccessibleName(tr("Concordance"))
        self.use = self._button(tr("Use as the guide"), self._use)
        self.use.setToolTip(tr("Restore the selected character after this one."))
        self.release = self._button(tr("Let Taben choose"), self._release)
        self.plate = self._button(tr("Export a plate…"), self._print)
        parts: list[QWidget] = []
        for name, field in ((tr("Character"), self.character), (tr("Component"), self.component)):
            field.setFont(glyph_font(22))
            field.setAccessibleName(name)
            parts += [plain_label(name), field]
        parts += [plain_label(tr("Or paint its shape")), self.pad, self._button(tr("Wipe the shape"), self.pad.wipe)]
        (side := holding(column(*parts, self.everywhere, None))).setFixedWidth(PAD)
        (below := row(self.status, self.release, self.use, self.plate, self.buttons)).setStretch(0, 1)
        self.setLayout(column(row(side, self.list), below, margin=12))
        self.resize(980, 620)

        self.timer, self._filling = QTimer(self, singleShot=True, interval=PAUSE), QTimer(self)
        self.timer.timeout.connect(self._look_up)
        self._filling.timeout.connect(self._fill)
        for changed in (
            self.character.textChanged,
            self.component.textChanged,
            self.pad.changed,
            self.everywhere.toggled,
        ):
            changed.connect(lambda: self.timer.start())
        self.component.textEdited.connect(self._leave_character)
        self.pad.changed.connect(self._leave_character)
        self.list.itemSelectionChanged.connect(self._mirror)
        self.list.itemActivated.connect(self.use.click)
        sheet, key = self._session.sheet, editing.focus.key
        self.character.setText((sheet and key is not None and sheet.state.characters[key].taken_for()) or "")
        self.character.selectAll()
        self._look_up()

    @property
    def busy(self) -> bool:
        return self.timer.isActive() or self._filling.isActive() or self.lane.busy

    def _leave_character(self) -> None:
        """The one that was put there for the user would narrow a search of another kind to nothing."""
        if not self.character.isModified():
            self.character.clear()

    def _look_up(self) -> None:
        self.timer.stop()
        self.lane.drop()
        self._list(([], 0))
        now = self._session.now
        try:
            readings, components = readings_of(self.character.text()), readings_of(self.component.text())
        except TabenError as error:
            self.status.setText(str(error))
            return
        if now.project:
            rubbings = now.rubbings if self.everywhere.isChecked() else now.kin
            self._search = Search(now.project.path, rubbings, readings, components, self.pad.shape)
            self.status.setText(tr("Searching…"))
            self.lane.run(partial(self._session.librarian.call, collecting.find, self._search), self._arrive)

    def _arrive(self, found: tuple[list[Found], int]) -> None:
        """If the stone lacks the character that was put there for the user, all that it has are shown."""
        if not found[1] and self.character.text() and not self.character.isModified():
            self.character.clear()
        else:
            self._list(found)

    def _list(self, found: tuple[list[Found], int]) -> None:
        self.list.clear()
        self.found, count = found
        self._filling.start()
        told = tr("Found: {count}. ＊ marks a reading that you have not confirmed.", count=count)
        if count > len(self.found):
            told = tr("The first {shown} of {count}. A plate has them all.", shown=len(self.found), count=count)
        self.status.setText(told if count else tr("No sound character matches. A page must be read or boxed first."))
        self._mirror()

    def _fill(self) -> None:
        for _, one in self.found[self.list.count() :][:AT_ONCE]:
            name = legible(one.reading or UNREAD) + "＊" * bool(one.reading and not one.confirmed)
            picture = untinted(fitted(one.picture, PICTURE, self.devicePixelRatioF()))
            item = QListWidgetItem(picture, f"{name} {one.line}.{one.place}", self.list)
            item.setToolTip(plain_tip(f"{name}\n{one.rubbing} {one.line}.{one.place}"))
        if self.list.count() == len(self.found):
            self._filling.stop()

    @override
    def _mirror(self) -> None:
        sheet, key = self._session.sheet, self._editing.focus.key
        guiding = key is not None and self._session.writable
        self.use.setEnabled(guiding and bool(self.list.selectedItems()))
        self.release.setVisible(bool(guiding and sheet and key is not None and sheet.state.exemplar(key)))
        self.plate.setEnabled(bool(self.found))

    def _use(self) -> None:
        rubbing, one = self.found[self.list.row(self.list.selectedItems()[0])]
        self.accept()
        self._editing.choose_exemplar({"id": rubbing, "rubbing": one.rubbing, "box": list(one.box)}, one.reading)

    def _release(self) -> None:
        self.accept()
        self._editing.choose_exemplar(None)

    def _print(self) -> None:
        if (sheet := self._session.sheet) and (search := self._search):
            name = sheet.rubbing.stone or sheet.rubbing.name
            caption = "" if self.everywhere.isChecked() else name
            call = self._session.librarian.call
            self._export(f"{name}-字形表", lambda path: call(collecting.print_plate, search, path, caption))


class Pad(QWidget):
    """For painting one sign."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._image, self._last = QImage(PAD, PAD, QImage.Format.Format_Grayscale8), QPointF()
        self._image.fill(0)
        self.setFixedSize(PAD, PAD)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setAccessibleName(tr("Or paint its shape"))

    @property
    def shape(self) -> Mask | None:
        strokes = np.frombuffer(self._image.constBits(), np.uint8).reshape(PAD, -1)[:, :PAD] > 127
        return strokes[Box.around(strokes).slices] if strokes.any() else None

    def wipe(self) -> None:
        self._image.fill(0)
        self.update()
        self.changed.emit()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = event.position() + QPointF(0.1, 0)
        self.mouseMoveEvent(event)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        with QPainter(self._image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(Qt.GlobalColor.white, NIB, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(self._last, event.position())
        self._last = event.position()
        self.update()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.changed.emit()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)
