"""Writing one plate to a file that the user names."""

from collections.abc import Iterable
from pathlib import Path

from taben.engine.errors import TabenError
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.scan import Scan
from taben.projects.plates.finishing import Picture, finished
lazy from taben.projects.plates.pdf import write_pdf

SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".pdf")


def claim_plate(path: Path, inputs: Iterable[Path], *, overwrite: bool) -> None:
    """Before any work is done."""
    if path.suffix.lower() not in SUFFIXES:
        raise TabenError(f"{path}: a plate's name ends in one of {', '.join(SUFFIXES)}")
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise TabenError(f"{path}: is an input, and would be overwritten; choose another --plate")
    if path.exists() and not overwrite:
        raise TabenError(f"{path}: exists; give --overwrite, or another --plate")


def write_plate(path: Path, picture: Picture, caption: str) -> None:
    write_finished(path, finished(picture, caption, None), picture, caption)


def write_finished(path: Path, plate: Scan, picture: Picture, title: str) -> None:
    """The `plate` of a `picture`, in the format that the suffix names."""
    if path.suffix.lower() == ".pdf":
        write_pdf(path, plate, title, generated=picture.generated, rows=picture.rows)
    else:
        write_image(path, plate, generated=picture.generated)
