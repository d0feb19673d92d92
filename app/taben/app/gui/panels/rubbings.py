"""The project's rubbings, by stone, each with its thumbnail and how far the work on it is."""

from collections import Counter
from functools import partial
from typing import override

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QDragEnterEvent, QDragMoveEvent, QDropEvent, QImage, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from taben.app.gui.panels.details import labels
from taben.app.gui.session import Session
from taben.app.gui.theme import BACKDROP, DOUBTFUL, RESTORED
from taben.app.gui.threads import Lane
from taben.app.gui.widgets import dropped, plain_tip, shown_image, shown_rgb
from taben.app.workbench.cards import Tally, thumbnail
from taben.app.workbench.wording import tr
from taben.projects.store.project import Rubbing

THUMBNAIL, PAD = 56, 6
AT_REST = 80
"""Milliseconds after the list was last painted, so that rows which only scroll past cost nothing."""
NUMBER = Qt.ItemDataRole.UserRole
type Index = QModelIndex | QPersistentModelIndex


class RubbingList(QListWidget):
    """Thumbnails and tallies are fetched only for the rows that come into view."""

    given = Signal(list)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.pictures, self.counts = session, Lane(self), Lane(self)
        self.rubbings: dict[int, Rubbing] = {}
        """In the order shown."""
        self.tallies: dict[int, Tally] = {}
        self.thumbnails: dict[tuple[str, int], QImage | None] = {}
        self._counted: set[int] = set()
        self._listed: object = None
        self._items: dict[int, QListWidgetItem] = {}
        self.fetching = QTimer(self, singleShot=True, interval=AT_REST)
        self.fetching.timeout.connect(self._fetch_in_view)
        self.setItemDelegate(_Card(self))
        self.setFrameShape(QListWidget.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setAcceptDrops(True)
        self.setAccessibleName(tr("Rubbings"))
        for picked in (self.itemClicked, self.itemActivated):
            picked.connect(lambda item: self._turn_to(item.data(NUMBER)))
        session.changed.connect(self._mirror)

    def turn(self, by: int) -> None:
        if sheet := self._session.sheet:
            numbers = list(self.rubbings)
            self._turn_to(numbers[min(max(numbers.index(sheet.rubbing.id) + by, 0), len(numbers) - 1)])

    def card(self, rubbing: Rubbing) -> tuple[QImage | None, Tally | None]:
        scan = rubbing.sha256, rubbing.page
        if scan not in self.thumbnails or rubbing.id not in self._counted:
            self.fetching.start()
        return self.thumbnails.get(scan), self.tallies.get(rubbing.id)

    def _fetch_in_view(self) -> None:
        for number, item in self._items.items():
            if self.visualItemRect(item).intersects(self.viewport().rect()):
                self._fetch(self.rubbings[number])

    def _fetch(self, rubbing: Rubbing) -> None:
        now, scan = self._session.now, (rubbing.sha256, rubbing.page)
        if (project := now.project) and scan not in self.thumbnails:
            self.thumbnails[scan] = None
            pixels = now.levels[-1] if now.sheet and now.sheet.rubbing.id == rubbing.id else None
            self.pictures.run(
                lambda: shown_image(shown_rgb(thumbnail(project, rubbing, pixels))), partial(self._pictured, scan)
            )
        if project and rubbing.id not in self._counted:
            self._counted.add(rubbing.id)
            self.counts.run(partial(Tally.stored, project, rubbing), partial(self._tallied, rubbing.id))

    def _pictured(self, scan: tuple[str, int], image: QImage) -> None:
        self.thumbnails[scan] = image
        self.viewport().update()

    def _tallied(self, number: int, tally: Tally) -> None:
        if not (self._session.sheet and self._session.sheet.rubbing.id == number):
            self.tallies[number] = tally
            self.viewport().update()

    def _turn_to(self, number: int | None) -> None:
        if number and not (self._session.sheet and self._session.sheet.rubbing.id == number):
            self._session.turn_to(self.rubbings[number])

    def _mirror(self) -> None:
        now, before = self._session.now, (dict(self.tallies), set(self._counted))
        if self._listed != (now.project, now.rubbings):
            self._listed = now.project, now.rubbings
            self._fill(now.rubbings)
        if self._session.queue.busy or not now.sheet:
            self._counted.clear()  # A job may be at work on other rubbings.
        if sheet := now.sheet:
            self.tallies[sheet.rubbing.id] = Tally.of(sheet)
            self._counted.add(sheet.rubbing.id)
            self.setCurrentItem(self._items[sheet.rubbing.id])
        if before != (self.tallies, self._counted):
            self.viewport().update()

    def _fill(self, rubbings: tuple[Rubbing, ...]) -> None:
        for lane in (self.pictures, self.counts):
            lane.drop()
        self.clear()
        self.thumbnails = {scan: image for scan, image in self.thumbnails.items() if image is not None}
        self.rubbings, self.tallies, self._counted, runs = {}, {}, set(), Counter[str]()
        self._items, stones, named = {}, dict[str, list[Rubbing]]({"": []}), labels()
        for rubbing in rubbings:
            stones.setdefault(rubbing.stone, []).append(rubbing)
        for stone, own in stones.items():
            if stone:
                QListWidgetItem(stone, self).setFlags(Qt.ItemFlag.NoItemFlags)
            for rubbing in own:
                title = rubbing.about.get("leaf") or rubbing.about.get("title", rubbing.name)
                runs[rubbing.name] += 1
                item = QListWidgetItem(title if runs[rubbing.name] == 1 else f"{title} ({runs[rubbing.name]})", self)
                item.setData(NUMBER, rubbing.id)
                said = (f"{label}: {rubbing.about[key]}" for key, label in named.items() if key in rubbing.about)
                item.setToolTip(plain_tip("\n".join([rubbing.name, *said])))
                self.rubbings[rubbing.id], self._items[rubbing.id] = rubbing, item

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped(event)))

    @override
    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        event.accept()

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        self.given.emit(dropped(event))


