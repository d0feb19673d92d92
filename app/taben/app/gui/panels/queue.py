"""The queue: each job with its progress, and a way to cancel it."""

from time import monotonic

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QScrollArea, QToolButton, QWidget

from taben.app.gui.session import Session
from taben.app.gui.widgets import column, holding, icon, plain_label, plain_tip, row
from taben.app.workbench.queue import Job, Status
from taben.app.workbench.wording import tr

ENDED_SHOWN = 6


class QueuePanel(QScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._empty = session, plain_label(tr("No jobs"), quiet=True)
        self.rows: dict[Job, JobRow] = {}
        self._layout = column(self._empty, None, margin=6)
        self.setWidget(holding(self._layout))
        self.setFrameShape(QScrollArea.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        session.queued.connect(self._mirror)

    def _mirror(self) -> None:
        jobs = self._session.queue.jobs
        shown = [job for job in jobs if not job.ended] + [job for job in reversed(jobs) if job.ended][:ENDED_SHOWN]
        for job in self.rows.keys() - shown:
            (gone := self.rows.pop(job)).hide()
            gone.deleteLater()
        for place, job in enumerate(shown):
            if job not in self.rows:
                self.rows[job] = JobRow(job, self._session)
            if self._layout.indexOf(self.rows[job]) != place:
                self._layout.insertWidget(place, self.rows[job])
            self.rows[job].mirror()
        self._empty.setVisible(not shown)


class JobRow(QWidget):
    def __init__(self, job: Job, session: Session) -> None:
        super().__init__()
        self._job, self.status = job, plain_label(quiet=True)
        self.cancel = QToolButton(autoRaise=True)
        self.cancel.setIcon(icon("close"))
        self.cancel.setToolTip(tr("Cancel"))
        self.cancel.clicked.connect(lambda: session.queue.cancel(job))
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedHeight(6)
        title = plain_label(job.title)
        for label in (title, self.status):
            label.setMinimumWidth(1)  # A long name is cut off, and does not widen the panel.
        (texts := column(title, self.bar, self.status)).setSpacing(2)
        self.setLayout(row(texts, self.cancel))
        self._asked, self._clock = monotonic(), QTimer(self, interval=1000)
        self._clock.timeout.connect(self.mirror)
        self._clock.start()

    def mirror(self) -> None:
        job, words = self._job, {Status.WAITING: tr("Waiting"), Status.CANCELLED: tr("Cancelled")}
        words[Status.RUNNING] = tr("Working, {seconds} s", seconds=round(monotonic() - self._asked))
        self.bar.setVisible(not job.ended)
        self.bar.setValue(round(1000 * job.share))
        self.status.setText(words.get(job.status, job.outcome))
        if job.ended:
            self._clock.stop()
        self.cancel.setVisible(not job.ended)
        self.setToolTip(plain_tip(f"{job.title}\n{self.status.text()}"))
