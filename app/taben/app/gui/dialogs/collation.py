"""Collation (校碑): the open rubbing against another of its stone, the characters that differ, and filling them."""

from collections.abc import Sequence
from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple, override

from PySide6.QtCore import QPointF, QSizeF, Qt, QTimer
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from taben.app.gui.canvas.gestures import Pan, hairline
from taben.app.gui.canvas.look import Look
from taben.app.gui.canvas.overlays import paint_caption
from taben.app.gui.canvas.view import View
from taben.app.gui.dialogs.evidence import EvidenceDialog
from taben.app.gui.dialogs.files import ask_to_add
from taben.app.gui.editing import Editing
from taben.app.gui.files import Files
from taben.app.gui.theme import ACCENT, BACKDROP, DOUBTFUL
from taben.app.gui.widgets import column, holding, legible, plain_label, rect, row, shown_image
from taben.app.workbench import tasks
from taben.app.workbench.boxes import matcher
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.wording import tr
from taben.engine.imaging.geometry import Box
from taben.projects.store.candidates import Proposal
from taben.projects.store.project import Rubbing

BLINK = 600
"""Milliseconds."""


class Mode(IntEnum):
    FIRST, SECOND, OVERLAY, BLINK = range(4)


class Row(NamedTuple):
    difference: dict[str, Any]
    key: int | None
    fill: Proposal | None
    filled: bool


