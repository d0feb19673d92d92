"""What a drag on the canvas is making, in the scan's coordinates."""

from collections.abc import Callable
from enum import Enum, auto
from mmap import mmap
from typing import override

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from taben.app.gui.canvas.view import View
from taben.app.gui.theme import ACCENT, faded
from taben.app.gui.widgets import rect
from taben.app.workbench.marking import Outline, Stroke
from taben.engine.imaging.geometry import Box

CLICK, GRIP = 5, 7
"""Screen pixels: a shorter drag is a click, and an edge can be taken hold of from this far."""
LIGHTEST = 0.15
"""The share of the brush's width that the lightest touch of a pen gives."""


class Tool(Enum):
    SELECT = auto()
    PAN = auto()
    BOX = auto()
    BRUSH = auto()
    ERASER = auto()
    LASSO = auto()
    RECTANGLE = auto()
    WAND = auto()
    TOUCH_UP = auto()


def hairline(colour: QColor, width: float = 1, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    pen = QPen(colour, width, style, j=Qt.PenJoinStyle.MiterJoin)
    pen.setCosmetic(True)
    return pen


class Gesture:
    """By itself, a click. Points come in the screen's coordinates."""

    def __init__(self, view: View, at: QPointF, click: Callable[[QPointF], object] | None = None) -> None:
        self.view, self.points, self._pressed, self._click = view, [view.to_scan.map(at)], at, click
        self.dragged = False

    def move(self, at: QPointF, pressure: float) -> None:
        self.dragged |= (at - self._pressed).manhattanLength() >= CLICK
        self.points.append(self.view.to_scan.map(at))

    def finish(self) -> None:
        if self._click and not self.dragged:
            self._click(self.points[0])
        else:
            self._done()

    def paint(self, painter: QPainter) -> None:
        """With the painter in the scan's coordinates."""

    def _done(self) -> None:
        pass


class Pan(Gesture):
    @override
    def move(self, at: QPointF, pressure: float) -> None:
        super().move(at, pressure)
        if self.dragged:
            self.view.hold(self.points[0], at)


class Slide(Gesture):
    """Of something that lies over the canvas."""

    def __init__(self, view: View, at: QPointF, follow: Callable[[QPointF], object]) -> None:
        super().__init__(view, at)
        self._follow = follow
        follow(at)

    @override
    def move(self, at: QPointF, pressure: float) -> None:
        self._follow(at)


class Band(Gesture):
    def __init__(
        self, view: View, at: QPointF, colour: QColor, done: Callable[[Box], object], click: Callable[[QPointF], object]
    ) -> None:
        super().__init__(view, at, click)
        self._colour, self._give = colour, done

    @property
    def box(self) -> Box:
        return _box(QRectF(self.points[0], self.points[-1]))

    @override
    def paint(self, painter: QPainter) -> None:
        if self.dragged:
            painter.setPen(hairline(self._colour, 2))
            painter.fillRect(rect(self.box), faded(self._colour, 40))
            painter.drawRect(rect(self.box))

    @override
    def _done(self) -> None:
        self._give(self.box)


class Carry(Gesture):
    """Boxes are moved, or, where only some of the `edges` are held, resized."""

    def __init__(
        self,
        view: View,
        at: QPointF,
        held: tuple[dict[int, Box], tuple[bool, ...]],
        done: Callable[[dict[int, Box]], object],
        click: Callable[[QPointF], object],
    ) -> None:
        super().__init__(view, at, click)
        (self._boxes, self._edges), self._give = held, done

    @property
    def boxes(self) -> dict[int, Box]:
        moved = self.points[-1] - self.points[0]
        shifts = [round(by) * held for by, held in zip(2 * (moved.x(), moved.y()), self._edges, strict=True)]
        return {key: _box(rect(box).adjusted(*shifts)) for key, box in self._boxes.items()}

    @override
    def paint(self, painter: QPainter) -> None:
        if self.dragged:
            painter.setPen(hairline(ACCENT, 2))
            painter.drawRects([rect(box) for box in self.boxes.values()])

    @override
    def _done(self) -> None:
        self._give(self.boxes)


class Lasso(Gesture):
    def __init__(self, view: View, at: QPointF, colour: QColor, done: Callable[[Outline], object]) -> None:
        super().__init__(view, at, lambda _: None)
        self._colour, self._give, self._path = colour, done, QPolygonF(self.points)

    @override
    def move(self, at: QPointF, pressure: float) -> None:
        super().move(at, pressure)
        self._path.append(self.points[-1])

    @override
    def paint(self, painter: QPainter) -> None:
        painter.setPen(hairline(self._colour))
        painter.setBrush(faded(self._colour, 70))
        painter.drawPolygon(self._path)

    @override
    def _done(self) -> None:
        self._give(Outline([(point.x(), point.y()) for point in self.points]))


class Brush(Gesture):
    """The stroke so far is kept as a picture of the screen, so that a frame costs the same however long it is."""

    def __init__(
        self, view: View, at: QPointF, nib: tuple[QColor, float, float], done: Callable[[Stroke], object]
    ) -> None:
        """`nib` is the colour, the width on screen, and the first pressure."""
        super().__init__(view, at)
        self._colour, self._size, pressure = nib
        self._give, self._last, self._to_scan = done, at, view.to_scan
        width, height = view.size.toSize().width(), view.size.toSize().height()
        self._bytes = mmap(-1, 4 * width * height)  # Clear from the start, and free until it is inked.
        self._picture = QImage(memoryview(self._bytes), width, height, QImage.Format.Format_ARGB32_Premultiplied)
        self._widths: list[float] = []
        self._zoom, self._inked = view.zoom, QRectF()
        self._ink(at, pressure)

    @override
    def move(self, at: QPointF, pressure: float) -> None:
        super().move(at, pressure)
        self._ink(at, pressure)

    @override
    def paint(self, painter: QPainter) -> None:
        painter.setTransform(self._to_scan, True)
        painter.setOpacity(0.45)
        painter.drawImage(inked := self._inked.toAlignedRect() & self._picture.rect(), self._picture, inked)

    def _ink(self, at: QPointF, pressure: float) -> None:
        width = self._size * (LIGHTEST + (1 - LIGHTEST) * pressure)
        self._widths.append(width / self._zoom)
        with QPainter(self._picture) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self._colour, width, c=Qt.PenCapStyle.RoundCap))
            painter.drawLine(self._last + QPointF(0.01, 0), at)
        self._last, self._inked = at, self._inked.united(QRectF(at, at).adjusted(-width, -width, width, width))

    @override
    def _done(self) -> None:
        self._give(Stroke([(point.x(), point.y()) for point in self.points], self._widths))


def edges_at(view: View, box: Box, at: QPointF) -> tuple[bool, ...] | None:
    """Which of x0, y0, x1 and y1 a drag from here takes along. Inside the box, all of them."""
    point, grip = view.to_scan.map(at), GRIP / view.zoom
    if not rect(box).adjusted(-grip, -grip, grip, grip).contains(point):
        return None
    inner = min(grip, min(box.width, box.height) / 4)
    near = (point.x() - box.x0, point.y() - box.y0, box.x1 - point.x(), box.y1 - point.y())
    return edges if any(edges := tuple(distance < inner for distance in near)) else (True,) * 4


def _box(given: QRectF) -> Box:
    given = given.normalized()
    return Box(round(given.left()), round(given.top()), round(given.right()), round(given.bottom()))
