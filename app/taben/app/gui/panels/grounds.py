"""In brief, the evidence for the selected character: its traces, its guide and its self-test."""

from collections.abc import Iterator, Sequence

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from taben.app.gui.focus import Focus
from taben.app.gui.widgets import button, column, heading, plain_label, row
from taben.app.workbench.accounts import grounds, verdict_told
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.wording import tr


class Grounds(QWidget):
    def __init__(self, focus: Focus, actions: Sequence[QAction]) -> None:
        super().__init__()
        self._focus, self.text = focus, plain_label(quiet=True)
        self.text.setMinimumWidth(1)
        buttons = (button(action, text=False, flat=True) for action in actions)
        self.setLayout(column(row(heading(tr("Evidence")), None, *buttons), self.text))
        focus.changed.connect(self._mirror)

    def _mirror(self) -> None:
        sheet, key = self._focus.session.sheet, self._focus.key
        self.text.setText("\n".join(self._lines(sheet, key)) if sheet and key is not None else "")
        self.text.setVisible(bool(self.text.text()))

    def _lines(self, sheet: Sheet, key: int) -> Iterator[str]:
        about = self._focus.chosen.provenance if self._focus.chosen else {}
        if "source" in about:
            yield tr("Attested by {rubbing}", **about["source"])
        if traces := about.get("traces"):
            yield tr("Traces for {reading}: {verdict}", reading=traces["reading"], verdict=verdict_told(traces))
        if exemplar := sheet.state.exemplar(key):
            yield tr("Guide: your choice, on {rubbing}", **exemplar)
        yield from (f"{label}: {value}" for label, value in grounds(sheet.state, key))
