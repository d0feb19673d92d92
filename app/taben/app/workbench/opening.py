"""From a file that a user picked to the project that holds it."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_documents_path

from taben import resources
from taben.app.workbench.desk import Desk
from taben.engine.errors import TabenError
from taben.engine.files import naming, read_bytes
from taben.engine.imaging.decode import SUFFIXES as SCAN_SUFFIXES
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.masks import read_mask
from taben.engine.progress import Cancelled, advance
from taben.engine.reading.values import Transcript
from taben.engine.text.books import Book
from taben.engine.text.readings import read_readings
from taben.projects.imports.inputs import Input, gather, is_address, page_names
from taben.projects.imports.transcriptions import read_transcription
from taben.projects.store import steps
from taben.projects.store.project import SUFFIX, Project

SQLITE_SIGNATURE = b"SQLite format 3\0"


class Incomplete(TabenError):
    def __init__(self, message: str, project: Project) -> None:
        super().__init__(f"{message}; open the manifest again to fetch them")
        self.project = project


def open_path(given: str | Path) -> Project:
    """A project is opened. A scan or a manifest gets a project in Documents/Taben, and finds it there again."""
    if not is_address(given):
        with naming(path := Path(given)), path.open("rb") as opened:
            if opened.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE or path.suffix == SUFFIX:
                return Project(path)
    inputs, errors = gather([given])
    if errors:
        raise errors[0]
    if len(inputs) > 1 or inputs[0].remote:
        return _open_album(inputs)
    with inputs[0].opened() as file:
        pages = page_names(inputs[0].name, file.pages())
        if not (path := _home(inputs[0].name, file.sha256)).exists():
            file.decode(next(iter(pages)))  # A broken file should leave no project behind.
        project = Project(path, create=True)
        known = {rubbing.page for rubbing in project.rubbings()}
        for page in sorted(pages.keys() - known):
            project.add_rubbing(pages[page], project.add_source(file), page, inputs[0].about)
    return project


def _open_album(leaves: list[Input]) -> Project:
    """Leaves that were fetched before are not fetched again, so a download that broke off can be taken up."""
    identity = hashlib.sha256(repr((leaves[0].about.get("manifest"), leaves[0].name)).encode()).hexdigest()
    project = cache(lambda: Project(path, create=True))
    path, errors = _home(leaves[0].name.removesuffix("-p001"), identity), []
    known = {rubbing.name for rubbing in project().rubbings()} if path.exists() else set()
    for number, leaf in enumerate(leaves):
        advance(f"Fetching leaf {number + 1} of {len(leaves)}", number / len(leaves))
        try:
            if leaf.name not in known:
                with leaf.opened() as file:
                    file.decode()
                    project().add_rubbing(leaf.name, project().add_source(file), 0, leaf.about)
        except Cancelled:
            raise
        except TabenError as error:
            errors.append(error)
    if errors:
        message = f"{len(errors)} of {len(leaves)} leaves could not be fetched ({errors[0]})"
        raise Incomplete(message, project()) if path.exists() else TabenError(message)
    return project()


def _home(name: str, sha256: str) -> Path:
    folder, ending = user_documents_path() / "Taben", f"-{sha256[:12]}{SUFFIX}"
    return next(folder.glob(f"*{ending}"), folder / (name[:60] + ending))


def attach(desk: Desk, path: Path, read: Callable[[Book], Transcript]) -> None:
    """Add a mask or a transcription from another program. `read` places a text that has no boxes."""
    if path.suffix.lower() in SCAN_SUFFIXES or (path.suffix.lower() == ".json" and b'"shapes"' in read_bytes(path)):
        mask = read_mask(path, desk.scan)
        return desk.paint(box := Box.around(mask), mask[box.slices], erase=False)
    known = read_transcription(path, desk.bounds, "utf-8")
    nothing = np.zeros(desk.state.damage.shape, bool)
    transcript = read(known) if isinstance(known, Book) else Transcript(known.lines, known.blanks, nothing)
    if transcript.unmatched:
        raise TabenError(f"{path}: does not fit what can be read on this rubbing")
    if not desk.take(transcript):
        raise TabenError(f"{path}: adds nothing to the characters that you have")
    return None


def open_sample() -> Project:
    """The sample, with its characters boxed and read and its damage painted, ready to restore."""
    project = open_path(resources.SAMPLE)
    [rubbing] = project.rubbings()
    if not project.steps(rubbing.id):
        scan = project.source(rubbing).decode()
        damage = read_mask(resources.SAMPLE_MASKS / "sample.png", scan)
        readings = read_readings(resources.SAMPLE_READINGS / "sample.json", Box.of(damage))
        project.record(rubbing.id, steps.set_characters(readings.characters), steps.paint(Box.of(damage), damage))
    return project
