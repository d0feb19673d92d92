"""The canvas: it paints the scene, and turns mouse and pen into gestures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, override

from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QPainter,
    QPaintEvent,
    QPointingDevice,
    QResizeEvent,
    QSinglePointEvent,
    QTabletEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from taben.app.gui.canvas import overlays
from taben.app.gui.canvas.gestures import GRIP, Band, Brush, Carry, Gesture, Lasso, Pan, Slide, Tool, edges_at, hairline
from taben.app.gui.canvas.look import Look, Scene
from taben.app.gui.canvas.pace import Pace
from taben.app.gui.canvas.tiles import Tiles
from taben.app.gui.canvas.view import View
from taben.app.gui.editing import Editing
from taben.app.gui.theme import ACCENT, BACKDROP, DAMAGE, SUPPLIED
from taben.app.gui.widgets import rect
from taben.app.workbench.marking import Rectangle
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.wording import tr
from taben.engine.imaging.geometry import Box
from taben.projects.plates.finishing import true_dpi

BRUSH_SIZE = 24
"""In screen pixels, so that zooming in gives a finer brush."""
BRUSHES = frozenset({Tool.BRUSH, Tool.ERASER, Tool.TOUCH_UP})
Cursor = Qt.CursorShape
CURSORS = {Tool.PAN: Cursor.OpenHandCursor, Tool.SELECT: Cursor.ArrowCursor}
TAKING_AWAY = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.AltModifier


class Canvas(QWidget):
    moved = Signal()
    released = Signal(int)
    """A key."""

    def __init__(self, editing: Editing) -> None:
        super().__init__()
        self._editing, self._focus, self._session = editing, editing.focus, editing.session
        self.tiles, self.view, self.look = Tiles(self), View(Box(0, 0, 1, 1)), Look()
        self.original, self.brush_size, self._spaced = False, BRUSH_SIZE, False
        self.wipe: float | None = None
        """The share of the width, from the left, that shows the original."""
        self.gesture: Gesture | None = None
        self._drying: list[Gesture] = []
        """Strokes that are done, and stay on show until the tiles have them."""
        self._boxes: overlays.Boxes | None = None
        self._pointer: QPointF | None = None
        self._pace, self._map, self._hasty = Pace(self, self.update), overlays.Map(), False
        self.set_tool(Tool.BOX)
        self.setMouseTracking(True)
        self.setTabletTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAccessibleName(tr("Rubbing"))
        self.setMinimumSize(240, 160)
        self._session.opened.connect(self._open)
        self._session.clerk.idle.connect(self._refresh)
        self._pace.hurried.connect(self._hurry)
        self._focus.changed.connect(self._mirror)
        self._focus.sought.connect(lambda box: self.steer(View.reveal, box))
        self.tiles.drawn.connect(self._refresh)
        self.tiles.lane.failed.connect(self._session.warned)

    def set_tool(self, tool: Tool) -> None:
        self.tool = tool
        self.setCursor(CURSORS.get(tool, Cursor.CrossCursor))
        self.update()

    def set_look(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)
        self._focus.changed.emit()

    def show_original(self, original: bool) -> None:
        self.original = original
        self.update()

    def set_wipe(self, share: float | None) -> None:
        self.wipe = None if share is None else min(max(share, 0), 1)
        self.update()

    def steer[*A](self, change: Callable[[View, *A], object], *given: *A) -> None:
        change(self.view, *given)
        self.moved.emit()
        self.update()

    def _open(self) -> None:
        self.gesture, self._drying = None, []
        if sheet := self._session.sheet:
            self.view = View(sheet.bounds, angle=self.view.angle)
            self.steer(View.resize, QSizeF(self.size()))

    def _mirror(self) -> None:
        if not (sheet := self._session.sheet):
            self._boxes = None
            self.tiles.show_scene(None)
            return
        new = not self._boxes or self._boxes.sheet is not sheet
        self._boxes = overlays.Boxes(sheet, self._boxes) if new else self._boxes
        scene = Scene(self._session.now.levels, sheet.state.damage, self._focus.patches, self.look)
        self.tiles.show_scene(scene, sheet.rebrushed if new else ())
        self._refresh()

    def _refresh(self) -> None:
        """Not under a moving brush, whose frames paint only what is about its tip. All is painted at rest."""
        if not isinstance(self.gesture, Brush):
            self._pace.refresh()

    def _hurry(self, hurried: bool) -> None:
        """Results wait for the hand to rest. A brush needs no new tiles, so they wait for it too."""
        self.tiles.lane.pause(hurried and isinstance(self.gesture, Brush))
        self._session.clerk.hold(hurried)

    def _begin(self, event: QSinglePointEvent, sheet: Sheet, pressure: float) -> Gesture:
        view, at, editing, tool = self.view, event.position(), self._editing, self.tool
        away = bool(event.modifiers() & TAKING_AWAY) or event.pointerType() is QPointingDevice.PointerType.Eraser
        click = partial(editing.click, adding=event.modifiers() is not Qt.KeyboardModifier.NoModifier)
        if (small := overlays.map_of(view)) and small.mapRect(rect(view.bounds)).contains(at):
            return Slide(view, at, lambda to: view.look_at(small.inverted()[0].map(to)))
        if self._on_wipe(at):
            return Slide(view, at, lambda to: self.set_wipe(to.x() / self.width()))
        if event.button() is not Qt.MouseButton.LeftButton or self._spaced or tool is Tool.PAN:
            return Pan(view, at, click)
        erase = away or tool is Tool.ERASER
        colour, mark = QColor("white") if erase else DAMAGE, partial(editing.mark, erase=erase)
        match tool:
            case Tool.SELECT if self._session.writable and (held := self._held(sheet, at)):
                return Carry(view, at, held, editing.place, click)
            case Tool.SELECT:
                return Band(view, at, ACCENT, editing.select_region, click)
            case Tool.BOX:
                return Band(view, at, ACCENT, editing.draw_box, click)
            case Tool.RECTANGLE:
                return Band(view, at, colour, lambda box: mark(Rectangle(box)), click)
            case Tool.LASSO:
                return Lasso(view, at, colour, mark)
            case Tool.WAND:
                return Gesture(view, at, partial(editing.mark_spall, erase=erase))
            case Tool.TOUCH_UP:
                nib = QColor("black") if erase else SUPPLIED, self.brush_size, pressure
                return Brush(view, at, nib, partial(editing.touch_up, erase=erase))
        return Brush(view, at, (colour, self.brush_size, pressure), mark)

    def _on_wipe(self, at: QPointF) -> bool:
        if self.wipe is None:
            return False
        return abs(at.x() - self.wipe * self.width()) < (3 * GRIP if abs(at.y() - self.height() / 2) < 14 else GRIP)

    def _held(self, sheet: Sheet, at: QPointF) -> tuple[dict[int, Box], tuple[bool, ...]] | None:
        """The selected boxes, if a drag from here would take hold of them, and by which edges."""
        boxes = {key: sheet.box(key) for key in self._focus.keys}
        edges = next(filter(None, (edges_at(self.view, box, at) for box in boxes.values())), None)
        return (boxes, edges if len(boxes) == 1 else (True,) * 4) if edges else None

    def _cursor(self, at: QPointF) -> Cursor:
        if self._on_wipe(at):
            return Cursor.SplitHCursor
        if self.tool is Tool.SELECT and (sheet := self._session.sheet) and (held := self._held(sheet, at)):
            left, top, right, bottom = held[1]
            if (left and right) or self.view.angle:
                return Cursor.SizeAllCursor
            if (left or right) and (top or bottom):
                return Cursor.SizeFDiagCursor if left == top else Cursor.SizeBDiagCursor
            return Cursor.SizeHorCursor if left or right else Cursor.SizeVerCursor
        return CURSORS.get(Tool.PAN if self._spaced else self.tool, Cursor.CrossCursor)

    def _press(self, event: QSinglePointEvent, pressure: float) -> None:
        self.setFocus()
        if (sheet := self._session.sheet) and not self.gesture:
            self.gesture, self._pointer = self._begin(event, sheet, pressure), event.position()
            self._pace.frame()
            self._show_gesture(self._pointer, self._pointer)

    def _move(self, event: QSinglePointEvent, pressure: float) -> None:
        at, before, self._pointer = event.position(), self._pointer, event.position()
        if self.gesture:
            self._pace.frame()
            self.gesture.move(at, pressure)
        else:
            self.setCursor(self._cursor(at))
        self._show_gesture(before or at, at)

    def _show_gesture(self, before: QPointF, at: QPointF) -> None:
        if self.gesture and not isinstance(self.gesture, Brush):
            self.update()
        elif self.tool in BRUSHES:
            reach = self.brush_size / 2 + 3
            self.update(QRectF(before, at).normalized().adjusted(-reach, -reach, reach, reach).toAlignedRect())

    def _release(self, event: QSinglePointEvent) -> None:
        gesture, self.gesture = self.gesture, None
        if gesture:
            self._pace.frame()
            if isinstance(gesture, Brush | Lasso):
                self._drying = [*self._drying[-7:], gesture]
            else:
                gesture.move(event.position(), 1)
            gesture.finish()
            if isinstance(gesture, Brush):  # It is on show already, and the clerk now needs the processor.
                self._pace.refresh()
            else:
                self.update()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press(event, 1)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move(event, 1)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._release(event)

    @override
    def tabletEvent(self, event: QTabletEvent) -> None:
        event.accept()
        if event.type() is QEvent.Type.TabletPress:
            self._press(event, event.pressure())
        elif event.type() is QEvent.Type.TabletRelease:
            self._release(event)
        else:
            self._move(event, event.pressure())

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        if not isinstance(self.gesture, Brush):
            self._pace.frame()
            self.steer(View.zoom_by, 1.0015 ** event.angleDelta().y(), event.position())

    @override
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent) and event.gestureType() is Qt.NativeGestureType.ZoomNativeGesture:
            self._pace.frame()
            self.steer(View.zoom_by, 1 + event.value(), event.position())
            return True
        return super().event(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._spaced = True
            self.setCursor(Cursor.OpenHandCursor)
        else:
            super().keyPressEvent(event)

    @override
    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._spaced &= event.key() != Qt.Key.Key_Space
            self.setCursor(self._cursor(self._pointer or QPointF()))
            self.released.emit(event.key())

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._spaced = False

    @override
    def leaveEvent(self, event: QEvent) -> None:
        self._pointer = None
        self.update()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.steer(View.resize, QSizeF(self.size()))

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), BACKDROP)
            if not self._boxes:
                return
            sheet, view = self._boxes.sheet, self.view
            self._hasty = self._pace.hurries(view.to_screen) and view.zoom < 1
            divide = view.size.width() * (1 if self.original else self.wipe or 0)
            self._paint_scene(painter, QRectF(0, 0, round(divide), self.height()), original=True)
            self._paint_scene(painter, view.screen.adjusted(round(divide), 0, 0, 0), original=False)
            self._drying = [] if self.tiles.complete and not self._session.clerk.busy else self._drying
            for gesture in filter(None, (*self._drying, self.gesture)):
                painter.save()
                painter.setTransform(view.to_screen)
                gesture.paint(painter)
                painter.restore()
            self._paint_over(painter, sheet)

    def _paint_scene(self, painter: QPainter, part: QRectF, *, original: bool) -> None:
        if part.isEmpty() or not self._boxes:
            return
        view, sharpness = self.view, self.view.zoom * self.devicePixelRatioF()
        painter.save()
        painter.setClipRect(part)
        painter.setTransform(view.to_screen)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, view.zoom < 8 and not self._hasty)
        for box, tile, source in self.tiles.visible(view.seen(view.screen), sharpness):
            painter.drawImage(rect(box), tile.original if original else tile.layered, source)
        if not original:
            if self.look.boxes:
                self._boxes.paint(painter)
            overlays.paint_selection(painter, view, self._boxes.sheet, self._focus, grips=self.tool is Tool.SELECT)
        painter.restore()

    def _paint_over(self, painter: QPainter, sheet: Sheet) -> None:
        view, dpi = self.view, true_dpi(sheet.scan)
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
        if self.original:
            overlays.paint_caption(painter, tr("Original"), QPointF(self.width() / 2, 22))
        elif self._focus.proposal and self._focus.subject is not None:
            box = view.to_screen.mapRect(rect(sheet.box(self._focus.subject)))
            overlays.paint_caption(painter, tr("Proposal"), QPointF(box.center().x(), box.top() - 14), ACCENT)
        if self.wipe is not None and not self.original:
            overlays.paint_wipe(painter, view, self.wipe * self.width())
        overlays.paint_scale(painter, view, dpi[0] if dpi else None)
        self._map.paint(painter, view, self.tiles)
        if self._pointer is not None and self.tool in BRUSHES:
            for name, radius in (("black", self.brush_size / 2 + 1), ("white", self.brush_size / 2)):
                painter.setPen(hairline(QColor(name)))
                painter.drawEllipse(self._pointer, radius, radius)
