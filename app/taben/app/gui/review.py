"""Review: stepping through the doubtful characters by keyboard alone, one key for each decision."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QPushButton, QSizePolicy, QSpinBox

from taben.app.gui.canvas.canvas import Canvas
from taben.app.gui.canvas.view import View
from taben.app.gui.editing import Editing
from taben.app.gui.theme import DAMAGE
from taben.app.gui.widgets import column, heading, plain_label, row
from taben.app.workbench.deciding import above
from taben.app.workbench.sheet import GRAZED, Subject
from taben.app.workbench.wording import tr
from taben.engine.restoring.values import State

USUAL_CONFIDENCE = 90


class Review(QFrame):
    """The same keys work outside a review, but do not move on by themselves."""

    switched = Signal(bool)

    def __init__(self, editing: Editing, canvas: Canvas) -> None:
        super().__init__(frameShape=QFrame.Shape.StyledPanel)
        self._editing, self._canvas, self._focus, self._session = editing, canvas, editing.focus, editing.session
        self.active = False
        self.count, self.flagged = heading(""), plain_label(wrap=False)
        self.flagged.setStyleSheet(f"color: {DAMAGE.name()}")
        self.flagged.setMinimumWidth(1)
        self.confidence = QSpinBox(minimum=50, maximum=100, value=USUAL_CONFIDENCE, suffix="%")
        self.confidence.setAccessibleName(tr("Confidence"))
        self.accept_all = QPushButton()
        keys = tr(
            "Enter accept · 1–8 reading · X reject · I illegible · A more · F2 type · ←→ compare · ↑↓ skip · Esc leave"
        )
        hint = plain_label(keys, quiet=True)
        self.setLayout(column(row(self.count, self.flagged, None, self.accept_all, self.confidence), hint, margin=6))
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()
        self.accept_all.clicked.connect(self.accept_above)
        self.confidence.valueChanged.connect(self._mirror)
        self.confidence.editingFinished.connect(canvas.setFocus)
        self._session.changed.connect(self._mirror)
        self._session.opened.connect(lambda: self.switch(False))

    def switch(self, on: bool) -> None:
        """Candidates are drawn for whatever lacks them, while the first are being looked at."""
        sheet = self._session.sheet
        if on == self.active:
            return
        if on and sheet and not sheet.doubtful:
            begun = sheet.order or sheet.proposals
            told = (
                tr("Nothing on this rubbing waits for a decision.") if begun else tr("Press Ctrl+D to read the page.")
            )
            self._session.said.emit(told)
        self.active = on and bool(sheet and sheet.doubtful)
        self.setVisible(self.active)
        self.switched.emit(self.active)
        if self.active and sheet:
            self._mirror()
            self._draw_lacking(sheet.order)
            self._go(self._focus.subject if self._focus.subject in sheet.doubtful else sheet.doubtful[0])
            self._canvas.setFocus()

    def next_doubtful(self, *, back: bool = False) -> None:
        if sheet := self._session.sheet:
            self._go(sheet.next_doubtful(self._focus.subject, back=back))

    def step(self, by: int) -> None:
        """To the next character in reading order, or in a review to the next doubtful one."""
        if self.active:
            self.next_doubtful(back=by < 0)
        elif (sheet := self._session.sheet) and (order := sheet.order):
            self._go(order[0] if self._focus.key is None else order[(order.index(self._focus.key) + by) % len(order)])

    def accept(self) -> None:
        subject = self._focus.subject
        self._editing.accept(lambda _: self._move_on(subject, always=True))

    def reject(self) -> None:
        subject = self._focus.subject
        self._editing.reject(lambda _: self._move_on(subject))

    def give_up(self) -> None:
        subject = self._focus.subject
        self._editing.set_state(State.ILLEGIBLE, lambda _: self._move_on(subject))

    def pick(self, rank: int) -> None:
        """One of the ranked readings, from 0."""
        sheet, key = self._session.sheet, self._focus.key
        if sheet and key is not None and (guess := sheet.state.characters[key].guess) and rank < len(guess.ranked):
            self.read_as(guess.ranked[rank][0])

    def read_as(self, reading: str, citation: str | None = None) -> None:
        """A damaged character is then drawn so, unless it has been."""

        def draw(_: None) -> None:
            if not (sheet := self._session.sheet) or key is None or self._focus.key != key:
                return
            drawn = [p for p in (sheet.accepted(key), *sheet.pending(key)) if p and p.reading == reading]
            if drawn:
                self._focus.choose(drawn[0])
            elif sheet.grades[key] > GRAZED:
                self._editing.restore()
                return
            self._move_on(key)

        if (key := self._focus.key) is not None:
            self._editing.set_readings({key: reading}, citation, draw)

    def accept_above(self) -> None:
        self._editing.accept_above(self.confidence.value() / 100, lambda: self._move_on(self._focus.subject))

    def _move_on(self, decided: Subject | None, *, always: bool = False) -> None:
        sheet = self._session.sheet
        if self.active and sheet and self._focus.subject == decided and (always or decided not in sheet.doubtful):
            if sheet.doubtful:
                self.next_doubtful()
            else:
                self.switch(False)
                self._canvas.steer(View.fit)
                self._session.said.emit(tr("The review is done. Press Ctrl+E to export."))

    def _go(self, subject: Subject | None) -> None:
        if subject is not None and (sheet := self._session.sheet):
            self._focus.select(subject, seek=True)
            if self.active:
                self._canvas.steer(View.frame, sheet.box(subject))
                self._draw_lacking([] if self._session.queue.busy else self._focus.keys)

    def _draw_lacking(self, keys: Sequence[int]) -> None:
        if (sheet := self._session.sheet) and self._session.writable and any(map(sheet.lacks_candidates, keys)):
            self._editing.restore_page()

    def _mirror(self) -> None:
        if self.active and (sheet := self._session.sheet):
            count = len(above(sheet, self.confidence.value() / 100))
            flagged = sum(bool((first := sheet.foremost(one)) and sheet.against(first)) for one in sheet.doubtful)
            self.count.setText(tr("To decide: {count}", count=len(sheet.doubtful)))
            self.flagged.setText(tr("contradicted by the traces: {count}", count=flagged) if flagged else "")
            self.accept_all.setText(tr("Accept {count} at or above", count=count))
            self.accept_all.setEnabled(bool(count) and self._session.writable)
