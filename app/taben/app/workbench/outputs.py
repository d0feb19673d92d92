"""Where a batch writes, and the guard that keeps it from overwriting anything but its own earlier output."""

from collections.abc import Iterable
from pathlib import Path

from taben.engine.errors import TabenError
from taben.engine.imaging.encode import is_signed
from taben.engine.text.transcripts import source_of


class Outputs:
    def __init__(self, folder: Path, project: Path | None, inputs: Iterable[Path]) -> None:
        if folder.is_file():
            raise TabenError(f"{folder}: is a file, and --out takes a folder")
        self._folder, self._project = folder, project
        self._inputs = {_identity(path) for path in inputs} - {None}
        self._names: set[str] = set()

    def image(self, name: str, kind: str = "") -> Path:
        return self._folder / kind / f"{name}.png"

    def description(self, name: str) -> Path:
        return self._folder / f"{name}.json"

    def claim(self, name: str, sha256: str, images: Iterable[Path]) -> None:
        """Before any work is done on the scan called `name`."""
        paths = [*images, description := self.description(name)]
        for path in paths:
            if _identity(path) in self._inputs or (self._project and _same(path, self._project)):
                raise TabenError(f"{path}: is an input, and would be overwritten; choose another --out")
        if name.casefold() in self._names:
            raise TabenError(f"{paths[0]}: another input has this name too; rename one of them")
        for path in filter(Path.exists, paths):
            # A mask of changed pixels carries no signature, and goes with its image.
            signed = self.image(name) if path == self.image(name, "masks") else path
            if not (source_of(path) if path == description else signed.exists() and is_signed(signed)):
                raise TabenError(
                    f"{path}: is not from an earlier run, or was edited since, and would be overwritten; "
                    "choose another --out"
                )
        if description.exists() and source_of(description) != sha256:
            raise TabenError(f"{description}: is from another scan of this name; rename one, or choose another --out")
        if description.exists() and self.image(name) not in paths and self.image(name, "masks").exists():
            raise TabenError(f"{description}: describes a restoration, and would be overwritten; choose another --out")
        self._names.add(name.casefold())


def _same(first: Path, second: Path) -> bool:
    return first.resolve() == second.resolve() or (first.exists() and _identity(first) == _identity(second))


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for one file under any name: through a link, or in another case."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
