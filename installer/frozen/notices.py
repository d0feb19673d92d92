"""The licences and notices of everything in a build, gathered into one file."""

import re
import sys
import sysconfig
from collections.abc import Iterable
from importlib.metadata import Distribution
from pathlib import Path

NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
LESSER = Path(__file__).with_name("LGPL-3.0.txt")
"""The wheels of Qt and libvips are under this licence, and do not hold its text."""


def notices(packages: Iterable[Distribution]) -> str:
    parts = [_python(), *map(_package, packages)]
    return "".join(f"{'=' * 100}\n{heading}\n{'=' * 100}\n\n{text}\n\n" for heading, text in parts)


def _python() -> tuple[str, str]:
    places = Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix)
    return f"Python {sys.version.split()[0]}", next(_read(p) for place in places for p in place.glob("LICENSE.txt"))


def _package(package: Distribution) -> tuple[str, str]:
    about = package.metadata
    terms = (about.get("License-Expression") or about.get("License") or "").partition("\n")[0]
    sources = [*about.get_all("Home-page", []), *about.get_all("Project-URL", [])]
    texts = [*_texts(package), *([_read(LESSER)] if "LGPL-3.0" in terms else [])]
    if not texts and not package.name.startswith("cuda-"):  # Those only name other packages.
        raise SystemExit(f"{package.name} has no licence file, so its terms cannot be passed on")
    return f"{package.name} {package.version}: {terms}".rstrip(": "), "\n".join([*sources, *texts])


def _texts(package: Distribution) -> list[str]:
    files = (file for file in package.files or () if NOTICE.search(str(file)) and file.suffix not in {".py", ".pyc"})
    return [f"\n--- {file} ---\n\n{_read(Path(file.locate()))}" for file in files]


def _read(path: Path) -> str:
    return path.read_text("utf-8", "replace")
