"""What a build holds: Taben and the packages that it requires, whatever else is installed beside them."""

import sys
import tomllib
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, distribution
from importlib.util import find_spec
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
FOLDERS = [ROOT / package for package in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["dev-mode-dirs"]]
FOR_CUDA = ("nvidia-", "cuda-", "triton")
UNUSED = frozenset({"_curses", "_curses_panel", "_dbm", "_gdbm", "_tkinter", "curses", "ensurepip", "idlelib"})
UNUSED |= {"readline", "tkinter", "turtle", "turtledemo", "venv"}
LEFT_OUT = (
    *("../**", "**/__pycache__/**", "**/*.pyi", "**/*.a"),
    *("torch/include/**", "torch/test/**", "torch/bin/test_*"),
    *("PySide6/Qt/qml/**", "PySide6/Qt/metatypes/**", "PySide6/Qt/lib/libQt6Quick*", "PySide6/Qt/lib/libQt6Designer*"),
)


def required(*, cuda: bool) -> dict[str, Distribution]:
    """By canonical name."""
    found, seen, waiting = {}, set[tuple[str, str]](), [(line, "") for line in PROJECT["dependencies"]]
    while waiting:
        line, extra = waiting.pop()
        name = canonicalize_name((wanted := Requirement(line)).name)
        if (wanted.marker and not wanted.marker.evaluate({"extra": extra})) or (not cuda and name.startswith(FOR_CUDA)):
            continue
        found[name] = distribution(name)
        for new in {(name, extra) for extra in ("", *wanted.extras)} - seen:
            seen.add(new)
            waiting += [(line, new[1]) for line in found[name].requires or ()]
    return dict(sorted(found.items()))


def standard_library() -> list[str]:
    return [name for name in sorted(sys.stdlib_module_names - UNUSED) if find_spec(name)]


def files(packages: Iterable[Distribution]) -> Iterator[tuple[Path, Path]]:
    """Each file of Taben and of `packages`, and its place among the build's modules."""
    own = [(path, path.relative_to(folder)) for folder in FOLDERS for path in (folder / "taben").rglob("*.*")]
    own += [(Path(file.locate()), Path(file)) for file in distribution("taben").files or () if file.name == "METADATA"]
    theirs = [(Path(file.locate()), Path(file)) for package in packages for file in package.files or ()]
    return ((source, place) for source, place in own + theirs if not any(map(place.full_match, LEFT_OUT)))
