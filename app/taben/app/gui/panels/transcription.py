"""The transcription beside the image, in columns, with each character's state."""

from typing import NamedTuple, override

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from taben.app.gui.focus import Focus
from taben.app.gui.theme import ACCENT, DAMAGE, DOUBTFUL, RESTORED, faded
from taben.app.gui.widgets import draw_reading, plain_tip
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.wording import tr
from taben.engine.restoring.values import State
from taben.projects.editions.record import Entry

CELL, PITCH, MARGIN, HEAD = 30, 36, 8, 24
MANY = 80
SELECTED, WAITING = faded(ACCENT, 130), faded(DOUBTFUL, 70)


class Face(NamedTuple):
    reading: str | None
    state: State
    restored: bool
    note: bool
    tint: QColor | None

    @classmethod
    def of(cls, entry: Entry, tint: QColor | None) -> Face:
        return cls(entry.reading, entry.state, bool(entry.restored), bool(entry.note), tint)


def state_names() -> dict[State, str]:
    return {
        State.CLEAR: tr("clear"),
        State.DAMAGED: tr("damaged"),
        State.UNCLEAR: tr("unclear"),
        State.SUPPLIED: tr("supplied"),
        State.ILLEGIBLE: tr("illegible"),
        State.LOST: tr("lost"),
    }


class Transcription(QScrollArea):
    def __init__(self, focus: Focus) -> None:
        super().__init__(widgetResizable=True)
        self._focus, self.columns = focus, Columns(focus)
        self._shown: tuple[object, ...] = ()
        self.setWidget(self.columns)
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setMinimumWidth(3 * PITCH)
        self.setAccessibleName(tr("Transcription"))
        self.horizontalScrollBar().rangeChanged.connect(self._reveal)
        focus.changed.connect(self._mirror)

    def _mirror(self) -> None:
        self.columns.lay_out(self._focus.session.sheet)
        if self._shown != (shown := (self._focus.session.now.desk, self._focus.key)):
            self._shown = shown
            self._reveal()

    def _reveal(self) -> None:
        if (key := next(iter(self._focus.keys or self.columns.places), None)) in self.columns.places:
            self.ensureVisible(*self.columns.cell(key).center().toPoint().toTuple(), PITCH, 2 * CELL)


class Columns(QWidget):
    def __init__(self, focus: Focus) -> None:
        super().__init__()
        self._focus, self._from_left = focus, False
        self._sheet: Sheet | None = None
        self.places: dict[int, tuple[int, int]] = {}
        self._faces: dict[int, Face] = {}

    def lay_out(self, sheet: Sheet | None) -> None:
        """Unless there are many, only the cells that look different are painted again."""
        before, places, from_left = self._faces, self.places, self._from_left
        if sheet is not self._sheet:
            self._sheet, lines = sheet, sheet.lines if sheet else []
            self.places = {key: (number, at) for number, line in enumerate(lines) for at, key in enumerate(line)}
            if sheet and lines:
                first, last = sheet.box(lines[0][0]), sheet.box(lines[-1][0])
                self._from_left = last.x0 > first.x1
            longest = max(map(len, lines), default=0)
            self.setMinimumSize(QSize(2 * MARGIN + PITCH * len(lines), HEAD + MARGIN + CELL * longest))
        tints = dict.fromkeys(sheet.doubtful if sheet else (), WAITING) | dict.fromkeys(self._focus.subjects, SELECTED)
        self._faces = {key: Face.of(sheet.entries[key], tints.get(key)) for key in self.places} if sheet else {}
        changed = [key for key, face in self._faces.items() if face != before.get(key)]
        if len(changed) > MANY or (places, from_left) != (self.places, self._from_left):
            self.update()
        else:
            for key in changed:
                self.update(self._reach(key))

    def cell(self, key: int) -> QRectF:
        number, at = self.places[key]
        return QRectF(self._left_of(number), HEAD + at * CELL, CELL, CELL)

    def _reach(self, key: int) -> QRect:
        """The cell with the marks beside it."""
        number, at = self.places[key]
        return QRect(self._left_of(number) - 3, HEAD + at * CELL, PITCH, CELL)

    def _left_of(self, number: int) -> int:
        return MARGIN + number * PITCH if self._from_left else self.width() - MARGIN - number * PITCH - CELL

    def _key_at(self, point: QPointF) -> int | None:
        return next((key for key in self.places if self._reach(key).contains(point.toPoint())), None)

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (key := self._key_at(event.position())) is None or not self._sheet:
            return
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier and self._focus.keys:
            first, last = sorted(map(self._sheet.order.index, (self._focus.keys[0], key)))
            self._focus.select(*self._sheet.order[first : last + 1])
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._focus.toggle(key)
        else:
            self._focus.select(key, seek=True)

    @override
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and self._sheet and (key := self._key_at(QPointF(event.pos()))) is not None:
            entry = self._sheet.entries[key]
            told = " ".join(filter(None, (entry.reading, state_names()[entry.state], entry.note)))
            QToolTip.showText(event.globalPos(), plain_tip(told), self)
            return True
        return super().event(event)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), self.palette().base())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self.palette().placeholderText().color())
            if not (sheet := self._sheet) or not sheet.lines:
                flags = Qt.AlignmentFlag.AlignCenter.value | Qt.TextFlag.TextWordWrap.value
                painter.drawText(self.rect().adjusted(12, 0, -12, 0), flags, tr("Press Ctrl+D to read the page."))
                return
            seen, keys = event.region(), list[int]()
            for number, line in enumerate(sheet.lines):
                if seen.intersects(QRect((left := self._left_of(number)) - 3, 0, PITCH, self.height())):
                    painter.drawText(QRect(left, 0, CELL, HEAD), Qt.AlignmentFlag.AlignCenter, str(number + 1))
                    keys += line
            for key in (key for key in keys if seen.intersects(self._reach(key))):
                self._paint_entry(painter, self.cell(key), self._faces[key])

    def _paint_entry(self, painter: QPainter, cell: QRectF, entry: Face) -> None:
        """Shapes tell the states apart, as on a printed page. Colour only adds to them."""
        if entry.tint:
            painter.fillRect(cell, entry.tint)
        ink, inner = self.palette().text().color(), cell.adjusted(1.5, 1.5, -1.5, -1.5)
        painter.setPen(QPen(ink, 1, Qt.PenStyle.DotLine if entry.state is State.LOST else Qt.PenStyle.SolidLine))
        if entry.reading:
            draw_reading(painter, cell, entry.reading)
        else:
            painter.drawRect(inner.adjusted(4, 4, -4, -4))
        if entry.state is State.UNCLEAR:
            painter.drawRect(inner)
        elif entry.state is State.SUPPLIED:
            for y, hook in ((inner.top(), 5), (inner.bottom(), -5)):
                ends = QPointF(inner.left(), y), QPointF(inner.right(), y)
                painter.drawPolyline(QPolygonF([ends[0] + QPointF(0, hook), *ends, ends[1] + QPointF(0, hook)]))
        elif entry.state is State.DAMAGED:
            painter.fillRect(QRectF(cell.left() - 2, cell.center().y() - 2, 4, 4), DAMAGE)
        if entry.restored:
            painter.fillRect(QRectF(cell.right(), cell.top() + 3, 2.5, CELL - 6), RESTORED)
        if entry.note:
            painter.fillRect(QRectF(cell.right() - 5, cell.top(), 5, 5), ACCENT)
