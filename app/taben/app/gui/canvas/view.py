"""Which part of the scan is on screen, how large, and which way up."""

from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QTransform

from taben.app.gui.widgets import rect
from taben.engine.imaging.geometry import Box

GREATEST_ZOOM = 32


@dataclass
class View:
    bounds: Box
    size: QSizeF = field(default_factory=lambda: QSizeF(1, 1))
    centre: QPointF = field(default_factory=QPointF)
    """The point of the scan that is in the middle."""
    zoom: float = 1.0
    angle: float = 0.0
    fitted: bool = True

    @property
    def screen(self) -> QRectF:
        return QRectF(QPointF(), self.size)

    @property
    def to_screen(self) -> QTransform:
        middle = self.screen.center()
        turned = QTransform.fromTranslate(middle.x(), middle.y()).rotate(self.angle).scale(self.zoom, self.zoom)
        return turned.translate(-self.centre.x(), -self.centre.y())

    @property
    def to_scan(self) -> QTransform:
        return self.to_screen.inverted()[0]

    def seen(self, part: QRectF) -> Box:
        """What may be under this part of the screen."""
        found = self.to_scan.mapRect(part).toAlignedRect()
        return Box(found.left(), found.top(), found.right() + 1, found.bottom() + 1)

    def resize(self, size: QSizeF) -> None:
        self.size = size.expandedTo(QSizeF(1, 1))
        if self.fitted:
            self.fit()

    def fit(self) -> None:
        self.zoom, self.centre, self.fitted = self._fitting(self.bounds), rect(self.bounds).center(), True

    def turn(self, angle: float) -> None:
        self.angle = angle
        self.resize(self.size)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        about = self.screen.center() if about is None else about
        fixed, fitting = self.to_scan.map(about), self._fitting(self.bounds)
        self.zoom = min(max(self.zoom * factor, fitting / 4), max(GREATEST_ZOOM, fitting))
        self.hold(fixed, about)

    def hold(self, point: QPointF, at: QPointF) -> None:
        """Move so that `point` of the scan is `at` on screen."""
        self.look_at(self.centre + point - self.to_scan.map(at))

    def look_at(self, point: QPointF) -> None:
        x, y = min(max(point.x(), 0), self.bounds.width), min(max(point.y(), 0), self.bounds.height)
        self.centre, self.fitted = QPointF(x, y), False

    def reveal(self, box: Box) -> None:
        if not self.screen.contains(self.to_screen.mapRect(rect(box))):
            self.look_at(rect(box).center())

    def frame(self, box: Box) -> None:
        """With its neighbours about it."""
        self.zoom = max(self._fitting(box.grown(round(1.2 * box.side))), self._fitting(self.bounds))
        self.look_at(rect(box).center())

    def _fitting(self, box: Box) -> float:
        turned = QTransform().rotate(self.angle).mapRect(rect(box))
        return 0.96 * min(self.size.width() / turned.width(), self.size.height() / turned.height())
