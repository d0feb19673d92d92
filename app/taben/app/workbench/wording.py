"""The window's words in the user's language. The command line stays in English."""

import tomllib

from taben import resources

LANGUAGES = {"en": "English", "zh_TW": "繁體中文", "zh_CN": "简体中文"}

_catalogue: dict[str, str] = {}


def catalogue(language: str) -> dict[str, str]:
    path = resources.HERE / "translations" / f"{language}.toml"
    return {} if language == "en" else tomllib.loads(path.read_text("utf-8"))


def speak(language: str) -> None:
    _catalogue.clear()
    _catalogue.update(catalogue(language))


def tr(text: str, /, **values: object) -> str:
    """`text` must be a literal, which is how the tests find it. Its braces are filled from `values`."""
    return _catalogue.get(text, text).format(**values)
