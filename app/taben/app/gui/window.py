"""The main window: it puts the canvas and the panels together, about one session."""

from dataclasses import replace
from typing import override

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QComboBox,
    QDockWidget,
    QMainWindow,
    QScrollArea,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QTabWidget,
    QWidget,
)

from taben.app.gui import theme
from taben.app.gui.bars import Bars
from taben.app.gui.canvas.canvas import Canvas
from taben.app.gui.commands import Commands
from taben.app.gui.dialogs.preferences import PreferencesDialog
from taben.app.gui.editing import Editing
from taben.app.gui.files import Files
from taben.app.gui.focus import Focus
from taben.app.gui.messages import Activity, MessageBar, Welcome
from taben.app.gui.panels.candidates import CandidatesPanel
from taben.app.gui.panels.details import DetailsPanel
from taben.app.gui.panels.grounds import Grounds
from taben.app.gui.panels.queue import QueuePanel
from taben.app.gui.panels.reading import ReadingPanel
from taben.app.gui.panels.record import RecordPanel
from taben.app.gui.panels.rubbings import RubbingList
from taben.app.gui.panels.transcription import Transcription
from taben.app.gui.preferences import Preferences
from taben.app.gui.review import Review
from taben.app.gui.session import Session
from taben.app.gui.threads import Lane
from taben.app.gui.widgets import Field, button, column, dropped, holding, plain_label
from taben.app.workbench.sheet import Subject
from taben.app.workbench.wording import tr
from taben.engine.restoring.values import Settings
lazy from taben.app.gui.dialogs.collation import Collation
lazy from taben.app.gui.dialogs.concordance import Concordance
lazy from taben.app.gui.dialogs.rivals import Rivals
lazy from taben.app.gui.dialogs.texts import Components, Corpus, KnownText

Area = Qt.DockWidgetArea


