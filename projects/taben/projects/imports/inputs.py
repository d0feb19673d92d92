"""Finding the scans that a user named, and giving each a name of its own."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from taben.engine.errors import TabenError
from taben.engine.files import files_in, read_bytes, safe_name
from taben.engine.imaging.decode import ScanFile, images_in
from taben.engine.progress import Cancelled
from taben.projects.imports.iiif import fetch_canvas
from taben.projects.imports.manifests import LARGEST_MANIFEST, Canvas, parse_manifest
from taben.projects.imports.web import Web


@dataclass(frozen=True)
class Input:
    name: str
    """The stem, or more where another input shares it."""
    opened: Callable[[], AbstractContextManager[ScanFile]]
    path: Path | None = None
    about: dict[str, str] = field(default_factory=dict)
    remote: bool = False


def is_address(given: str | Path) -> bool:
    return isinstance(given, str) and bool(re.match("https?://", given, re.IGNORECASE))


def gather(given: Sequence[str | Path]) -> tuple[list[Input], list[TabenError]]:
    """From scans, folders of them, and IIIF manifests as files or addresses. Also says what could not be listed."""
    paths: list[Path] = []
    albums: list[list[Input]] = []
    errors = []
    for one in dict.fromkeys(given):
        try:
            if is_address(one) or Path(one).suffix.lower() == ".json":
                albums.append(_album(one, {leaves[0].name.casefold() for leaves in albums}))
            elif not (path := Path(one)).is_dir():
                paths.append(path)
            elif found := images_in(path):
                paths += found
            else:
                raise TabenError(f"{path}: the folder holds no images")
        except TabenError as error:
            errors.append(error)
    return [*_named(paths), *(leaf for album in albums for leaf in album)], errors


def page_names(name: str, pages: Sequence[int]) -> dict[int, str]:
    return {page: name if len(pages) == 1 else f"{name}-p{number:03}" for number, page in enumerate(pages, 1)}


class Companions:
    """The masks or the readings in a folder, which pair with scans by name. The first of `suffixes` is preferred."""

    def __init__(self, folder: Path, suffixes: Sequence[str], what: str) -> None:
        self._folder, self._suffixes, self._what, files = folder, suffixes, what, files_in(folder)
        self.paths = {
            path.stem: path for suffix in reversed(suffixes) for path in files if path.suffix.lower() == suffix
        }

    def of(self, name: str) -> Path:
        """`taben export` adds -page to the name."""
        if not (path := self.paths.get(name) or self.paths.get(f"{name}-page")):
            first, *others = self._suffixes
            raise TabenError(f"{self._folder / (name + first)}: no such {self._what}, nor {' or '.join(others)}")
        return path


def _named(paths: list[Path]) -> list[Input]:
    """Names differ even where the file system ignores case. A file that is named twice counts once."""
    unique = list({path.resolve(): path for path in paths}.values())
    stems, names = (Counter(getattr(path, part).casefold() for path in unique) for part in ("stem", "name"))

    def name(path: Path) -> str:
        if stems[path.stem.casefold()] == 1:
            return path.stem
        return path.name if names[path.name.casefold()] == 1 else f"{path.absolute().parent.name}-{path.name}"

    return [Input(name(path), partial(_local, path), path, {"image": path.name}) for path in unique]


def _album(given: str | Path, taken: set[str]) -> list[Input]:
    if is_address(given):
        with closing(Web()) as web:
            data = web.get(str(given), LARGEST_MANIFEST)
    else:
        data = read_bytes(Path(given))
    manifest = parse_manifest(data, str(given))
    pages, title = range(len(manifest.canvases)), safe_name(manifest.title or "album")
    names = page_names(title, pages)
    if names[0].casefold() in taken:
        names = page_names(f"{title}-{len(taken) + 1}", pages)
    return [
        Input(
            name, partial(_fetched, canvas, name), None if is_address(given) else Path(given), canvas.about, remote=True
        )
        for name, canvas in zip(names.values(), manifest.canvases, strict=True)
    ]


@contextmanager
def _local(path: Path) -> Iterator[ScanFile]:
    yield ScanFile.read(path)


@contextmanager
def _fetched(canvas: Canvas, name: str) -> Iterator[ScanFile]:
    with TemporaryDirectory() as folder:
        try:
            with closing(Web()) as web:
                fetch_canvas(web, canvas, path := Path(folder, "leaf"))
        except Cancelled:
            raise
        except TabenError as error:
            raise TabenError(f"{name}: {error}") from error
        yield ScanFile(name, ScanFile.read(path).open)
