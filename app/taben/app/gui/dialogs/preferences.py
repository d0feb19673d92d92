"""Choosing the language, the theme, the device, the weights and the guide font."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from taben.app.gui.dialogs.dialog import Buttons, Dialog
from taben.app.gui.preferences import Preferences
from taben.app.gui.widgets import icon
from taben.app.workbench.equipment import MODELS, Equipment
from taben.app.workbench.wording import LANGUAGES, tr


class PathField(QLineEdit):
    def __init__(self, path: Path | None, usual: str, patterns: str | None) -> None:
        """With no `patterns`, a folder."""
        super().__init__(str(path or ""), placeholderText=usual, clearButtonEnabled=True)
        self._patterns = patterns
        self.addAction(icon("folder-open-outline"), QLineEdit.ActionPosition.TrailingPosition).triggered.connect(
            self._ask
        )

    @property
    def path(self) -> Path | None:
        return Path(self.text().strip()).expanduser().absolute() if self.text().strip() else None

    def _ask(self) -> None:
        name = (
            QFileDialog.getOpenFileName(self, filter=self._patterns)[0]
            if self._patterns
            else QFileDialog.getExistingDirectory(self)
        )
        self.setText(name or self.text())


class PreferencesDialog(Dialog):
    def __init__(self, parent: QWidget, preferences: Preferences, equipment: Equipment) -> None:
        super().__init__(parent, tr("Preferences"), Buttons.Ok | Buttons.Cancel)
        self._equipment, form, shipped = equipment, QFormLayout(self), tr("As shipped")
        self.language = _choice(LANGUAGES, preferences.language)
        self.theme = _choice(
            {"system": tr("As the system"), "light": tr("Light"), "dark": tr("Dark")}, preferences.theme
        )
        self.device = QComboBox(editable=True)
        self.device.addItems(["auto", "cpu", "cuda", "mps"])
        self.device.setCurrentText(equipment.device)
        self.weights = {model: PathField(equipment.weights.get(model), shipped, "*.safetensors") for model in MODELS}
        self.reading_weights = PathField(equipment.reading_weights, shipped, None)
        self.guide_font = PathField(equipment.guide_font, "Noto", "*.ttf *.otf *.ttc")
        rows: dict[str, QWidget] = {tr("Language"): self.language, tr("Theme"): self.theme, tr("Device"): self.device}
        rows |= {tr("{model} weights", model=MODELS[model]): field for model, field in self.weights.items()}
        rows |= {tr("Reading weights"): self.reading_weights, tr("Guide font"): self.guide_font}
        for label, field in rows.items():
            form.addRow(label, field)
        form.addRow(self.status)
        form.addRow(self.buttons)
        later = tr("The language changes the next time Taben starts.")
        self.language.currentIndexChanged.connect(lambda: self.status.setText(later))
        self.setMinimumWidth(520)

    @property
    def equipment(self) -> Equipment:
        return replace(
            self._equipment,
            device=self.device.currentText().strip() or Equipment.device,
            weights={model: field.path for model, field in self.weights.items() if field.path},
            guide_font=self.guide_font.path,
            reading_weights=self.reading_weights.path,
        )


def _choice(names: dict[str, str], chosen: str) -> QComboBox:
    box = QComboBox()
    for key, name in names.items():
        box.addItem(name, key)
    box.setCurrentIndex(max(box.findData(chosen), 0))
    return box
