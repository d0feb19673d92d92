"""What the window remembers from one day to the next."""

from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QByteArray, QLocale, QSettings

from taben.app.workbench.equipment import MODELS, Equipment
from taben.app.workbench.wording import LANGUAGES

RECENT = 10


class Preferences:
    def __init__(self) -> None:
        path = user_config_path("Taben", appauthor=False) / "preferences.ini"
        self._stored = QSettings(str(path), QSettings.Format.IniFormat)

    @property
    def language(self) -> str:
        if (chosen := self._text("language")) in LANGUAGES:
            return chosen
        if (locale := QLocale.system()).language() is not QLocale.Language.Chinese:
            return "en"
        return "zh_TW" if locale.script() is QLocale.Script.TraditionalHanScript else "zh_CN"

    @language.setter
    def language(self, language: str) -> None:
        self._stored.setValue("language", language)

    @property
    def theme(self) -> str:
        return self._text("theme") or "system"

    @theme.setter
    def theme(self, theme: str) -> None:
        self._stored.setValue("theme", theme)

    @property
    def equipment(self) -> Equipment:
        weights = {model: path for model in MODELS if (path := self._path(f"weights/{model}"))}
        models = tuple(model for model in self._text("models").split() if model in MODELS) or Equipment.models
        device = self._text("device") or Equipment.device
        return Equipment(models, device, weights, self._path("guide_font"), self._path("weights/reading"))

    @equipment.setter
    def equipment(self, equipment: Equipment) -> None:
        values = {"models": " ".join(equipment.models), "device": equipment.device}
        paths = {"guide_font": equipment.guide_font, "weights/reading": equipment.reading_weights}
        paths |= {f"weights/{model}": equipment.weights.get(model) for model in MODELS}
        for name, value in (values | paths).items():
            self._stored.setValue(name, str(value or ""))

    @property
    def recent(self) -> list[Path]:
        """Newest first."""
        return list(filter(None, (self._path(f"recent/{number}") for number in range(RECENT))))

    def remember(self, project: Path) -> None:
        for number, path in enumerate([*dict.fromkeys([project.absolute(), *self.recent])][:RECENT]):
            self._stored.setValue(f"recent/{number}", str(path))

    def layout(self, name: str) -> QByteArray:
        return QByteArray.fromHex(self._text(f"layout/{name}").encode())

    def keep_layout(self, name: str, state: QByteArray) -> None:
        self._stored.setValue(f"layout/{name}", bytes(state.data()).hex())
        self._stored.sync()

    def _text(self, name: str) -> str:
        return str(self._stored.value(name, ""))

    def _path(self, name: str) -> Path | None:
        return Path(text) if (text := self._text(name)) else None
