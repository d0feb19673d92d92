"""What the chosen candidate rests on, and what has been done to the rubbing."""

from html import escape
from typing import override

from PySide6.QtGui import QShowEvent, QTextOption
from PySide6.QtWidgets import QTextBrowser

from taben.app.gui.focus import Focus
from taben.app.gui.threads import Lane
from taben.app.workbench.accounts import account, acts, signature
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.wording import tr
from taben.projects.store.candidates import Proposal
from taben.projects.store.project import Project

RECENT, LONGEST = 40, 400
"""Acts, and characters in the telling of one. `taben log` prints them all."""


class RecordPanel(QTextBrowser):
    def __init__(self, focus: Focus) -> None:
        super().__init__()
        self._focus, self.lane = focus, Lane(self)
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.document().setDocumentMargin(9)
        self.lane.failed.connect(self.setPlainText)
        focus.changed.connect(self._mirror)

    def _mirror(self) -> None:
        now, chosen, quiet = self._focus.session.now, self._focus.chosen, self.palette().placeholderText().color()
        if not self.isVisible() or not (project := now.project) or not (sheet := now.sheet):
            self.clear()
            return
        self.lane.supersede(lambda: _page(project, sheet, chosen, quiet.name()), self.setHtml)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._mirror()


def _page(project: Project, sheet: Sheet, chosen: Proposal | None, quiet: str) -> str:
    def entry(label: str, value: str) -> str:
        return f"<p style='margin: 5px 0'><font color='{quiet}'>{escape(label)}</font><br>{escape(value)}</p>"

    steps = project.steps(sheet.rubbing.id)
    if chosen:
        parts = [entry(*pair) for pair in account(chosen, steps, sheet.state, [*sheet.proposals.values()])]
    else:
        parts = [f"<font color='{quiet}'>{tr('Click a restored character or pixel to see what it rests on.')}</font>"]
    done = [entry(signature(stamp), text[:LONGEST]) for stamp, text in [*acts(steps)][::-1][:RECENT]]
    return "".join([*parts, f"<h4>{tr('History')}</h4>", *done])
