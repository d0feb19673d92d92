"""What lies over the rubbing: boxes, the scale bar, the overview map, the wipe's handle and captions."""

from math import floor, log10

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF, QTransform

from taben.app.gui.canvas.gestures import hairline
from taben.app.gui.canvas.tiles import Tiles
from taben.app.gui.canvas.view import View
from taben.app.gui.focus import Focus
from taben.app.gui.theme import ACCENT, BACKDROP, DOUBTFUL, RESTORED, faded
from taben.app.gui.widgets import rect
from taben.app.workbench.sheet import Sheet
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.scan import MM_PER_INCH

MARGIN, MAP, LONGEST_BAR = 12, 130, 140
"""Screen pixels."""
WHITE, PLAIN, SHADE = QColor("white"), QColor(150, 180, 215, 130), QColor(0, 0, 0, 170)


class Boxes:
    """Sorted by colour once for each sheet, so that a frame draws thousands in three calls."""

    def __init__(self, sheet: Sheet, before: Boxes | None) -> None:
        known, boxes = before._rects if before else {}, map(sheet.box, sheet.subjects)
        self._rects: dict[Box, QRectF] = {box: known[box] if box in known else rect(box) for box in boxes}
        groups = tuple[list[QRectF], ...](([], [], []))
        kinds = dict.fromkeys(sheet.subjects, 0) | dict.fromkeys(sheet.restored, 1) | dict.fromkeys(sheet.doubtful, 2)
        for subject, kind in kinds.items():
            groups[kind].append(self._rects[sheet.box(subject)])
        self.sheet, self._groups = sheet, groups

    def paint(self, painter: QPainter) -> None:
        for colour, group in zip((PLAIN, RESTORED, DOUBTFUL), self._groups, strict=True):
            painter.setPen(hairline(colour))
            painter.drawRects(group)


def paint_selection(painter: QPainter, view: View, sheet: Sheet, focus: Focus, *, grips: bool) -> None:
    if focus.region:
        painter.setPen(hairline(WHITE, 1, Qt.PenStyle.DashLine))
        painter.drawRect(rect(focus.region))
    painter.setPen(hairline(ACCENT, 2 if len(focus.subjects) < 30 else 1))
    painter.drawRects([rect(sheet.box(subject)) for subject in focus.subjects])
    if grips and focus.key is not None:
        box, half = rect(sheet.box(focus.key)), 3.5 / view.zoom
        for corner in (box.topLeft(), box.topRight(), box.bottomLeft(), box.bottomRight()):
            painter.fillRect(QRectF(corner, corner).adjusted(-half, -half, half, half), WHITE)


def paint_caption(painter: QPainter, text: str, at: QPointF, colour: QColor = SHADE) -> None:
    """Centred on `at`."""
    metrics = painter.fontMetrics()
    place = QRectF(0, 0, metrics.horizontalAdvance(text) + 16, metrics.height() + 6)
    place.moveCenter(at)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawRoundedRect(place, 4, 4)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.setPen(WHITE)
    painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)


def scale_bar(zoom: float, dpi: float | None) -> tuple[float, str]:
    """A round length: its pixels on screen, and its label. In the scan's pixels, where its resolution is unknown."""
    unit = zoom * (dpi / MM_PER_INCH if dpi else 1)
    power = 10 ** floor(log10(LONGEST_BAR / unit))
    length = max(step * power for step in (1, 2, 5) if step == 1 or step * power * unit <= LONGEST_BAR)
    return length * unit, f"{length:g} {'mm' if dpi else 'px'}"


def paint_scale(painter: QPainter, view: View, dpi: float | None) -> None:
    length, text = scale_bar(view.zoom, dpi)
    place = QRectF(MARGIN, view.size.height() - MARGIN - 30, length + 16, 30)
    painter.fillRect(place, SHADE)
    painter.fillRect(QRectF(place.left() + 8, place.bottom() - 8, length, 3), WHITE)
    painter.setPen(WHITE)
    painter.drawText(place.adjusted(0, 0, 0, -8), Qt.AlignmentFlag.AlignCenter, text)


def map_of(view: View) -> QTransform | None:
    """From the scan to its overview map, which shows only while part of the scan is off screen."""
    if view.screen.adjusted(-2, -2, 2, 2).contains(view.to_screen.mapRect(rect(view.bounds))):
        return None
    turned = QTransform().rotate(view.angle)
    size: QSizeF = turned.mapRect(rect(view.bounds)).size()
    small = turned * QTransform.fromScale(*2 * [MAP / max(size.width(), size.height())])
    corner = view.screen.bottomRight() - QPointF(MARGIN, MARGIN) - small.mapRect(rect(view.bounds)).bottomRight()
    return small * QTransform.fromTranslate(corner.x(), corner.y())


class Map:
    """Its picture is reduced once, and not for each frame."""

    def __init__(self) -> None:
        self._picture, self._shows = QImage(), tuple[object, ...]()

    def paint(self, painter: QPainter, view: View, tiles: Tiles) -> None:
        if not (small := map_of(view)):
            return
        place, overview = small.mapRect(rect(view.bounds)).toAlignedRect(), tiles.overview()
        sharpness = painter.device().devicePixelRatioF()
        if (shows := (small, sharpness, *(tile.layered.cacheKey() for _, tile in overview))) != self._shows:
            self._picture, self._shows = QImage(place.size() * sharpness, QImage.Format.Format_RGB32), shows
            self._picture.setDevicePixelRatio(sharpness)
            self._picture.fill(BACKDROP)
            with QPainter(self._picture) as reducing:
                reducing.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                reducing.setTransform(small * QTransform.fromTranslate(-place.x(), -place.y()))
                for box, tile in overview:
                    reducing.drawImage(rect(box), tile.layered)
        painter.save()
        painter.fillRect(place.adjusted(-3, -3, 3, 3), BACKDROP)
        painter.drawImage(place.topLeft(), self._picture)
        painter.setClipRect(place)
        painter.setTransform(small)
        painter.setPen(hairline(ACCENT, 2))
        painter.setBrush(faded(ACCENT, 50))
        painter.drawPolygon(view.to_scan.map(QPolygonF(view.screen)))
        painter.restore()


def paint_wipe(painter: QPainter, view: View, x: float) -> None:
    painter.setPen(hairline(WHITE, 2))
    painter.drawLine(QPointF(x, 0), QPointF(x, view.size.height()))
    paint_caption(painter, "◂ ▸", QPointF(x, view.size.height() / 2), ACCENT)
