"""The rubbing on screen: zoom, pan, boxes and the brush."""

from typing import override

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QPolygonF,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from taben.app.gui.tiles import DAMAGE_COLOUR, Tiles
from taben.app.gui.tools import BRUSH_SIZE, Drag, Tool, rect
from taben.engine.imaging.geometry import Box

GREATEST_ZOOM = 32
CLICK = 5
"""A drag shorter than this many screen pixels is a click."""
BACKDROP, BOXED, RESTORED, SELECTED = (QColor(name) for name in ("#3b3d40", "#5aa9e6", "#4cd08a", "#ffc233"))
CURSORS = {Tool.PAN: Qt.CursorShape.OpenHandCursor}


class Canvas(QWidget):
    clicked = Signal(QPointF)
    dragged = Signal(Drag)
    entered = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tiles: Tiles | None = None
        self.selected: int | None = None
        self.original = False
        self.brush_size = BRUSH_SIZE
        self.zoom, self._origin = 1.0, QPointF()
        self._fitted, self._pressed = True, QPointF()
        self._drag: Drag | None = None
        self._pointer: QPointF | None = None
        self.set_tool(Tool.BOX)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_tiles(self, tiles: Tiles) -> None:
        self.tiles, self.selected, self._drag = tiles, None, None
        self.fit()

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.setCursor(CURSORS.get(tool, Qt.CursorShape.CrossCursor))
        self.update()

    def to_screen(self) -> QTransform:
        return QTransform(self.zoom, 0, 0, self.zoom, self._origin.x(), self._origin.y())

    def fit(self) -> None:
        if self.tiles:
            self.zoom, self._fitted = self._fitting_zoom(), True
            self._origin = QRectF(self.rect()).center() - rect(self.tiles.desk.bounds).center() * self.zoom
            self.update()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = QRectF(self.rect()).center() if about is None else about
        zoom = min(max(self.zoom * factor, self._fitting_zoom() / 4), max(GREATEST_ZOOM, self._fitting_zoom()))
        self._origin = about - (about - self._origin) * (zoom / self.zoom)
        self.zoom, self._fitted = zoom, False
        self.update()

    def reveal(self, box: Box) -> None:
        if not QRectF(self.rect()).contains(self.to_screen().mapRect(rect(box))):
            self._origin = QRectF(self.rect()).center() - rect(box).center() * self.zoom
            self.update()

    def _fitting_zoom(self) -> float:
        bounds = self.tiles.desk.bounds if self.tiles else Box(0, 0, 1, 1)
        return 0.96 * min(max(self.width(), 1) / bounds.width, max(self.height(), 1) / bounds.height)

    def _on_scan(self, point: QPointF) -> QPointF:
        return (point - self._origin) / self.zoom

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._fitted:
            self.fit()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.tiles and not self._drag:
            tool = self.tool if event.button() == Qt.MouseButton.LeftButton else Tool.PAN
            self._drag = Drag(tool, max(1, round(self.brush_size / self.zoom)), [self._on_scan(event.position())])
            self._pressed = self._pointer = event.position()
            self.update()

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag and self._drag.tool is Tool.PAN:
            self._origin, self._fitted = event.position() - self._drag.points[0] * self.zoom, False
        elif self._drag:
            self._drag.points.append(self._on_scan(event.position()))
        self._pointer = event.position()
        self.update()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag, self._drag = self._drag, None
        if not drag:
            return
        drag.points.append(self._on_scan(event.position()))
        if drag.tool in {Tool.PAN, Tool.BOX} and (event.position() - self._pressed).manhattanLength() < CLICK:
            self.clicked.emit(drag.points[0])
        elif drag.tool is not Tool.PAN:
            self.dragged.emit(drag)
        self.update()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in {Qt.Key.Key_Return, Qt.Key.Key_Enter}:
            self.entered.emit()
        else:
            super().keyPressEvent(event)

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            if not self.tiles:
                return
            painter.setTransform(self.to_screen())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.zoom < 8)
            seen = self.to_screen().inverted()[0].mapRect(QRectF(self.rect())).toAlignedRect()
            view = Box(seen.left(), seen.top(), seen.right() + 1, seen.bottom() + 1)
            sharpness = self.zoom * self.devicePixelRatioF()
            for box, image in self.tiles.visible(view, sharpness, original=self.original):
                painter.drawImage(rect(box), image)
            if not self.original:
                self._paint_boxes(painter, self.tiles, view)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_tool(painter)

    def _paint_boxes(self, painter: QPainter, tiles: Tiles, view: Box) -> None:
        restored = tiles.desk.restored
        for key, character in tiles.desk.state.characters.items():
            if not (character.box & view).empty:
                colour = SELECTED if key == self.selected else RESTORED if key in restored else BOXED
                painter.setPen(_hairline(colour, 1 if colour is BOXED else 2))
                painter.drawRect(rect(character.box))

    def _paint_tool(self, painter: QPainter) -> None:
        if self._drag and self._drag.tool is Tool.BOX:
            painter.setPen(_hairline(SELECTED, 2))
            painter.drawRect(rect(self._drag.box))
        elif self._drag and self._drag.tool is not Tool.PAN:
            colour = QColor(*DAMAGE_COLOUR, 128) if self._drag.tool is Tool.BRUSH else QColor(255, 255, 255, 110)
            painter.setPen(QPen(colour, self._drag.width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
            painter.drawPolyline(QPolygonF([self._drag.points[0] + QPointF(0.01, 0), *self._drag.points]))
        if self._pointer is not None and self.tool in {Tool.BRUSH, Tool.ERASER}:
            painter.resetTransform()
            for name, radius in (("black", self.brush_size / 2 + 1), ("white", self.brush_size / 2)):
                painter.setPen(_hairline(QColor(name), 1))
                painter.drawEllipse(self._pointer, radius, radius)


def _hairline(colour: QColor, width: int) -> QPen:
    pen = QPen(colour, width)
    pen.setCosmetic(True)
    return pen
