"""What the window remembers from one day to the next."""

from concurrent.futures import ThreadPoolExecutor
from configparser import ConfigParser, Error
from contextlib import suppress
from io import StringIO
from pathlib import Path

from platformdirs import user_config_path
from PySide6.QtCore import QByteArray, QLocale

from taben.app.workbench.equipment import MODELS, Equipment
from taben.app.workbench.wording import LANGUAGES
from taben.engine.files import write_atomically

RECENT = 10
_SCRIBE = ThreadPoolExecutor(1)
"""QSettings waits for the disk on the window's thread, which takes long while a large scan is being unpacked."""


class Preferences:
    def __init__(self) -> None:
        self._file = user_config_path("Taben", appauthor=False) / "preferences.ini"
        self._stored = _SCRIBE.submit(_read, self._file).result()

    @property
    def language(self) -> str:
        if (chosen := self._text("language")) in LANGUAGES:
            return chosen
        if (locale := QLocale.system()).language() is not QLocale.Language.Chinese:
            return "en"
        return "zh_TW" if locale.script() is QLocale.Script.TraditionalHanScript else "zh_CN"

    @language.setter
    def language(self, language: str) -> None:
        self._keep({"language": language})

    @property
    def theme(self) -> str:
        return self._text("theme") or "system"

    @theme.setter
    def theme(self, theme: str) -> None:
        self._keep({"theme": theme})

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
        self._keep({name: str(value or "") for name, value in (values | paths).items()})

    @property
    def recent(self) -> list[Path]:
        """Newest first."""
        return list(filter(None, (self._path(f"recent/{number}") for number in range(RECENT))))

    def remember(self, project: Path) -> None:
        paths = [*dict.fromkeys([project.absolute(), *self.recent])][:RECENT]
        self._keep({f"recent/{number}": str(path) for number, path in enumerate(paths)})

    def layout(self, name: str) -> QByteArray:
        return QByteArray.fromHex(self._text(f"layout/{name}").encode())

    def keep_layout(self, name: str, state: QByteArray) -> None:
        self._keep({f"layout/{name}": bytes(state.data()).hex()})

    def _keep(self, values: dict[str, str]) -> None:
        _put(self._stored, values)
        _SCRIBE.submit(_write, self._file, values)

    def _text(self, name: str) -> str:
        return self._stored.get(*_place(name), fallback="")

    def _path(self, name: str) -> Path | None:
        return Path(text) if (text := self._text(name)) else None


def _place(name: str) -> tuple[str, str]:
    section, _, key = name.rpartition("/")
    return section or "General", key


def _put(stored: ConfigParser, values: dict[str, str]) -> None:
    for name, value in values.items():
        section, key = _place(name)
        stored.read_dict({section: {key: value}})


def _read(file: Path) -> ConfigParser:
    """A broken file gives the defaults."""
    stored = ConfigParser(interpolation=None)
    with suppress(OSError, Error):
        stored.read_string(file.read_text("utf-8-sig", "surrogateescape"))
    return stored


def _write(file: Path, values: dict[str, str]) -> None:
    """Over what another window may have written meanwhile."""
    _put(stored := _read(file), values)
    stored.write(text := StringIO())
    write_atomically(file, text.getvalue().encode(errors="surrogateescape"))
