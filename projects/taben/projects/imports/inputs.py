"""Finding the scans that a user named, and giving each a name of its own."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from taben.engine.errors import TabenError
from taben.engine.files import files_in
from taben.engine.imaging.decode import images_in


@dataclass(frozen=True)
class Input:
    path: Path
    name: str
    """The stem, or more where another input shares it."""


def scans_in(folder: Path) -> list[Path]:
    if not (found := images_in(folder)):
        raise TabenError(f"{folder}: the folder holds no images")
    return found


def name_inputs(paths: Iterable[Path]) -> list[Input]:
    """Names differ even where the file system ignores case. A file that is named twice counts once."""
    unique = list({path.resolve(): path for path in paths}.values())
    stems, names = (Counter(getattr(path, part).casefold() for path in unique) for part in ("stem", "name"))

    def name(path: Path) -> str:
        if stems[path.stem.casefold()] == 1:
            return path.stem
        return path.name if names[path.name.casefold()] == 1 else f"{path.absolute().parent.name}-{path.name}"

    return [Input(path, name(path)) for path in unique]


def page_names(name: str, pages: Sequence[int]) -> dict[int, str]:
    return {page: name if len(pages) == 1 else f"{name}-p{number:03}" for number, page in enumerate(pages, 1)}


class Companions:
    """The masks or the readings in a folder, which pair with scans by name."""

    def __init__(self, folder: Path, suffix: str, what: str) -> None:
        self.folder, self.suffix, self.what = folder, suffix, what
        self.paths = {path.stem: path for path in files_in(folder) if path.suffix.lower() == suffix}

    def of(self, name: str) -> Path:
        if name not in self.paths:
            raise TabenError(f"{self.folder / (name + self.suffix)}: no such {self.what}")
        return self.paths[name]
