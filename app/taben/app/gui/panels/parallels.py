"""Passages of the known text and the corpus that fit the characters about the selected one."""

from functools import partial
from typing import override

from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QPushButton, QWidget

from taben.app.gui.editing import Editing
from taben.app.gui.review import Review
from taben.app.gui.theme import ACCENT, DAMAGE, DOUBTFUL, RESTORED, faded
from taben.app.gui.threads import Lane
from taben.app.gui.widgets import column, draw_reading, legible, plain_label, row
from taben.app.workbench import lookups
from taben.app.workbench.lookups import Passage
from taben.app.workbench.wording import tr
from taben.engine.text.ids import UNREAD
from taben.engine.text.parallels import Difference, Parallel
from taben.projects.corpus.consulting import own_corpus

PAUSE, CELL, MOST = 150, 22, 4
"""Milliseconds after the selection moves; pixels; parallels."""
COLOURS = {Difference.SUPPLIED: RESTORED, Difference.VARIANT: DOUBTFUL, Difference.TABOO: DOUBTFUL}


class Parallels(QWidget):
    def __init__(self, editing: Editing, review: Review) -> None:
        super().__init__()
        self._editing, self._review, self._focus, self._session = editing, review, editing.focus, editing.session
        self.lane, self.status = Lane(self), plain_label(quiet=True)
        self.cards: list[Card] = []
        self._asked: tuple[int, Passage, str] | None = None
        self._layout = column(self.status)
        self.setLayout(self._layout)
        self.timer = QTimer(self, singleShot=True, interval=PAUSE)
        self.timer.timeout.connect(self._look_up)
        self.lane.failed.connect(self.status.setText)
        self._focus.changed.connect(self._mirror)

    def refresh(self) -> None:
        self._asked = None
        self._mirror()

    def _mirror(self) -> None:
        sheet, key = self._session.sheet, self._focus.key
        asked = (key, Passage.about(sheet, key), self._session.now.known_text) if sheet and key is not None else None
        if asked != self._asked:
            self._asked = asked
            self.lane.drop()
            self._clear(tr("Searching…") if asked else "")
            self.timer.start()

    def _look_up(self) -> None:
        if not self._asked:
            return
        key, passage, text = self._asked
        if text or own_corpus().exists():
            work = partial(self._session.librarian.call, lookups.parallels, passage.text, text)
            self.lane.supersede(work, partial(self._show, key, passage))
        else:
            self._clear(tr("Paste a known text, or add books to your corpus, to see parallels."))

    def _clear(self, status: str) -> None:
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = []
        self.status.setText(status)
        self.status.setVisible(bool(status))

    def _show(self, key: int, passage: Passage, parallels: list[Parallel]) -> None:
        at = passage.keys.index(key)
        here = [parallel for parallel in parallels if at in parallel.span][:MOST]
        self._clear("" if here else tr("No parallel was found."))
        for parallel in here if (sheet := self._session.sheet) else ():
            readings = passage.readings(parallel, sheet) if sheet else {}
            self.cards.append(card := Card(passage, parallel, at, len(readings)))
            card.setEnabled(self._session.writable)
            card.use_one.clicked.connect(partial(self._use_one, parallel.readings[at], parallel.citation))
            card.use_all.clicked.connect(partial(self._use_all, passage, parallel))
            self._layout.addWidget(card)

    def _use_one(self, reading: str | None, citation: str) -> None:
        if reading:
            self._review.read_as(reading, citation)

    def _use_all(self, passage: Passage, parallel: Parallel) -> None:
        if sheet := self._session.sheet:
            self._editing.set_readings(passage.readings(parallel, sheet), parallel.citation)


class Card(QWidget):
    def __init__(self, passage: Passage, parallel: Parallel, at: int, changes: int) -> None:
        super().__init__()
        theirs = parallel.readings[at] or UNREAD
        self.parallel, self.use_one = parallel, QPushButton(tr("Use {reading}", reading=legible(theirs)))
        self.use_all = QPushButton(tr("Use the passage"))
        self.use_one.setEnabled(theirs != UNREAD)
        self.use_all.setEnabled(bool(changes))
        self.use_all.setToolTip(tr("For the doubtful characters in it. Clear ones, and the stone's spelling, stand."))
        for one in (self.use_one, self.use_all):
            one.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        kinds = {
            Difference.VARIANT: tr("variant"),
            Difference.TABOO: tr("taboo"),
            Difference.EXTRA: tr("not in the book"),
            Difference.DIFFERENT: tr("differs"),
        }
        told = [
            f"{passage.text[place]}/{parallel.readings[place] or '∅'} {kinds[kind]}"
            for place, kind in parallel.differences.items()
            if kind in kinds
        ] + [tr("the book adds {text}", text=text[:20]) for text in parallel.omitted.values()]
        citation = tr("Known text") if parallel.book == lookups.KNOWN_TEXT else parallel.citation
        differences = [plain_label("; ".join(told), quiet=True)] if told else []
        self.setLayout(
            column(
                plain_label(citation), _Collation(passage, parallel, at), *differences, row(self.use_one, self.use_all)
            )
        )


class _Collation(QWidget):
    """The stone's characters over the book's, centred on the selected one."""

    def __init__(self, passage: Passage, parallel: Parallel, at: int) -> None:
        super().__init__()
        self._ours, self._parallel, self._at = passage.text, parallel, at
        self.setFixedHeight(2 * CELL + 4)
        self.setToolTip(tr("Above, the stone. Below, the book."))

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        fitting = self.width() // CELL
        first = max(0, min(self._at - fitting // 2, len(self._ours) - fitting))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().base())
            for place in range(first, min(first + fitting, len(self._ours))):
                pair = QRectF((place - first) * CELL + 1, 2, CELL, 2 * CELL)
                if kind := self._parallel.differences.get(place):
                    painter.fillRect(pair, faded(COLOURS.get(kind, DAMAGE), 90))
                if place == self._at:
                    painter.setPen(ACCENT)
                    painter.drawRect(pair.adjusted(0, 0, -1, -1))
                painter.setPen(self.palette().text().color())
                draw_reading(painter, pair.adjusted(0, 0, 0, -CELL), self._ours[place])
                draw_reading(painter, pair.adjusted(0, CELL, 0, 0), self._parallel.readings[place] or " ")