class Window(QMainWindow):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.preferences = Preferences()
        self.session = session = Session(self, self.preferences.equipment.overridden(settings))
        self.focus = focus = Focus(session)
        self.editing = editing = Editing(focus)
        self.canvas, self.files = Canvas(editing), Files(self, editing, self.preferences)
        self.review = Review(editing, self.canvas)
        self.commands = commands = Commands(self)
        self.bars = Bars(self, commands)

        self.rubbings, self.queue = RubbingList(session), QueuePanel(session)
        self.transcription, self.details, self.record = Transcription(focus), DetailsPanel(session), RecordPanel(focus)
        self.grounds, texts = (
            Grounds(focus, [commands.rivals, commands.concordance]),
            [commands.known_text, commands.corpus],
        )
        self.reading = ReadingPanel(editing, self.review, commands.components, texts, self.grounds)
        self.candidates = CandidatesPanel(focus, self.canvas, commands.restore, commands.accept, commands.reject)
        offered = [commands.sample, commands.open, commands.new]
        self.welcome = Welcome(offered, self.preferences.recent, lambda path: self.files.open([path]))
        self.message, self.activity, self.banner = MessageBar(), Activity(session.clerk), plain_label()
        self._zoom = plain_label(wrap=False, quiet=True)
        self._lay_out()
        self._connect()
        self._opened()
        session.changed.emit()

    @property
    def doubtful(self) -> list[Subject]:
        return self.session.sheet.doubtful if self.session.sheet else []

    def flush(self) -> None:
        """What has been typed is kept before any command is carried out."""
        for field in self._fields:
            field.flush()

    def escape(self) -> None:
        """Back out of the most recent thing."""
        running = [job for job in self.session.queue.jobs if not job.ended]
        if self.canvas.gesture:
            self.canvas.gesture = None
            self.canvas.update()
        elif self.review.active:
            self.review.switch(False)
        elif self.activity.isVisible():
            self.session.clerk.cancel()
        elif running and (running[-1].urgent or not self.focus.proposal):
            self.session.queue.cancel(running[-1])
        elif self.focus.proposal:
            self.commands.reject.trigger()
        else:
            self.focus.select()

    def type_reading(self) -> None:
        self._character_dock.show()
        self.tabs.setCurrentIndex(0)
        self.reading.type()

    def ask_for_text(self) -> None:
        dialog = KnownText(self, self.session.now.known_text)
        dialog.accepted.connect(lambda: self.editing.give_text(dialog.text.toPlainText()))
        dialog.open()

    def ask_for_components(self) -> None:
        (dialog := Components(self, self.session.librarian)).picked.connect(self.review.read_as)
        dialog.open()

    def ask_for_corpus(self) -> None:
        (dialog := Corpus(self, self.session.librarian)).finished.connect(self.reading.parallels.refresh)
        dialog.open()

    def ask_for_rivals(self) -> None:
        if (key := self.focus.key) is not None:
            (dialog := Rivals(self, self.editing, key)).picked.connect(self.review.read_as)
            dialog.open()

    def ask_for_concordance(self) -> None:
        Concordance(self, self.editing).open()

    def ask_to_collate(self) -> None:
        Collation(self, self.editing, self.files, self.canvas.look).open()

    def ask_for_preferences(self) -> None:
        def keep() -> None:
            preferences.language, preferences.theme = dialog.language.currentData(), dialog.theme.currentData()
            preferences.equipment = self.session.equipment = dialog.equipment
            theme.wear(preferences.theme)

        dialog = PreferencesDialog(self, preferences := self.preferences, self.session.equipment)
        dialog.accepted.connect(keep)
        dialog.open()

    def _lay_out(self) -> None:
        self.resize((self.screen().availableSize() * 0.94).boundedTo(QSize(1440, 900)))  # With room for its frame.
        roomy = self.height() > 720
        self.banner.setStyleSheet("background: #f0a818; color: black; padding: 6px")
        self._beside, self._above = QSplitter(), QSplitter(Qt.Orientation.Vertical)
        (stage := column(self.banner, self.review, self.canvas)).setSpacing(0)
        stage.setStretchFactor(self.canvas, 1)
        for splitter, main, other, sizes in (
            (self._beside, holding(stage), self.transcription, [640, 240 if roomy else 160]),
            (self._above, self._beside, self.candidates, [560, 230 if roomy else 170]),
        ):
            splitter.addWidget(main)
            splitter.addWidget(other)
            splitter.setStretchFactor(0, 1)
            splitter.setCollapsible(0, False)
            splitter.setSizes(sizes)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._above)
        self.setCentralWidget(self._pages)

        self.tabs = QTabWidget(documentMode=True)
        for panel, title in ((self.reading, tr("Reading")), (self.record, tr("Record")), (self.details, tr("Rubbing"))):
            self.tabs.addTab(panel if panel is self.record else _scrolling(panel), title)
        listed = holding(column(self.rubbings, button(self.commands.add_scans, flat=True)))
        self._character_dock = self._dock("character", tr("Character"), self.tabs, Area.RightDockWidgetArea)
        self._docks = [
            self._dock("rubbings", tr("Rubbings"), listed, Area.LeftDockWidgetArea),
            self._dock("queue", tr("Queue"), self.queue, Area.LeftDockWidgetArea),
            self._character_dock,
        ]
        self._character_dock.setMinimumWidth(290)
        self.resizeDocks(self._docks, [210, 210, 300], Qt.Orientation.Horizontal)
        self.resizeDocks(self._docks[:2], [560, 230], Qt.Orientation.Vertical)
        self.statusBar().addWidget(self.message, 1)
        for widget in (self.activity, self._zoom):
            self.statusBar().addPermanentWidget(widget)
        self.activity.hide()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setAcceptDrops(True)
        self.restoreGeometry(self.preferences.layout("window"))
        for name, splitter in (("beside", self._beside), ("above", self._above)):
            splitter.restoreState(self.preferences.layout(name))

    def _dock(self, name: str, title: str, widget: QWidget, area: Area) -> QDockWidget:
        dock = QDockWidget(title, self, features=QDockWidget.DockWidgetFeature.DockWidgetClosable)
        dock.setObjectName(name)
        dock.setWidget(widget)
        self.addDockWidget(area, dock)
        self.commands.panels.addAction(dock.toggleViewAction())
        return dock

    def _connect(self) -> None:
        session, self._fields = self.session, self.findChildren(Field)
        session.said.connect(self.message.say)
        session.warned.connect(self.message.warn)
        session.opened.connect(self._opened)
        session.changed.connect(self._mirror)
        self.rubbings.given.connect(self.files.add)
        self.candidates.equipped.connect(self._keep_models)
        self.canvas.moved.connect(lambda: self._zoom.setText(f"{self.canvas.view.zoom:.0%} " * bool(session.sheet)))
        self.focus.sought.connect(lambda: self.canvas.setFocus())
        for field in self._fields:
            field.left.connect(self.canvas.setFocus)
        for widget in self.findChildren(QWidget):
            if isinstance(widget, QAbstractButton | QAbstractScrollArea | QAbstractSlider | QComboBox | QTabBar):
                widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keyboard with the canvas.
        self.record.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def _keep_models(self) -> None:
        self.preferences.equipment = replace(self.preferences.equipment, models=self.session.equipment.models)

    def _opened(self) -> None:
        project, sheet = self.session.now.project, self.session.sheet
        if self._pages.currentIndex() != bool(sheet) or not sheet:
            for part in (*self._docks, self.bars.top, self.bars.tools):
                part.setVisible(bool(sheet))
        self._pages.setCurrentIndex(bool(sheet))
        self.welcome.mirror(project.path if project else None)
        if sheet:
            self.canvas.setFocus()
            self.review.next_doubtful()

    def _mirror(self) -> None:
        project, sheet = self.session.now.project, self.session.sheet
        self.banner.setVisible(bool(project and project.read_only))
        self.banner.setText(f"{tr('Read-only')}: {project.path.name} {project.read_only}." if project else "")
        names = [
            sheet.rubbing.about.get("title", sheet.rubbing.name) if sheet else "",
            project.path.name if project else "",
        ]
        self.setWindowTitle(" — ".join(filter(None, [*names, "Taben"])).replace("[*]", "[*][*]"))

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped(event)))

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        self.files.open(dropped(event))

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        self.flush()
        self.preferences.keep_layout("window", self.saveGeometry())
        for name, splitter in (("beside", self._beside), ("above", self._above)) if self.session.sheet else ():
            self.preferences.keep_layout(name, splitter.saveState())
        for lane in self.findChildren(Lane):
            if lane is not self.session.clerk:
                lane.abandon()
        if self.activity.isVisible():
            self.session.clerk.cancel()
        self.session.close()


def _scrolling(panel: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QScrollArea.Shape.NoFrame)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(panel)
    return area
