"""The selected character: its reading, its candidate, and what the candidate rests on."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFont
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QVBoxLayout, QWidget

from taben.app.gui.widgets import action_button, chinese_families, plain_label
from taben.app.workbench.desk import Desk
from taben.engine.restoring.values import Candidate


class CharacterPanel(QWidget):
    def __init__(self, restore: QAction, accept: QAction, reject: QAction) -> None:
        super().__init__()
        self.hint, self.evidence = plain_label(), plain_label()
        self.evidence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.reading = QLineEdit(placeholderText="字", alignment=Qt.AlignmentFlag.AlignCenter)
        self.reading.setAccessibleName("Reading")
        self.reading.setToolTip("One character, or an IDS such as ⿰日月. Leave it empty to let the model guess.")
        self.reading.setFont(QFont(chinese_families(), 34))

        decision = QHBoxLayout()
        for action in (accept, reject):
            decision.addWidget(action_button(action))
        layout = QVBoxLayout(self)
        for widget in (self.hint, self.reading, action_button(restore)):
            layout.addWidget(widget)
        layout.addLayout(decision)
        layout.addWidget(self.evidence)
        layout.addStretch()
        self.hint.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.setFixedWidth(20 * self.fontMetrics().lineSpacing())

    def mirror(self, desk: Desk | None, key: int | None, *, busy: bool) -> None:
        self.reading.setEnabled(key is not None)
        if desk is None or key is None:
            self.reading.clear()
            self.evidence.clear()
            self.hint.setText(
                "Drag a box round a damaged character, its lost part too, or click a box." if desk else ""
            )
            return
        character = desk.state.characters[key]
        if not (self.reading.hasFocus() and self.reading.isModified()):
            self.reading.setText(character.reading or "")
        candidate = desk.proposal[1] if desk.proposal else desk.restored.get(key)
        self.evidence.setText(_evidence(candidate) if candidate else "")
        if busy:
            self.hint.setText("Restoring…")
        elif desk.proposal:
            self.hint.setText("This is a proposal. Compare it with the original (O), then accept or reject it.")
        elif candidate:
            self.hint.setText("Restored. Restore it again for another candidate.")
        elif desk.state.damage[character.box.slices].any():
            self.hint.setText("Press Enter and type the character. With no reading, the model guesses.")
        else:
            self.hint.setText("Brush over this character's damage (B).")


def _evidence(candidate: Candidate) -> str:
    about = candidate.provenance
    guides = [guide.get("font", "the same character on this rubbing") for guide in about["guides"]]
    guesses = "  ".join(f"{reading} {probability:.0%}" for reading, probability in candidate.guesses)
    lines = [
        f"The model takes it for: {guesses}" if guesses else f"Drawn as: {about['reading']}",
        f"Guided by: {', '.join(dict.fromkeys(guides)) or 'nothing'}",
        f"Model: {about['model']} {about['weights_sha256'][:8]}, seed {about['seed']}, {about['device']}",
        candidate.notice,
    ]
    return "\n\n".join(filter(None, lines))
