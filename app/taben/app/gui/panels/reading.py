"""The selected character's reading: typed, or taken from the ranked ones; its state; and a note."""

from collections.abc import Sequence
from functools import partial
from typing import override

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QAction, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QWidget

from taben.app.gui.editing import Editing
from taben.app.gui.panels.parallels import Parallels
from taben.app.gui.panels.transcription import state_names
from taben.app.gui.review import Review
from taben.app.gui.theme import ACCENT, faded
from taben.app.gui.widgets import Field, button, column, draw_reading, glyph_font, heading, legible, plain_label, row
from taben.app.workbench import transcribing
from taben.app.workbench.desk import Desk
from taben.app.workbench.sheet import GRAZED, Sheet, is_unsettled
from taben.app.workbench.wording import tr

ROW, MOST, FAINTEST = 34, 8, 0.0005


class ReadingPanel(QWidget):
    def __init__(
        self, editing: Editing, review: Review, components: QAction, corpus: Sequence[QAction], grounds: QWidget
    ) -> None:
        super().__init__()
        self._editing, self._focus, self._session = editing, editing.focus, editing.session
        self.hint, self.about = plain_label(quiet=True), plain_label(quiet=True)
        self.field, self.note = Field(tr("Reading")), Field(tr("Note"))
        self.field.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.field.setFixedSize(124, 62)
        self.field.setToolTip(tr("One character, a code point such as U+5FB3, or an IDS such as ⿰日月"))
        self.field.textChanged.connect(lambda text: self.field.setFont(glyph_font(38 if len(text) < 3 else 16)))
        self.field.setFont(glyph_font(38))
        self.note.setPlaceholderText(tr("Note"))
        self.state = QComboBox()
        self.state.setAccessibleName(tr("State"))
        self.state.addItems(list(state_names().values()))
        self.ranked, self.parallels = Ranked(), Parallels(editing, review)
        self.hint.setFixedHeight(3 * self.fontMetrics().lineSpacing())
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.setLayout(
            column(
                self.hint,
                row(self.field, column(self.state, button(components))),
                self.about,
                self.note,
                self.ranked,
                grounds,
                row(heading(tr("Parallels")), None, *(button(action, text=False, flat=True) for action in corpus)),
                self.parallels,
                None,
                margin=9,
            )
        )
        self.state.activated.connect(lambda index: editing.set_state(list(state_names())[index]))
        self.ranked.picked.connect(review.read_as)
        self.field.returnPressed.connect(self._enter)
        self._focus.changed.connect(self._mirror)

    def type(self) -> None:
        self.field.setFocus()
        self.field.selectAll()

    def _enter(self) -> None:
        """Take the reading and draw it, unless it is no reading."""
        key, desk, text = self._focus.key, self._session.now.desk, self.field.text()

        def draw(_: None) -> None:
            if self._focus.key == key and key is not None and self._session.sheet and self._session.sheet.grades[key]:
                self._editing.restore()

        if desk and key is not None:
            self.field.setModified(False)
            self._session.edit(partial(_read, key, text), draw)

    def _mirror(self) -> None:
        sheet, desk, key = self._session.sheet, self._session.now.desk, self._focus.key
        self.hint.setText(self._hint(sheet) if sheet else "")
        self.state.setEnabled(key is not None and self._session.writable)
        if not (sheet and desk) or key is None:
            for field in (self.field, self.note):
                field.mirror(None, "", None)
            self.field.setPlaceholderText("")
            self.state.setCurrentIndex(-1)
            self.about.clear()
            self.ranked.show_readings([], None)
            return
        character, entry, writable = sheet.state.characters[key], sheet.entries[key], self._session.writable
        self.field.mirror(
            (desk, key), character.reading or "", partial(self._keep_reading, desk, key) if writable else None
        )
        self.note.mirror((desk, key), character.note or "", partial(self._keep_note, desk, key) if writable else None)
        self.field.setPlaceholderText(legible(entry.reading or ""))
        self.state.setCurrentIndex(list(state_names()).index(entry.state))
        number = next(number for number, line in enumerate(sheet.lines) if key in line)
        about = [tr("Column {column}, no. {place}", column=number + 1, place=sheet.lines[number].index(key) + 1)]
        about += [f"U+{ord(entry.reading):04X}"] if entry.reading and len(entry.reading) == 1 else []
        about += [tr("{share:.0%} damaged", share=sheet.grades[key])] if sheet.grades[key] else []
        self.about.setText(",  ".join(about))
        guess, chosen = character.guess, self._focus.chosen
        ranked = guess.ranked if guess else chosen.guesses if chosen else ()
        listed = [(r, p) for rank, (r, p) in enumerate(ranked[:MOST]) if rank < 3 or p > FAINTEST]
        usual = tr("traces and context") if guess else tr("the traces alone")
        sources = [(rank == 0 and guess and guess.source) or usual for rank in range(len(listed))]
        self.ranked.show_readings(
            [(*pair, source) for pair, source in zip(listed, sources, strict=True)], character.reading
        )

    def _hint(self, sheet: Sheet) -> str:
        focus = self._focus
        if focus.proposal and (other := sheet.against(focus.proposal)):
            told = tr(
                "The traces contradict {reading}, and favour {other}.", reading=focus.proposal.reading, other=other
            )
            return f"{told} {tr('Press Ctrl+K to weigh them.')}"
        if focus.proposal and not focus.proposal.model:
            return tr("Another rubbing attests this. Hold O to see the original, then accept or reject it.")
        if focus.proposal:
            return tr("This is a proposal. Hold O to see the original, then accept or reject it.")
        if len(focus.subjects) > 1:
            return tr("Characters selected: {count}", count=len(focus.subjects))
        if focus.subject is not None and sheet.accepted(focus.subject):
            return tr("Restored. Restore it again for more candidates.")
        if focus.key is None:
            if sheet.doubtful:
                return tr("Click a character, or press Ctrl+G to review the doubtful ones.")
            return tr("Read the page (Ctrl+D), or drag a box round a damaged character, its lost part too.")
        if is_unsettled(sheet.state.characters[focus.key]):
            return tr("The reading is in doubt. Press the number of the right one, or F2 to type another.")
        if sheet.grades[focus.key] <= GRAZED:
            return tr("If this character is damaged, brush over the damage (B).")
        if sheet.entries[focus.key].reading:
            return tr("Press Ctrl+R to restore it, or F2 to type another reading.")
        return tr("Press F2 and type the character. With no reading, the model guesses.")

    def _keep_reading(self, desk: Desk, key: int, text: str) -> None:
        self._session.edit(partial(_read, key, text), desk=desk)

    def _keep_note(self, desk: Desk, key: int, text: str) -> None:
        self._session.edit(partial(transcribing.set_note, key=key, note=text), desk=desk)


