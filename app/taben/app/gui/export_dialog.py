"""Choosing a plate or an edition, and seeing it before it is written."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import override

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap, QResizeEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QSizePolicy,
    QStackedWidget,
    QWidget,
)

from taben.app.gui.jobs import Jobs
from taben.app.gui.tiles import shown_image, shown_rgb
from taben.app.gui.widgets import plain_label
from taben.app.workbench.exporting import Exporter
from taben.engine.errors import TabenError
from taben.engine.imaging.scan import Scan
from taben.engine.progress import Cancelled, watching
from taben.projects.choices import OWN_SUFFIXES, Choices, Format, HouseStyle, Product

PRODUCTS = {
    Product.MARKED: "Plate, with restorations marked",
    Product.COMPARISON: "Plate, before and after",
    Product.DISPUTED: "Sheet of disputed characters",
    Product.CLEAN: "Clean plate, redrawn by CIRI",
    Product.OUTLINES: "Its outlines (SVG)",
    Product.UNMARKED: "Unmarked image, with its mask",
    Product.TEXT: "釋文 (text)",
    Product.DOCX: "釋文 (DOCX)",
    Product.LEIDEN: "Leiden",
    Product.EPIDOC: "EpiDoc",
    Product.PAGE: "PAGE XML",
    Product.SPREADSHEET: "Spreadsheet of characters",
    Product.METHODS: "Methods paragraph",
}
STYLES = {
    HouseStyle.BRACKETS: "［supplied］, unclear boxed",
    HouseStyle.BOXED: "supplied boxed, （unclear）",
    HouseStyle.TORTOISE: "〔supplied〕, unclear boxed",
}
PAUSE = 250
"""Milliseconds after the last change, so that typing a caption makes one preview."""


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget, exporter: Exporter, thread: ThreadPoolExecutor, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.setFont(parent.font())
        self._exporter, self._thread, self._jobs, self._stale = exporter, thread, Jobs(self), Event()
        self._pixmap = QPixmap()
        self.product, self.format, self.house_style = QComboBox(maxVisibleItems=20), QComboBox(), QComboBox()
        self.product.addItems(list(PRODUCTS.values()))
        self.format.addItems([kind.name for kind in Format])
        self.house_style.addItems(list(STYLES.values()))
        self.printed = QDoubleSpinBox(maximum=5000, decimals=0, suffix=" mm")
        self.printed.setSpecialValueText("True scale, if known")
        self.dpi = QDoubleSpinBox(maximum=20000, decimals=0, suffix=" dpi")
        self.dpi.setSpecialValueText("As the scan's file says")
        self.title, self.run_on = QLineEdit(placeholderText=title), QCheckBox("Run on, with 」 after each")
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel)
        self.picture, self.text, self._pages = plain_label(), QPlainTextEdit(readOnly=True), QStackedWidget()
        self.picture.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.picture.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._pages.addWidget(self.picture)
        self._pages.addWidget(self.text)

        self._form, layout = QFormLayout(), QHBoxLayout(self)
        rows = {"&Export": self.product, "&Title": self.title, "&Format": self.format, "&Width": self.printed}
        for label, field in (
            rows | {"Resolutio&n": self.dpi, "Si&gns": self.house_style, "Co&lumns": self.run_on}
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
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self._stop)
        self._changed()

    @property
    def choices(self) -> Choices:
        return Choices(
            list(PRODUCTS)[self.product.currentIndex()],
            list(Format)[self.format.currentIndex()],
            self.printed.value() or None,
            self.dpi.value() or None,
            self.title.text().strip() or None,
            list(STYLES)[self.house_style.currentIndex()],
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
        self._stale.set()
        self._say("Preparing the preview…")
        self._timer.start()

    def _preview(self) -> None:
        self._stale = stale = Event()
        work = self._thread.submit(_watched, partial(self._exporter.preview, self.choices), stale)
        self._jobs.when_done(work, partial(self._show, stale))

    def _stop(self) -> None:
        self._timer.stop()
        self._stale.set()
        self._jobs.close()

    def _show(self, stale: Event, job: Future[Scan | str]) -> None:
        if stale.is_set():
            return
        try:
            preview = job.result()
        except (TabenError, MemoryError) as error:
            self._say(str(error) or "There is not enough memory for that.")
            return
        self.buttons.button(QDialogButtonBox.StandardButton.Save).setEnabled(True)
        if isinstance(preview, str):
            self.text.setPlainText(preview)
            self._pages.setCurrentWidget(self.text)
        else:
            self._pixmap = QPixmap.fromImage(shown_image(shown_rgb(preview.pixels)))
            self._fit()

    def _say(self, message: str) -> None:
        self._pixmap = QPixmap()
        self.picture.setText(message)
        self._pages.setCurrentWidget(self.picture)
        self.buttons.button(QDialogButtonBox.StandardButton.Save).setEnabled(False)

    def _fit(self) -> None:
        if not self._pixmap.isNull():
            smoothly = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            self.picture.setPixmap(self._pixmap.scaled(self._pages.size(), *smoothly))

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()


def _watched[T](work: Callable[[], T], stale: Event) -> T:
    def watch(doing: str, share: float) -> None:
        if stale.is_set():
            raise Cancelled

    with watching(watch):
        return work()