class _Card(QStyledItemDelegate):
    def __init__(self, owner: RubbingList) -> None:
        super().__init__(owner)
        self._owner = owner

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        line = self._owner.fontMetrics().height()
        return QSize(100, max(THUMBNAIL, 3 * line + 8) + 2 * PAD if index.data(NUMBER) else line + 2 * PAD)

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        palette, metrics, place = self._owner.palette(), self._owner.fontMetrics(), option.rect
        current, inner = option.state & QStyle.StateFlag.State_Selected, place.adjusted(PAD, PAD, -PAD, -PAD)

        def write(text: str, line: int, *, quiet: bool) -> None:
            ink = palette.highlightedText() if current else palette.placeholderText() if quiet else palette.text()
            painter.setPen(ink.color())
            shown = metrics.elidedText(" ".join(text.split()), Qt.TextElideMode.ElideRight, inner.width())
            painter.drawText(inner.left(), inner.top() + line * metrics.height() + metrics.ascent(), shown)

        if not (rubbing := self._owner.rubbings.get(index.data(NUMBER))):
            painter.fillRect(place, palette.alternateBase())
            write(index.data(), 0, quiet=False)
            return
        image, tally = self._owner.card(rubbing)
        painter.fillRect(place, palette.highlight() if current else palette.base())
        painter.fillRect(frame := QRect(inner.topLeft(), QSize(THUMBNAIL, THUMBNAIL)), BACKDROP)
        if image is not None:
            target = QRect(frame.topLeft(), image.size().scaled(frame.size(), Qt.AspectRatioMode.KeepAspectRatio))
            target.moveCenter(frame.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(target, image)
        inner.setLeft(frame.right() + PAD + 2)
        write(index.data(), 0, quiet=False)
        details = [rubbing.about[key] for key in ("date", "collection", "shelf mark") if key in rubbing.about]
        restored = tr("Restored: {count}", count=tally.restored) if tally and tally.restored else ""
        for line, text in enumerate(
            filter(None, (", ".join(details) or restored, _progress(tally) if tally else "")), 1
        ):
            write(text, line, quiet=True)
        if tally and (total := max(tally.characters, tally.doubtful + tally.restored)):
            painter.fillRect(bar := QRect(inner.left(), inner.bottom() - 2, inner.width(), 3), DOUBTFUL)
            painter.fillRect(bar.adjusted(0, 0, -bar.width() * tally.doubtful // total, 0), RESTORED)


def _progress(tally: Tally) -> str:
    if tally.doubtful:
        return tr("To decide: {count}", count=tally.doubtful)
    return tr("Nothing to decide") if tally.characters or tally.restored else tr("Not read yet")
