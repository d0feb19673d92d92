"""From the files that a user picked to the project that holds them."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from platformdirs import user_documents_path

from taben import resources
from taben.app.workbench.desk import Desk
from taben.app.workbench.findings import Finding
from taben.app.workbench.marking import Stencil, mark
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.files import naming, read_bytes, safe_name
from taben.engine.imaging.decode import SUFFIXES as SCAN_SUFFIXES
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.masks import read_mask
from taben.engine.progress import Cancelled, advance
from taben.engine.text.books import Book
from taben.engine.text.readings import read_readings
from taben.projects.imports.inputs import Input, gather, is_address, page_names
from taben.projects.imports.transcriptions import read_transcription
from taben.projects.store import steps
from taben.projects.store.project import SUFFIX, Project

SQLITE_SIGNATURE = b"SQLite format 3\0"


class Incomplete(TabenError):
    """Some scans are in the project, and some are not."""

    def __init__(self, message: str, project: Project) -> None:
        super().__init__(message)
        self.project = project


def projects_folder() -> Path:
    return user_documents_path() / "Taben"


def is_project(given: str | Path) -> bool:
    if is_address(given) or (path := Path(given)).is_dir():
        return False
    with naming(path), path.open("rb") as opened:
        return opened.read(len(SQLITE_SIGNATURE)) == SQLITE_SIGNATURE or path.suffix == SUFFIX


def new_project(path: Path) -> Project:
    if path.exists():
        raise TabenError(tr("{name} exists, and a new project never replaces a file. Choose another name.", name=path))
    return Project(path, create=True)


def open_path(*given: str | Path) -> Project:
    """A project is opened. Scans, folders and manifests get a project in Documents/Taben, and find it there again."""
    if len(given) == 1 and is_project(given[0]):
        return Project(Path(given[0]))
    inputs, errors = gather(given)
    if not inputs:
        raise errors[0]
    if (first := inputs[0]).remote:
        path = _home(first.name.removesuffix("-p001"), _digest((first.about.get("manifest"), first.name)))
    elif len(inputs) == 1 and not Path(given[0]).is_dir():
        with first.opened() as file:
            path = _home(first.name, file.sha256)
    else:
        places = sorted(Path(one).resolve() for one in given)
        path = _home((places[0] if places[0].is_dir() else places[0].parent).name, _digest([*map(str, places)]))
    return _fill(path, cache(lambda: Project(path, create=True)), inputs, errors)


def add_paths(project: Project, given: Sequence[str | Path]) -> Project:
    return _fill(project.path, lambda: project, *gather(given))


def _fill(path: Path, project: Callable[[], Project], inputs: list[Input], errors: list[TabenError]) -> Project:
    """What is there is not added again, so a download that broke off can be taken up. A broken scan makes no file."""
    present = project().rubbings() if path.exists() else []
    fetched, known = {(r.name, r.about.get("manifest")) for r in present}, {(r.sha256, r.page) for r in present}
    total = len(inputs) + len(errors)
    for number, source in enumerate(inputs):
        advance("Opening", number / len(inputs))
        if source.remote and (source.name, source.about.get("manifest")) in fetched:
            continue
        try:
            with source.opened() as file:
                pages = page_names(source.name, file.pages())
                if new := [page for page in pages if source.remote or (file.sha256, page) not in known]:
                    file.decode(new[0])
                    project().add_source(file)
                for page in new:
                    project().add_rubbing(pages[page], file.sha256, page, source.about, steps.WINDOW)
                    known.add((file.sha256, page))
        except Cancelled:
            raise
        except TabenError as error:
            errors.append(error)
    if not errors:
        return project()
    if total == 1:
        raise errors[0]
    if inputs and inputs[0].remote:
        text = tr(
            "{count} of {total} leaves could not be fetched ({cause}); open the manifest again to fetch them",
            count=len(errors),
            total=total,
            cause=errors[0],
        )
    else:
        text = tr(
            "{count} of {total} scans could not be added ({cause})", count=len(errors), total=total, cause=errors[0]
        )
    raise Incomplete(text, project()) if path.exists() else TabenError(text)


def _digest(identity: object) -> str:
    return hashlib.sha256(repr(identity).encode()).hexdigest()


def _home(name: str, sha256: str) -> Path:
    folder, ending = projects_folder(), f"-{sha256[:12]}{SUFFIX}"
    return next(folder.glob(f"*{ending}"), folder / (safe_name(name[:50]) + ending))


def attach(desk: Desk, path: Path) -> Book | None:
    """Add a mask or a transcription from another program. A text with no boxes is returned, to be read against."""
    if path.suffix.lower() in SCAN_SUFFIXES or (path.suffix.lower() == ".json" and b'"shapes"' in read_bytes(path)):
        mark(desk, Stencil(desk.bounds, read_mask(path, desk.scan)))
        return None
    if isinstance(known := read_transcription(path, desk.bounds, "utf-8"), Book):
        return known
    if not (new := Finding(list(known.characters.values()), blanks=known.blanks).steps(desk.state)):
        raise TabenError(tr("{name} adds nothing to the characters that you have.", name=path))
    desk.record(*new)
    return None


def open_sample() -> Project:
    """The sample, with its characters boxed and read and its damage painted, ready to restore."""
    project = open_path(resources.SAMPLE)
    if not project.steps((rubbing := project.rubbings()[0]).id):
        damage = read_mask(resources.SAMPLE_MASKS / "sample.png", project.source(rubbing).decode())
        readings = read_readings(resources.SAMPLE_READINGS / "sample.json", Box.of(damage))
        project.record(
            rubbing.id, steps.set_characters(readings.characters), *steps.paint_all(damage), via=steps.WINDOW
        )
    return project