class Collation(EvidenceDialog):
    def __init__(self, parent: QWidget, editing: Editing, files: Files, look: Look) -> None:
        super().__init__(parent, tr("Collation"), editing)
        self._look, self._choices = look, list[list[Rubbing]]()
        self.rows: list[Row] = []
        self._items: list[QTreeWidgetItem] = []
        self._pictured: object = None
        self.other, self.mode, self.list, self.viewer = QComboBox(), QComboBox(), QTreeWidget(), Viewer()
        self.other.setAccessibleName(tr("The other rubbing"))
        self.other.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.mode.setAccessibleName(tr("View"))
        self.mode.addItems([tr("This rubbing"), tr("The other rubbing"), tr("Overlay"), tr("Blink")])
        self.list.setHeaderLabels([tr("Character"), tr("Differs"), tr("Better"), tr("Fill")])
        self.list.setRootIsDecorated(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.add = self._button(tr("Add scans…"), lambda: files.add(ask_to_add(self), stay=True))
        self.collate = self._button(tr("Collate"), self._collate)
        self.fill = self._button(tr("Fill this one"), lambda: self._fill(self._selected))
        self.fill_all = self._button("", lambda: self._fill(self.rows))
        (side := holding(column(self.list, row(self.fill, self.fill_all)))).setFixedWidth(360)
        above = row(plain_label(tr("Collate with"), wrap=False), self.other, self.add, self.collate, None, self.mode)
        above.setStretch(1, 1)
        (below := row(self.status, self.buttons)).setStretch(0, 1)
        self.setLayout(column(above, row(side, self.viewer), below, margin=12))
        self.resize(parent.size() * 0.88)

        self.mode.currentIndexChanged.connect(lambda index: self.viewer.set_mode(Mode(index)))
        self.mode.setCurrentIndex(Mode.BLINK)
        self.other.activated.connect(self._mirror)
        self.list.itemSelectionChanged.connect(self._select)
        self._session.changed.connect(self._mirror)
        self._session.warned.connect(self.status.setText)
        self._mirror()

    @property
    def _others(self) -> list[Rubbing]:
        return self._choices[self.other.currentIndex()] if self._choices else []

    @property
    def _selected(self) -> list[Row]:
        return [self.rows[self.list.indexOfTopLevelItem(item)] for item in self.list.selectedItems()]

    def _collate(self) -> None:
        self.job = self._editing.collate(self._others)
        self._follow()

    def _fill(self, rows: Sequence[Row]) -> None:
        self._editing.accept_fills(_fills(rows))

    def _select(self) -> None:
        for one in self._selected:
            self.viewer.look_at(Box(*one.difference["box"]))
            self._editing.focus.select(*([] if one.key is None else [one.key]))
        self.fill.setEnabled(self._session.writable and bool(_fills(self._selected)))

    @override
    def _mirror(self) -> None:
        if not (sheet := self._session.sheet):
            return
        self._offer(sheet)
        done = [other for other in self._others if other.id in sheet.state.collations]
        self._list(sheet, done)
        self._picture(sheet, done)
        writable, count = self._session.writable, len(_fills(self.rows))
        self.add.setEnabled(writable)
        self.other.setEnabled(not self.working)
        self.collate.setEnabled(writable and bool(self._others) and not self.working)
        self.fill.setEnabled(writable and bool(_fills(self._selected)))
        self.fill_all.setEnabled(writable and bool(count))
        self.fill_all.setText(tr("Fill all {count}", count=count))

    def _offer(self, sheet: Sheet) -> None:
        """Each album as a whole, and each other rubbing. What was just added is chosen, or else what was collated."""
        others, albums = [r for r in self._session.now.rubbings if r.id != sheet.rubbing.id], dict[str, list[Rubbing]]()
        for rubbing in (rubbing for rubbing in others if rubbing.album not in {"", sheet.rubbing.album}):
            albums.setdefault(rubbing.album, []).append(rubbing)
        if (choices := [*albums.values(), *([rubbing] for rubbing in others)]) == self._choices:
            return
        known, begun = {some[0].id for some in self._choices}, self.isVisible()
        self._choices = choices
        self.other.clear()
        self.other.addItems(
            [tr("{name}, all {count} leaves", name=name, count=len(some)) for name, some in albums.items()]
        )
        self.other.addItems([rubbing.name for rubbing in others])

        def merit(some: list[Rubbing]) -> tuple[bool, ...]:
            collated = any(rubbing.id in sheet.state.collations for rubbing in some)
            return begun and some[0].id not in known, collated, sheet.rubbing.is_kin(some[0])

        self.other.setCurrentIndex(choices.index(max(choices, key=merit)) if choices else -1)

    def _list(self, sheet: Sheet, done: Sequence[Rubbing]) -> None:
        match, rows = matcher(sheet.state.characters), list[Row]()
        for other in done:
            for difference in sheet.state.collations[other.id].detail["differences"]:
                key = match(Box(*difference["box"]))
                own = [] if key is None else [sheet.accepted(key), *reversed(sheet.pending(key))]
                fill = next((p for p in own if p and not p.model and p.provenance["source"]["id"] == other.id), None)
                rows.append(Row(difference, key, fill, bool(fill and fill.number in sheet.patches)))
        if rows == self.rows:
            return
        if [one.difference for one in rows] != [one.difference for one in self.rows]:
            self.list.clear()
            self._items = [QTreeWidgetItem(self.list) for _ in rows]
        self.rows, self.viewer.boxes = rows, [Box(*one.difference["box"]) for one in rows]
        for item, one in zip(self._items, rows, strict=True):
            for place, text in enumerate(_cells(one)):
                item.setText(place, text)

    def _picture(self, sheet: Sheet, done: Sequence[Rubbing]) -> None:
        project, wanted = self._session.now.project, [sheet.state.collations[other.id].stamp.id for other in done]
        if not done:
            added = tr("Choose the other rubbing, and press Collate.")
            self.viewer.say(added if self._choices else tr("Add the other rubbing to this project first."))
        if wanted != self._pictured:
            self._pictured = wanted
            self.lane.drop()
            if done and project:
                self.viewer.say(tr("Preparing the preview…"))
                address = tasks.Address.of(project, sheet.rubbing)
                self.lane.run(partial(self._images, address, done), partial(self.viewer.hang, sheet.bounds))

    def _images(self, address: tasks.Address, others: Sequence[Rubbing]) -> list[QImage]:
        """Not on the window's thread."""
        first, second, overlay = self._session.librarian.call(tasks.collation_pictures, address, others)
        return [shown_image(rgb) for rgb in (self._look.rgb(first), self._look.rgb(second), overlay)]


class Viewer(QWidget):
    """Both rubbings in register, under one zoom."""

    def __init__(self) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self.boxes: list[Box] = []
        self.view, self.shown, self._text = View(Box(0, 0, 1, 1)), Mode.FIRST, ""
        self._chosen: Box | None = None
        self._pan: Pan | None = None
        self._blinking = QTimer(self, interval=BLINK)
        self._blinking.timeout.connect(self._blink)
        self.setAccessibleName(tr("Collation"))

    def say(self, text: str) -> None:
        self.images, self._text, self._chosen = [], text, None
        self.update()

    def hang(self, bounds: Box, images: list[QImage]) -> None:
        self.images, self.view = images, View(bounds)
        self.view.resize(QSizeF(self.size()))
        self.look_at(self._chosen)

    def look_at(self, box: Box | None) -> None:
        self._chosen = box
        if box:
            self.view.frame(box)
        self.update()

    def set_mode(self, mode: Mode) -> None:
        self.shown = Mode.FIRST if mode is Mode.BLINK else mode
        (self._blinking.start if mode is Mode.BLINK else self._blinking.stop)()
        self.update()

    def _blink(self) -> None:
        self.shown = Mode.SECOND if self.shown is Mode.FIRST else Mode.FIRST
        self.update()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.view.resize(QSizeF(self.size()))

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        self.view.zoom_by(1.0015 ** event.angleDelta().y(), event.position())
        self.update()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pan = Pan(self.view, event.position(), lambda _: None)

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pan:
            self._pan.move(event.position(), 1)
            self.update()

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._pan = None
        self.view.fit()
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            if not self.images:
                painter.setPen("white")
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._text)
                return
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setTransform(self.view.to_screen)
            painter.drawImage(rect(self.view.bounds), self.images[self.shown])
            for colour, boxes in ((DOUBTFUL, self.boxes), (ACCENT, [self._chosen] if self._chosen else [])):
                painter.setPen(hairline(colour))
                painter.drawRects([rect(box) for box in boxes])
            painter.resetTransform()
            overlaid = tr("Orange: uninked only here. Blue: only on the other. Dim: not registered.")
            caption = (tr("This rubbing"), tr("The other rubbing"), overlaid)[self.shown]
            paint_caption(painter, caption, QPointF(self.width() / 2, 22))


def _fills(rows: Sequence[Row]) -> list[int]:
    """One for each character that waits for one."""
    return list({one.key: one.fill.number for one in rows if one.fill and not one.filled}.values())


def _cells(one: Row) -> tuple[str, ...]:
    entry = one.difference
    better = {"first": tr("this one"), "second": tr("the other"), "each": tr("each in part")}
    where = f" {entry['line']}.{entry['place']}" if entry["line"] else ""
    fill = tr("filled") if one.filled else tr("proposal") if one.fill else ""
    return legible(entry["char"]) + where, f"{entry['share']:.0%}", better.get(entry["better"], tr("undecided")), fill
