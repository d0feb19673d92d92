"""Pictures of one place side by side, under one zoom."""

from typing import NamedTuple, override

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from taben.app.gui.canvas.gestures import Pan
from taben.app.gui.canvas.view import View
from taben.app.gui.theme import ACCENT, BACKDROP
from taben.app.gui.widgets import plain_tip, rect
from taben.app.workbench.wording import tr
from taben.engine.imaging.geometry import Box

GAP, NARROWEST, BLINK = 6, 150, 450
"""Pixels, pixels, and milliseconds."""


class Exhibit(NamedTuple):
    number: int | None
    """The candidate's. None for the original."""
    label: str
    remark: str = ""
    colour: QColor | None = None


class Gallery(QWidget):
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.exhibits: list[Exhibit] = []
        self.images: dict[int | None, QImage] = {}
        self.view, self.chosen, self.blinked = View(Box(0, 0, 1, 1)), 0, False
        self._gesture: tuple[Pan, QPointF] | None = None
        self._blinking = QTimer(self, interval=BLINK)
        self._blinking.timeout.connect(self._blink)
        self.setAccessibleName(tr("Candidates"))

    def hang(self, exhibits: list[Exhibit], chosen: int) -> None:
        if (exhibits, chosen) != (self.exhibits, self.chosen):
            self.exhibits, self.chosen = exhibits, chosen
            self._arrange()

    def look_at(self, region: Box) -> None:
        self.view, self.images = View(region.within(region)), {}
        self._arrange()

    def set_blinking(self, blinking: bool) -> None:
        self.blinked = False
        if blinking:
            self._blinking.start()
        else:
            self._blinking.stop()

    def cell(self, place: int) -> QRectF:
        """The picture's, above its two lines of label."""
        height = max(self.height() - 2 * self.fontMetrics().height() - 2 * GAP, 20)
        width = max(min(height, 400), NARROWEST)
        return QRectF(GAP + place * (width + GAP), GAP, width, height)

    def _arrange(self) -> None:
        self.setMinimumWidth(round(self.cell(len(self.exhibits)).left()))
        self.view.resize(QSizeF(self.cell(0).size()))
        self.update()

    def _blink(self) -> None:
        self.blinked = not self.blinked
        self.update()

    def _place_at(self, point: QPointF) -> int | None:
        place = int((point.x() - GAP / 2) // (self.cell(0).width() + GAP))
        return place if 0 <= place < len(self.exhibits) else None

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        if (place := self._place_at(event.position())) is None or not event.angleDelta().y():
            event.ignore()
            return
        self.view.zoom_by(1.0015 ** event.angleDelta().y(), event.position() - self.cell(place).topLeft())
        self.update()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (place := self._place_at(event.position())) is not None:
            corner = self.cell(place).topLeft()
            self._gesture = Pan(self.view, event.position() - corner, lambda _: self.picked.emit(place)), corner

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._gesture:
            self._gesture[0].move(event.position() - self._gesture[1], 1)
            self.update()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            gesture[0].finish()

    @override
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (place := self._place_at(QPointF(event.pos()))) is not None:
            QToolTip.showText(event.globalPos(), plain_tip("\n".join(filter(None, self.exhibits[place][1:3]))), self)
            return True
        return super().event(event)

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        metrics, palette = self.fontMetrics(), self.palette()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if not self.exhibits:
                painter.setPen(palette.placeholderText().color())
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter, tr("Select a character to see its candidates.")
                )
            for place, exhibit in enumerate(self.exhibits):
                painter.fillRect(cell := self.cell(place), BACKDROP)
                if (image := self.images.get(None if self.blinked else exhibit.number)) is not None:
                    painter.setClipRect(cell)
                    painter.drawImage(
                        self.view.to_screen.mapRect(rect(self.view.bounds)).translated(cell.topLeft()), image
                    )
                    painter.setClipping(False)
                if place == self.chosen:
                    painter.setPen(QPen(ACCENT, 3, j=Qt.PenJoinStyle.MiterJoin))
                    painter.drawRect(cell)
                inks = palette.text().color(), exhibit.colour or palette.placeholderText().color()
                for line, (text, ink) in enumerate(zip(exhibit[1:3], inks, strict=True)):
                    painter.setPen(ink)
                    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, round(cell.width()))
                    painter.drawText(
                        cell.bottomLeft() + QPointF(1, 4 + line * metrics.height() + metrics.ascent()), shown
                    )
