"""Exporting a whole project, as `taben export` does."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from taben.app.workbench import models
from taben.app.workbench.desk import Desk
from taben.app.workbench.exporting import Exporter, export_paths, suggested_name
from taben.app.workbench.reports import Report, guarded
from taben.engine.errors import TabenError
from taben.engine.restoring.values import Settings
from taben.projects.choices import Choices
from taben.projects.store.project import Project, Rubbing


def publish(
    path: Path, names: Sequence[str], wanted: Sequence[Choices], out: Path, settings: Settings, *, overwrite: bool
) -> Iterator[Report]:
    """Of a scan that was added more than once, the latest. Two scans of one name are told apart by their hash."""
    project, written = Project(path), set[str]()
    rubbings = list({(r.name, r.sha256, r.page): r for r in project.rubbings()}.values())
    if not rubbings or (unknown := set(names) - {rubbing.name for rubbing in rubbings}):
        raise TabenError(
            f"{path}: holds no rubbing called {min(unknown)}" if rubbings else f"{path}: holds no rubbings"
        )

    def one(desk: Desk, exporter: Exporter, choices: Choices) -> Iterator[Report]:
        if (name := suggested_name(desk, choices)).casefold() in written:
            name = f"{desk.rubbing.sha256[:8]}-{desk.rubbing.page}-{name}"
        written.add(name.casefold())
        if not overwrite and (there := next(filter(Path.exists, export_paths(out / name, choices)), None)):
            raise TabenError(f"{there}: exists; give --overwrite, or another --out")
        yield from (Report(str(path)) for path in exporter.write(out / name, choices))

    def all_of(rubbing: Rubbing) -> Iterator[Report]:
        exporter = Exporter(desk := Desk(project, rubbing), lambda request: models.restorer(settings).redraw(request))
        for choices in wanted:
            yield from guarded(rubbing.name, one(desk, exporter, choices))

    for rubbing in rubbings:
        if not names or rubbing.name in names:
            yield from guarded(rubbing.name, all_of(rubbing))
