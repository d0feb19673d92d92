"""Learning a stone's hand from a project, keeping it there, and taking it up again for that stone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from taben.app.workbench import models
from taben.app.workbench.accounts import learning_told
from taben.app.workbench.desk import Desk
from taben.app.workbench.lending import siblings
from taben.app.workbench.reports import Report, guarded
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.learning.values import FEWEST, Learnt
from taben.engine.restoring.values import Settings
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import COMMAND_LINE, Kind, Step


def teachers(project: Project, rubbing: Rubbing) -> list[Rubbing]:
    """Those of its stone that have confirmed characters. They must have enough between them."""
    kin = siblings(project, project.kin(rubbing))
    counts = [sum(bool(character.reading) for character in one.state.characters.values()) for one in kin]
    if sum(counts) < FEWEST:
        raise TabenError(
            tr(
                "{name}: learning a hand needs {fewest} confirmed characters, and it has {count}",
                name=rubbing.stone or rubbing.name,
                fewest=FEWEST,
                count=sum(counts),
            )
        )
    return [one.rubbing for one, count in zip(kin, counts, strict=True) if count]


def learnt(path: Path, rubbings: Sequence[Rubbing], settings: Settings) -> Learnt:
    """One scan is open at a time."""
    project = Project(path)
    return models.learnt((Desk(project, rubbing).witness()[0] for rubbing in rubbings), settings)


def keep(project: Project, rubbing: Rubbing, result: Learnt, via: str) -> Step:
    if result.hand:
        project.add_hand(result.hand)
    project.catch_up()
    project.record(rubbing.id, step := Step(Kind.LEARN, result.described()), via=via)
    return step


def with_hand(settings: Settings, project: Project, rubbing: Rubbing) -> Settings:
    """As the stone's last learning left it: with none, if nothing did better then."""
    last = project.steps_of(project.kin(rubbing), Kind.LEARN)[-1:]
    sha256 = last[0].detail["hand_sha256"] if last else None
    return replace(settings, hand=project.hand(sha256)) if sha256 else settings


def learn_all(path: Path, names: Sequence[str], settings: Settings) -> Iterator[Report]:
    """As `taben learn` does: each stone of the project, or those that are named, or of which a rubbing is."""
    project = Project(path)
    rubbings = project.rubbings()
    if unknown := set(names) - {name for rubbing in rubbings for name in (rubbing.name, rubbing.stone)}:
        raise TabenError(f"{path}: holds no stone or rubbing called {min(unknown)}")
    if not rubbings:
        raise TabenError(f"{path}: holds no rubbings")

    def one(rubbing: Rubbing, name: str) -> Iterator[Report]:
        step = keep(project, rubbing, learnt(path, teachers(project, rubbing), settings), COMMAND_LINE)
        yield Report(f"{name}: {learning_told(step)}")

    wanted = [rubbing for rubbing in rubbings if not names or {rubbing.name, rubbing.stone} & set(names)]
    for rubbing in {rubbing.stone or rubbing.id: rubbing for rubbing in wanted}.values():
        yield from guarded(name := rubbing.stone or rubbing.name, one(rubbing, name))
