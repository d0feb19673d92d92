"""The selected character: its reading, its candidate, and what the candidate rests on."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFont
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from taben.app.gui.widgets import action_button, chinese_families, plain_label
from taben.app.workbench.desk import Desk
from taben.engine.restoring.values import Candidate, Guess


class CharacterPanel(QWidget):
    def __init__(self, restore: QAction, accept: QAction, reject: QAction) -> None:
        super().__init__()
        self.hint, self.guess, self.evidence = plain_label(), plain_label(), plain_label()
        self.evidence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reading = QLineEdit(placeholderText="字", alignment=Qt.AlignmentFlag.AlignCenter)
        self.reading.setAccessibleName("Reading")
        self.reading.setToolTip("One character, or an IDS such as ⿰日月. Leave it empty to let the model guess.")
        self.reading.setFont(QFont(chinese_families(), 34))

        decision = QHBoxLayout()
        for action in (accept, reject):
            decision.addWidget(action_button(action))
        layout = QVBoxLayout(self)
        for widget in (self.hint, self.reading, self.guess, action_button(restore)):
            layout.addWidget(widget)
        layout.addLayout(decision)
        layout.addWidget(self.evidence)
        layout.addStretch()
        self.hint.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.setFixedWidth(20 * self.fontMetrics().lineSpacing())

    def mirror(self, desk: Desk | None, key: int | None, doing: str) -> None:
        self.reading.setEnabled(key is not None)
        if desk is None or key is None:
            self.reading.clear()
            self.evidence.clear()
            self.guess.clear()
            self.reading.setPlaceholderText("字")
            start = "Read the page (Ctrl+D), drag a box round a damaged character, its lost part too, or click a box."
            self.hint.setText(doing or (start if desk else ""))
            return
        character = desk.state.characters[key]
        if not (self.reading.hasFocus() and self.reading.isModified()):
            self.reading.setText(character.reading or "")
        candidate = desk.proposal[1] if desk.proposal else desk.restored.get(key)
        self.evidence.setText(_evidence(candidate) if candidate else "")
        self.guess.setText(_guess(character.guess) if character.guess else "")
        self.reading.setPlaceholderText(character.taken_for() or "字")
        if doing:
            self.hint.setText(doing)
        elif desk.proposal:
            self.hint.setText("This is a proposal. Compare it with the original (O), then accept or reject it.")
        elif candidate:
            self.hint.setText("Restored. Restore it again for another candidate.")
        elif desk.state.damage[character.box.slices].any():
            self.hint.setText("Press Enter and type the character. With no reading, the model guesses.")
        else:
            self.hint.setText("Brush over this character's damage (B).")


def _guess(guess: Guess) -> str:
    lines = [
        f"Read as: {_ranked(guess.ranked[:5])}",
        f"State: {guess.state}" + (f" ({guess.grade:.0%} of its box)" if guess.grade else ""),
    ]
    return "\n".join([*lines, f"Parallel: {guess.source}"] if guess.source else lines)


def _ranked(readings: Sequence[tuple[str, float]]) -> str:
    return "  ".join(f"{reading}\u2060\u00a0{probability:.0%}" for reading, probability in readings)


def _evidence(candidate: Candidate) -> str:
    about = candidate.provenance
    guides = [guide.get("font", "the same character on this rubbing") for guide in about["guides"]]
    guesses = _ranked(candidate.guesses)
    lines = [
        f"The model takes it for: {guesses}" if guesses else f"Drawn as: {about['reading'] or 'its traces alone'}",
        f"Guided by: {', '.join(dict.fromkeys(guides)) or 'nothing'}",
        f"Model: {about['model']} {about['weights_sha256'][:8]}, seed {about['seed']}, {about['device']}",
        candidate.notice,
    ]
    return "\n\n".join(filter(None, lines))
