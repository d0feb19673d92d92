"""What is known of the open rubbing: its stone, title, date, collection, shelf mark, size and rights."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QPushButton, QWidget

from taben.app.gui.session import Session
from taben.app.gui.widgets import Field, plain_label
from taben.app.workbench.desk import Desk
from taben.app.workbench.lending import name_the_stone
from taben.app.workbench.wording import tr
from taben.engine.imaging.scan import MM_PER_INCH
from taben.projects.plates.finishing import true_dpi
from taben.projects.store import steps


def labels() -> dict[str, str]:
    """By the label under which the project keeps each."""
    return {
        "stone": tr("Stone"),
        "title": tr("Title"),
        "date": tr("Date"),
        "collection": tr("Collection"),
        "shelf mark": tr("Shelf mark"),
        "size": tr("Size"),
        "rights": tr("Rights"),
    }


class DetailsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, form = session, QFormLayout(self)
        self.fields = {key: Field(label) for key, label in labels().items()}
        for field in self.fields.values():
            form.addRow(field.accessibleName(), field)
        self.share = QPushButton()
        self.share.setToolTip(tr("A stone's rubbings share their known text, their sound characters and their hand."))
        self.share.clicked.connect(lambda: session.edit(name_the_stone))
        form.insertRow(1, self.share)
        self._scan = plain_label(quiet=True)
        self._scan.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        form.addRow(self._scan)
        session.changed.connect(self._mirror)

    def _mirror(self) -> None:
        desk, sheet = self._session.now.desk, self._session.sheet
        about = sheet.rubbing.about if sheet else {}
        for key, field in self.fields.items():
            field.mirror(
                desk, about.get(key, ""), partial(self._keep, desk, key) if desk and self._session.writable else None
            )
        loose = sum(not rubbing.stone for rubbing in self._session.now.rubbings)
        self.share.setText(tr("Add the {count} of no stone to it", count=loose))
        self.share.setVisible(bool(sheet and sheet.rubbing.stone and loose and self._session.writable))
        if sheet:
            (_, _, width, height), dpi = sheet.bounds, true_dpi(sheet.scan)
            size = (
                f"{width * MM_PER_INCH / dpi[0] / 10:.1f} × {height * MM_PER_INCH / dpi[1] / 10:.1f} cm" if dpi else ""
            )
            for key, usual in (("stone", sheet.rubbing.stone), ("title", sheet.rubbing.name), ("size", size)):
                self.fields[key].setPlaceholderText(usual)
            scan = f"{width:,} × {height:,} px, {8 * sheet.scan.pixels.itemsize} bit" + (
                f", {dpi[0]:.0f} dpi" if dpi else ""
            )
            others = (f"{label}: {value}" for label, value in about.items() if label not in self.fields)
            self._scan.setText("\n".join([scan, *others]))

    def _keep(self, desk: Desk, key: str, text: str) -> None:
        if desk.rubbing.about.get(key, "") != text.strip():
            self._session.edit(lambda desk: desk.record(steps.describe({key: text.strip()})), desk=desk)
