"""Choosing a plate or an edition, and seeing it before it is written."""

from functools import partial
from typing import override

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPen, QPixmap, QResizeEvent, QTextCursor, QTextFormat
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QStackedWidget,
    QTextEdit,
    QWidget,
)

from taben.app.gui.dialogs.dialog import Buttons, Dialog
from taben.app.gui.threads import Lane
from taben.app.gui.widgets import glyph_font, plain_label, shown_image, shown_rgb
from taben.app.workbench.exporting import Exporter
from taben.app.workbench.wording import tr
from taben.engine.imaging.scan import Scan
from taben.projects.choices import OWN_SUFFIXES, Choices, Format, HouseStyle, Product
from taben.projects.editions.signs import ENCLOSING_SQUARE

PAUSE = 250
"""Milliseconds after the last change, so that typing a caption makes one preview."""


def _products() -> dict[Product, str]:
    return {
        Product.MARKED: tr("Plate, with restorations marked"),
        Product.COMPARISON: tr("Plate, before and after"),
        Product.DISPUTED: tr("Sheet of disputed characters"),
        Product.CLEAN: tr("Clean plate, redrawn by CIRI"),
        Product.OUTLINES: tr("Its outlines (SVG)"),
        Product.UNMARKED: tr("Unmarked image, with its mask"),
        Product.TEXT: tr("釋文 (text)"),
        Product.DOCX: tr("釋文 (DOCX)"),
        Product.LEIDEN: tr("Leiden"),
        Product.EPIDOC: tr("EpiDoc"),
        Product.PAGE: tr("PAGE XML"),
        Product.SPREADSHEET: tr("Spreadsheet of characters"),
        Product.METHODS: tr("Methods paragraph"),
    }


def _styles() -> dict[HouseStyle, str]:
    return {
        HouseStyle.BRACKETS: tr("［supplied］, unclear boxed"),
        HouseStyle.BOXED: tr("supplied boxed, （unclear）"),
        HouseStyle.TORTOISE: tr("〔supplied〕, unclear boxed"),
    }


class Proof(QPlainTextEdit):
    """Draws the box round a character. Fonts set the enclosing square beside it, where it passes for a lost one."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)  # A copy would lack the boxes.
        self.setFont(glyph_font(20))

    def set_edition(self, text: str) -> None:
        self.setPlainText(text)
        boxes, cursor = [], QTextCursor()
        while not (cursor := self.document().find(ENCLOSING_SQUARE, cursor)).isNull():
            cursor.removeSelectedText()
            box = QTextEdit.ExtraSelection()
            (boxed := QTextCursor(cursor)).movePosition(QTextCursor.MoveOperation.Left, QTextCursor.MoveMode.KeepAnchor)
            box.cursor = boxed
            box.format.setProperty(QTextFormat.Property.OutlinePen, QPen(self.palette().text().color()))
            boxes.append(box)
        self.setExtraSelections(boxes)


class ExportDialog(Dialog):
    def __init__(self, parent: QWidget, exporter: Exporter, clerk: Lane, title: str) -> None:
        super().__init__(parent, tr("Export"), Buttons.Save | Buttons.Cancel)
        self._exporter, self._clerk, self._pixmap = exporter, clerk, QPixmap()
        self.product, self.format, self.house_style = QComboBox(maxVisibleItems=20), QComboBox(), QComboBox()
        self.product.addItems(list(_products().values()))
        self.format.addItems([kind.name for kind in Format])
        self.house_style.addItems(list(_styles().values()))
        self.printed = QDoubleSpinBox(maximum=5000, decimals=0, suffix=" mm")
        self.printed.setSpecialValueText(tr("True scale, if known"))
        self.dpi = QDoubleSpinBox(maximum=20000, decimals=0, suffix=" dpi")
        self.dpi.setSpecialValueText(tr("As the scan's file says"))
        self.title, self.run_on = QLineEdit(placeholderText=title), QCheckBox(tr("Run on, with 」 after each"))
        self.picture, self.text, self._pages = plain_label(), Proof(), QStackedWidget()
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.addWidget(self.picture)
        self._pages.addWidget(self.text)

        self._form, layout = QFormLayout(), QHBoxLayout(self)
        rows = {
            tr("Export"): self.product,
            tr("Title"): self.title,
            tr("Format"): self.format,
            tr("Width"): self.printed,
        }
        for label, field in (
            rows | {tr("Resolution"): self.dpi, tr("Signs"): self.house_style, tr("Columns"): self.run_on}
        ).items():
            self._form.addRow(label, field)
        self._form.addRow(self.buttons)
        layout.addLayout(self._form)
        layout.addWidget(self._pages, 1)
        self.resize(1050, 700)

        self._timer = QTimer(self, singleShot=True, interval=PAUSE)
        self._timer.timeout.connect(self._preview)
        changes = [box.currentIndexChanged for box in (self.product, self.format, self.house_style)]
        for changed in (
            *changes,
            self.printed.valueChanged,
            self.dpi.valueChanged,
            self.title.textChanged,
            self.run_on.toggled,
        ):
            changed.connect(self._changed)
        self.lane.failed.connect(self._say)
        self._changed()

    @property
    def choices(self) -> Choices:
        return Choices(
            list(_products())[self.product.currentIndex()],
            list(Format)[self.format.currentIndex()],
            self.printed.value() or None,
            self.dpi.value() or None,
            self.title.text().strip() or None,
            list(_styles())[self.house_style.currentIndex()],
            self.run_on.isChecked(),
        )

    def _changed(self) -> None:
        product = self.choices.product
        picture, chinese = product not in OWN_SUFFIXES, product in {Product.TEXT, Product.DOCX}
        sized = picture or product is Product.OUTLINES
        for field, shown in (
            (self.format, picture),
            (self.printed, sized),
            (self.dpi, sized),
            (self.house_style, chinese),
            (self.run_on, chinese),
        ):
            self._form.setRowVisible(field, shown)
        self.lane.drop()
        self._say(tr("Preparing the preview…"))
        self._timer.start()

    def _preview(self) -> None:
        self.lane.supersede(partial(self._clerk.wait_for, partial(self._exporter.preview, self.choices)), self._show)

    def _show(self, preview: Scan | str) -> None:
        self.buttons.button(Buttons.Save).setEnabled(True)
        if isinstance(preview, str):
            self.text.set_edition(preview)
            self._pages.setCurrentWidget(self.text)
        else:
            self._pixmap = QPixmap.fromImage(shown_image(shown_rgb(preview.pixels)))
            self._fit()

    def _say(self, message: str) -> None:
        self._pixmap = QPixmap()
        self.picture.setText(message)
        self._pages.setCurrentWidget(self.picture)
        self.buttons.button(Buttons.Save).setEnabled(False)

    def _fit(self) -> None:
        if not self._pixmap.isNull():
            smoothly = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            fitted = self._pixmap.scaled(self._pages.size() * self.devicePixelRatioF(), *smoothly)
            fitted.setDevicePixelRatio(self.devicePixelRatioF())
            self.picture.setPixmap(fitted)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
