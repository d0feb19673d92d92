"""From a file that a user picked to the project that holds it."""

from pathlib import Path

from platformdirs import user_documents_path

from taben import resources
from taben.engine.files import naming
from taben.engine.imaging.decode import ScanFile, read_mask
from taben.engine.imaging.geometry import Box
from taben.engine.text.readings import read_readings
from taben.projects.imports.inputs import page_names
from taben.projects.store import steps
from taben.projects.store.project import SUFFIX, Project

SQLITE_SIGNATURE = b"SQLite format 3\0"


def open_path(path: Path) -> Project:
    """A project is opened. A scan gets a project in Documents/Taben, and the same scan finds it there again."""
    with naming(path), path.open("rb") as opened:
        if opened.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE or path.suffix == SUFFIX:
            return Project(path)
    file = ScanFile.read(path)
    folder, ending = user_documents_path() / "Taben", f"-{file.sha256[:12]}{SUFFIX}"
    known = next(folder.glob(f"*{ending}"), None)
    pages = file.pages()
    if not known:
        file.decode(pages[0])  # A broken file should leave no project behind.
    project = Project(known or folder / (path.stem[:60] + ending), create=True)
    if not project.rubbings():
        sha256 = project.add_source(file)
        for page, name in page_names(path.stem, pages).items():
            project.add_rubbing(name, sha256, page)
    return project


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
