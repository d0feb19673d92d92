"""The selected character's candidates beside its original, and the choice of models that draw them."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QColor, QImage
from PySide6.QtWidgets import QCheckBox, QComboBox, QScrollArea, QWidget

from taben.app.gui.canvas.canvas import Canvas
from taben.app.gui.focus import Focus
from taben.app.gui.panels.gallery import Exhibit, Gallery
from taben.app.gui.panels.views import Mode, picture, view_of
from taben.app.gui.theme import DAMAGE, DOUBTFUL, RESTORED
from taben.app.gui.threads import Lane
from taben.app.gui.widgets import button, column, row, shown_image
from taben.app.workbench import tasks
from taben.app.workbench.accounts import label_parts
from taben.app.workbench.desk import Desk
from taben.app.workbench.equipment import MODELS
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.wording import tr
from taben.engine.imaging.geometry import Box
from taben.projects.store.candidates import Proposal

NEAR = 6
"""Pictures are kept for so many candidates on each side of those in view."""


class CandidatesPanel(QWidget):
    equipped = Signal()

    def __init__(self, focus: Focus, canvas: Canvas, restore: QAction, accept: QAction, reject: QAction) -> None:
        super().__init__()
        self._focus, self._session, self._canvas, self.lane = focus, focus.session, canvas, Lane(self)
        self.gallery, self._scroll = Gallery(), QScrollArea(widgetResizable=True)
        self._scroll.setWidget(self.gallery)
        self._scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        self._scroll.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._proposals: list[Proposal] = []
        self._asked: set[int | None] = set()
        self._subject: object = None
        self._how: object = None
        self._region = Box(0, 0, 1, 1)
        self.models = {model: QCheckBox(name) for model, name in MODELS.items()}
        tips = tr("Draws a known character"), tr("Draws a known character, by diffusion"), tr("Needs only a mask")
        for (model, box), tip in zip(self.models.items(), tips, strict=True):
            box.setChecked(model in self._session.equipment.models)
            box.setToolTip(tip)
            box.clicked.connect(partial(self._equip, box))
        self.mode = QComboBox()
        self.mode.setAccessibleName(tr("View"))
        self.mode.addItems([tr("Plain"), tr("Blink"), tr("Difference"), tr("Marked"), tr("Disagreement"), "Grad-CAM"])
        bar = row(button(restore), *self.models.values(), None, self.mode, button(accept), button(reject))
        self.setLayout(column(bar, self._scroll, margin=4))
        self.setMinimumHeight(150)
        self.mode.currentIndexChanged.connect(self._mirror)
        self.gallery.picked.connect(lambda place: focus.choose([None, *self._proposals][place]))
        self._scroll.horizontalScrollBar().valueChanged.connect(self._draw_near)
        self._scroll.horizontalScrollBar().rangeChanged.connect(self._reveal)
        self.lane.failed.connect(self._session.warned)
        focus.changed.connect(self._mirror)

    def _equip(self, clicked: QCheckBox) -> None:
        """One always stays ticked."""
        if not any(box.isChecked() for box in self.models.values()):
            clicked.setChecked(True)
        ticked = tuple(model for model, box in self.models.items() if box.isChecked())
        self._session.equipment = replace(self._session.equipment, models=ticked)
        self.equipped.emit()

    def _mirror(self) -> None:
        sheet, subject, mode = self._session.sheet, self._focus.subject, list(Mode)[self.mode.currentIndex()]
        if not sheet or subject is None:
            self._proposals, self._subject = [], None
            self.gallery.hang([], 0)
            self.gallery.set_blinking(False)
            return
        self._proposals, box = sheet.candidates(subject), sheet.box(subject)
        region = box.grown(max(box.side // (2 if isinstance(subject, Box) else 5), 8)) & sheet.bounds
        if self._subject != (placed := (self._session.now.desk, subject, region)):
            self._subject, self._region, self._how = placed, region, None
            self.gallery.look_at(region)
        if self._how != (how := (mode, self._canvas.look)):
            self._how, self._asked = how, set()
            self.lane.drop()
            self.gallery.set_blinking(mode is Mode.BLINK)
        before, row = self.gallery.chosen, [None, *self._proposals]
        exhibits = [Exhibit(None, tr("Original")), *(_exhibit(p, sheet, mode) for p in self._proposals)]
        self.gallery.hang(exhibits, row.index(self._focus.chosen))
        if before != self.gallery.chosen:
            self._reveal()
        self._draw_near()

    def _reveal(self) -> None:
        cell = self.gallery.cell(self.gallery.chosen)
        self._scroll.ensureVisible(round(cell.center().x()), 0, round(cell.width() / 2) + 6, 0)

    def _draw_near(self) -> None:
        if not (desk := self._session.now.desk) or not self._subject:
            return
        pitch, left = self.gallery.cell(1).left(), self._scroll.horizontalScrollBar().value()
        first, last = max(int(left // pitch) - NEAR, 0), int((left + self._scroll.width()) // pitch) + NEAR
        near: dict[int | None, Proposal | None] = {None: None} | {p.number: p for p in self._proposals[first:last]}
        self.gallery.images = {number: image for number, image in self.gallery.images.items() if number in near}
        for number in (number for number in near if number not in self._asked):
            work = partial(self._draw, desk, self._region, near[number], list(Mode)[self.mode.currentIndex()])
            self.lane.run(work, partial(self._keep, number))
        self._asked = set(near)

    def _draw(self, desk: Desk, region: Box, proposal: Proposal | None, mode: Mode) -> QImage:
        """Not on the window's thread."""
        look, heat, session = self._canvas.look, None, self._session
        if not proposal:
            return shown_image(picture(desk.scan.pixels, region, [], look))
        if mode is Mode.ATTENTION and _attends(proposal) and proposal.character is not None:
            given = proposal.character, proposal.reading, proposal.provenance["seed"]
            address = tasks.Address.of(desk.project, desk.rubbing)
            heat = session.worker.call(tasks.attention, address, session.equipment.of("cinet"), *given)
        return shown_image(view_of(desk.scan.pixels, region, desk.candidate(proposal.number), look, mode, heat))

    def _keep(self, number: int | None, image: QImage) -> None:
        self.gallery.images[number] = image
        self.gallery.update()


def _attends(proposal: Proposal) -> bool:
    return proposal.model == "cinet"


def _exhibit(proposal: Proposal, sheet: Sheet, mode: Mode) -> Exhibit:
    name, seed = label_parts(proposal)

    def shown(remark: str, colour: QColor | None = None) -> Exhibit:
        return Exhibit(proposal.number, name, f"{seed}, {remark}", colour)

    if mode is Mode.ATTENTION and not _attends(proposal):
        return shown(tr("only CINet has Grad-CAM"))
    if mode is Mode.DOUBT and proposal.model != "orpaint":
        return shown(tr("only Orpaint has samples"))
    if proposal.number in sheet.state.accepted:
        return shown(tr("accepted"), RESTORED)
    if proposal.number in sheet.state.rejected:
        return shown(tr("rejected"), DAMAGE)
    if proposal.number in sheet.stale:
        return shown(tr("for an earlier mask"))
    if sheet.against(proposal):
        return Exhibit(proposal.number, name, tr("contradicts the traces"), DAMAGE)
    return shown(proposal.notice, DOUBTFUL) if proposal.notice else shown(tr("proposal"))