def _read(key: int, text: str, desk: Desk) -> None:
    transcribing.set_readings(desk, {key: transcribing.reading_of(text)})


class Ranked(QWidget):
    """Readings with their keys, glyphs, probabilities and sources."""

    picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.readings: Sequence[tuple[str, float, str]] = ()
        self._taken: str | None = None
        self.setFixedHeight(0)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAccessibleName(tr("Ranked readings"))

    def show_readings(self, readings: Sequence[tuple[str, float, str]], taken: str | None) -> None:
        if (readings, taken) == (self.readings, self._taken):
            return
        self.readings, self._taken = readings, taken
        self.setFixedHeight(ROW * len(readings))
        self.setAccessibleDescription("; ".join(f"{reading} {chance:.0%}" for reading, chance, _ in readings))
        self.update()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(self.readings[int(event.position().y() // ROW)][0])

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        palette, middle = self.palette(), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            for rank, (reading, chance, source) in enumerate(self.readings):
                line = QRectF(0, rank * ROW, self.width(), ROW - 2)
                painter.fillRect(line, palette.base())
                painter.fillRect(line.adjusted(0, 0, (chance - 1) * line.width(), 0), faded(ACCENT, 55))
                if reading == self._taken:
                    painter.fillRect(line.adjusted(0, 0, 3 - line.width(), 0), ACCENT)
                painter.setPen(palette.text().color())
                draw_reading(painter, QRectF(22, line.top(), line.height(), line.height()), reading)
                painter.setFont(self.font())
                painter.drawText(line.adjusted(60, 0, 0, 0), middle, f"{chance:.0%}" if chance >= 0.01 else "<1%")
                painter.setPen(palette.placeholderText().color())
                painter.drawText(line.adjusted(8, 0, 0, 0), middle, str(rank + 1))
                cited = self.fontMetrics().elidedText(source, Qt.TextElideMode.ElideRight, self.width() - 110)
                painter.drawText(line.adjusted(104, 0, 0, 0), middle, cited)
