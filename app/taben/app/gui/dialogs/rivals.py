"""Rival readings of one character, each laid on its traces, beside sound examples from the same stone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLabel, QLineEdit, QPushButton, QScrollArea, QWidget

from taben.app.gui.dialogs.evidence import EvidenceDialog, fitted
from taben.app.gui.editing import Editing
from taben.app.gui.theme import DAMAGE, RESTORED
from taben.app.gui.threads import Lane
from taben.app.gui.widgets import column, glyph_font, heading, holding, legible, plain_label, plain_tip, row
from taben.app.workbench import collecting
from taben.app.workbench.accounts import strokes_told, verdict_told
from taben.app.workbench.checking import weighing_of
from taben.app.workbench.collecting import Found, Search
from taben.app.workbench.printing import write_plate
from taben.app.workbench.sheet import Sheet
from taben.app.workbench.transcribing import readings_of
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.evidence.rivals import MOST_RIVALS, Rival, Verdict
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.large import shrunk
from taben.projects.plates.rivals import laid_on_traces, rivals
from taben.projects.store.steps import Step

SIDE, EXAMPLE, EXAMPLES = 220, 68, 3
COLOURS = {Verdict.SUPPORTED: RESTORED, Verdict.CONTRADICTED: DAMAGE}


class Rivals(EvidenceDialog):
    picked = Signal(str)

    def __init__(self, parent: QWidget, editing: Editing, key: int) -> None:
        super().__init__(parent, tr("Rival readings"), editing)
        self._key, self._looking = key, Lane(self)
        self._shown: Step | None = None
        self.cards: list[Card] = []
        self.readings = QLineEdit(placeholderText=tr("Two or more readings, such as 室 空"))
        self.readings.setFont(glyph_font(22))
        self.readings.setAccessibleName(tr("Rival readings"))
        self.weigh, self.plate = (
            self._button(tr("Weigh"), self._weigh),
            self._button(tr("Export a plate…"), self._print),
        )
        self._original, self._row = QLabel(), row(None)
        (scroll := QScrollArea(widgetResizable=True)).setWidget(holding(self._row))
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        legend = tr(
            "Black: agrees. Hatched red: the reading has it and the stone does not. Pale blue: the stone has it and "
            "the reading does not. Hollow, on grey: under the damage. Neither context nor corpus takes part."
        )
        self._original.setFixedSize(SIDE, SIDE)
        self._original.setAlignment(Qt.AlignmentFlag.AlignCenter)
        pictures = row(column(self._original, heading(tr("Original")), None), scroll)
        below = row(self.status, self.plate, self.buttons)
        below.setStretch(0, 1)
        self.setLayout(
            column(row(self.readings, self.weigh), pictures, plain_label(legend, quiet=True), below, margin=12)
        )
        self.resize(4 * SIDE + 100, 620)
        self.readings.returnPressed.connect(self._weigh)
        self.finished.connect(self._looking.abandon)
        self._session.changed.connect(self._mirror)
        if sheet := self._session.sheet:
            self._begin(sheet)

    def _begin(self, sheet: Sheet) -> None:
        """With what was last weighed, or else with the two readings that have most to say for them."""
        self._show_original(sheet, (box := sheet.box(self._key)).grown(box.side // 14))
        character, proposal = sheet.state.characters[self._key], sheet.foremost(self._key)
        likely = [character.reading, proposal and proposal.reading, proposal and sheet.against(proposal)]
        likely += [reading for reading, _ in character.guess.ranked] if character.guess else []
        readings = list(dict.fromkeys(filter(None, likely)))[:2]
        if weighed := sheet.state.weighings.get(self._key):
            readings = [rival["reading"] for rival in weighed.detail["rivals"]]
        self.readings.setText(" ".join(readings))
        self.readings.selectAll()
        self._mirror()
        if len(readings) > 1 and not weighed and self._session.writable:
            self._weigh()

    def _weigh(self) -> None:
        try:
            readings = readings_of(self.readings.text())
        except TabenError as error:
            self.status.setText(str(error))
            return
        if not 0 < len(readings) <= MOST_RIVALS:
            self.status.setText(tr("Type from 1 to {most} readings.", most=MOST_RIVALS))
        elif self._session.writable:
            self.job = self._editing.weigh(self._key, readings)
            self._follow()

    def _mirror(self) -> None:
        sheet = self._session.sheet
        step = sheet.state.weighings.get(self._key) if sheet else None
        self.weigh.setEnabled(self._session.writable and not self.working)
        self.plate.setEnabled(bool(step))
        if sheet and step and step != self._shown:
            self._shown = step
            self.lane.supersede(partial(_laid, step, self.devicePixelRatioF()), self._hang)
            self._show_original(sheet, Box(*step.detail["frame"]))

    def _show_original(self, sheet: Sheet, frame: Box) -> None:
        ratio, part = self.devicePixelRatioF(), sheet.scan.pixels[(frame & sheet.bounds).slices]
        self.lane.run(
            partial(shrunk, part, max(1, frame.side // (2 * SIDE))),
            lambda pixels: self._original.setPixmap(fitted(pixels, SIDE, ratio)),
        )

    def _hang(self, laid: list[tuple[Rival, Pixels]]) -> None:
        self._looking.drop()
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = [Card(rival, pixels, self.devicePixelRatioF()) for rival, pixels in laid]
        for place, card in enumerate(self.cards):
            self._row.insertWidget(place, card)
            card.use.setEnabled(self._session.writable)
            card.use.clicked.connect(partial(self._pick, card.rival.reading))
        if not (now := self._session.now).project:
            return
        for card in self.cards:
            search = Search(now.project.path, now.kin, [card.rival.reading])
            self._looking.run(
                partial(self._session.librarian.call, collecting.find, search), partial(self._exemplify, card)
            )

    def _exemplify(self, card: Card, found: tuple[list[Found], int]) -> None:
        own = self._session.sheet and (self._session.sheet.rubbing.id, self._key)
        card.show_examples([one for one in found[0] if (one.rubbing, one.instance.character) != own])

    def _pick(self, reading: str) -> None:
        self.accept()
        self.picked.emit(reading)

    def _print(self) -> None:
        if (sheet := self._session.sheet) and (step := self._shown):
            name, readings = sheet.rubbing.name, "".join(rival["reading"] for rival in step.detail["rivals"])

            def write(path: Path) -> None:
                write_plate(path, rivals(sheet.scan.pixels, weighing_of(step)), f"{name} {step.detail['box']}")

            self._export(f"{name}-{readings}", write)


class Card(QWidget):
    def __init__(self, rival: Rival, pixels: Pixels, ratio: float) -> None:
        super().__init__()
        self.rival, self._ratio, described = rival, ratio, rival.described()
        picture, name, self.verdict = QLabel(), plain_label(legible(rival.reading)), heading(verdict_told(described))
        picture.setPixmap(fitted(pixels, SIDE, ratio))
        picture.setFixedSize(SIDE, SIDE)
        picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        name.setFont(glyph_font(30 if len(name.text()) < 3 else 16))
        self.verdict.setWordWrap(True)
        if colour := COLOURS.get(rival.verdict):
            self.verdict.setStyleSheet(f"color: {colour.name()}")
        self.use = QPushButton(tr("Use {reading}", reading=legible(rival.reading)), autoDefault=False)
        self.examples, self._about = row(None), plain_label(tr("Searching…"), quiet=True)
        strokes = plain_label(strokes_told(described), quiet=True)
        self.setLayout(
            column(picture, row(name, None, self.use), self.verdict, strokes, self._about, self.examples, None)
        )
        self.setFixedWidth(SIDE)

    def show_examples(self, found: Sequence[Found]) -> None:
        self._about.setText(tr("Sound on this stone:") if found else tr("It stands sound nowhere on this stone."))
        for place, (_, one) in enumerate(found[:EXAMPLES]):
            (picture := QLabel()).setPixmap(fitted(one.picture, EXAMPLE, self._ratio))
            picture.setToolTip(plain_tip(f"{one.rubbing} {one.line}.{one.place}"))
            self.examples.insertWidget(place, picture)


def _laid(step: Step, ratio: float) -> list[tuple[Rival, Pixels]]:
    weighing = weighing_of(step)
    return [(rival, laid_on_traces(weighing, rival, round(SIDE * ratio))) for rival in weighing.rivals]
