"""What is selected, and which of its candidates is on show in its place."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from taben.app.gui.session import Session
from taben.app.gui.threads import Lane
from taben.app.workbench.sheet import Sheet, Subject
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Candidate
from taben.projects.store.candidates import Proposal


class Focus(QObject):
    changed = Signal()
    """Also whenever the session's sheet does, and after the selection has been fitted to it."""
    sought = Signal(Box)
    """Bring this into view."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session, self.lane = session, Lane(self)
        self.subjects: list[Subject] = []
        self.region: Box | None = None
        self.chosen: Proposal | None = None
        self._loaded: Candidate | None = None
        self._seen: Sheet | None = None
        self._expecting = False
        self.lane.failed.connect(session.warned)
        session.opened.connect(self._forget)
        session.changed.connect(self._fit)

    @property
    def subject(self) -> Subject | None:
        """Where just one is selected."""
        return self.subjects[0] if len(self.subjects) == 1 else None

    @property
    def key(self) -> int | None:
        return None if isinstance(self.subject, Box) else self.subject

    @property
    def keys(self) -> list[int]:
        return [subject for subject in self.subjects if not isinstance(subject, Box)]

    @property
    def proposal(self) -> Proposal | None:
        """The chosen candidate, unless it is accepted already."""
        sheet = self.session.sheet
        return self.chosen if sheet and self.chosen and self.chosen.number not in sheet.state.accepted else None

    @property
    def patches(self) -> list[Patch]:
        """As they would be with the proposal accepted."""
        if not (sheet := self.session.sheet):
            return []
        if not (self.proposal and self._loaded and self.subject is not None):
            return list(sheet.patches.values())
        replaced = {proposal.number for proposal in sheet.candidates(self.subject)}
        return [*(patch for number, patch in sheet.patches.items() if number not in replaced), self._loaded.patch]

    def select(self, *subjects: Subject, region: Box | None = None, seek: bool = False) -> None:
        if not (sheet := self.session.sheet):
            return
        if (kept := [subject for subject in subjects if sheet.has(subject)], region) != (self.subjects, self.region):
            self.subjects, self.region, self._expecting = kept, region, False
            self.choose(self._usual(sheet))
        if seek and self.subject is not None:
            self.sought.emit(sheet.box(self.subject))

    def toggle(self, subject: Subject) -> None:
        if sheet := self.session.sheet:
            wanted = set(self.subjects) ^ {subject}
            self.select(*(one for one in sheet.subjects if one in wanted))

    def choose(self, proposal: Proposal | None) -> None:
        if proposal != self.chosen:
            self.chosen, self._loaded = proposal, None
            self.lane.drop()
            if proposal and (desk := self.session.now.desk):
                self.lane.run(partial(desk.candidate, proposal.number), self._show)
        self.changed.emit()

    def step_candidate(self, by: int) -> None:
        """The original comes first, and it goes round."""
        if (sheet := self.session.sheet) and self.subject is not None:
            row = [None, *sheet.candidates(self.subject)]
            self.choose(row[(row.index(self.chosen) + by) % len(row)])

    def expect(self) -> None:
        """The next candidate to come goes on show, even over another."""
        self._expecting = True

    def _show(self, candidate: Candidate) -> None:
        self._loaded = candidate
        self.changed.emit()

    def _usual(self, sheet: Sheet) -> Proposal | None:
        return None if self.subject is None else sheet.accepted(self.subject) or sheet.foremost(self.subject)

    def _forget(self) -> None:
        self.subjects, self.region, self.chosen, self._loaded, self._seen = [], None, None, None, None
        self.lane.drop()

    def _fit(self) -> None:
        before, sheet = self._seen, self.session.sheet
        self._seen = sheet
        if not sheet:
            self.changed.emit()
            return
        self.subjects = [subject for subject in self.subjects if sheet.has(subject)]
        if (subject := self.subject) is None or not before or not before.has(subject):
            self.choose(self._usual(sheet))
        else:
            self.choose(self._following(subject, before, sheet))

    def _following(self, subject: Subject, before: Sheet, sheet: Sheet) -> Proposal | None:
        """A candidate that arrives does not push aside one that is being looked at, unless it was just asked for."""
        arrived = [p for p in sheet.pending(subject) if p.number not in before.proposals]
        if arrived and (self._expecting or not self.chosen):
            self._expecting = False
            return arrived[0]
        if sheet.accepted(subject) != before.accepted(subject):
            return sheet.accepted(subject)
        if self.chosen in before.pending(subject) and self.chosen not in sheet.pending(subject):
            return self._usual(sheet)
        return self.chosen if self.chosen in sheet.candidates(subject) else None
