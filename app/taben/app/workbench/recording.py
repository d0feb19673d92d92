"""Putting a run of `taben restore` on the record of a rubbing that the project may hold already."""

from collections.abc import Sequence
from dataclasses import replace

from taben.app.workbench.boxes import matcher
from taben.app.workbench.desk import Desk, state_of
from taben.app.workbench.drawing import stamped
from taben.app.workbench.findings import Finding
from taben.engine.errors import TabenError
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Candidate
from taben.projects.editions.record import UNREAD_STATES
from taben.projects.store import steps
from taben.projects.store.candidates import is_contradicted
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import COMMAND_LINE, Kind, State, Step


def record_run(
    project: Project, scan: Rubbing, transcript: Transcript, first: Sequence[Candidate], others: Sequence[Candidate]
) -> str | None:
    """`scan` says which rubbing, whose source must be stored; its id is not used. Returns what to tell the user.

    The run takes the place of earlier runs. Where the editor has worked on the rubbing, that work stands,
    and a candidate that would overrule it stays a proposal. So does one whose reading the traces contradict.
    """
    project.catch_up()
    same = [r for r in project.rubbings() if (r.name, r.sha256, r.page) == (scan.name, scan.sha256, scan.page)]
    same = same or [
        r for r in project.rubbings() if (r.sha256, r.page) == (scan.sha256, scan.page) and _edited(project, r)
    ]
    rubbing = same[-1] if same else project.add_rubbing(scan.name, scan.sha256, scan.page, scan.about)
    if (stone := scan.about.get("stone")) and stone != rubbing.stone:
        project.record(rubbing.id, steps.describe({"stone": stone}))
    earlier, inputs = project.steps(rubbing.id), steps.transcribe(transcript)
    how = {"light_strokes": transcript.light_strokes, "bare": bool(transcript.lines)}

    def keep(step: int, keys: dict[int, int | None]) -> list[int]:
        made = (
            stamped(c, transcript.damage, transcript.characters, step, **how, key=c.character)
            for c in (*first, *others)
        )
        rekeyed = [c if c.character is None else replace(c, character=keys.get(c.character, c.character)) for c in made]
        return project.add_candidates(rubbing.id, rekeyed)

    if not _edited(project, rubbing):
        numbers = keep(project.record(rubbing.id, *([steps.clear()] if earlier else []), *inputs), {})
        sound = {n: c.character for n, c in zip(numbers, first, strict=False) if not is_contradicted(c.provenance)}
        project.record(rubbing.id, steps.accept(sound, COMMAND_LINE))
        return None

    state = State.after(earlier, *transcript.damage.shape)
    if added := Finding.of(transcript, state).steps(state):
        project.record(rubbing.id, *added)
        steps.replay(added, state.damage, Box.of(state.damage))
    state = State.over(state.damage, [*earlier, *added])
    match = matcher(state.characters)
    keys = {key: match(character.box) for key, character in transcript.characters.items()}
    numbers = keep(project.set_aside(rubbing.id, *inputs), keys)
    decided = _decided(project, rubbing, earlier, state)
    free = {
        number: key
        for number, candidate in zip(numbers, first, strict=False)
        if candidate.character is not None
        and (key := keys[candidate.character]) is not None
        and key not in decided
        and not is_contradicted(candidate.provenance)
        and state.characters[key].reading in {None, candidate.provenance.get("reading")}
        and state.damage[candidate.patch.box.slices][candidate.patch.area].all()
    }
    if free:
        project.record(rubbing.id, steps.accept(free, COMMAND_LINE))
    left = len(first) - len(free)
    return (
        f"{project.path} holds the editor's work on it, so {left} restorations stay proposals there" if left else None
    )


def desk_of(project: Project, file: ScanFile, page: int) -> Desk:
    """The last rubbing of that scan that has characters."""
    project.catch_up()
    for rubbing in reversed(project.rubbings()):
        if (rubbing.sha256, rubbing.page) == (file.sha256, page) and state_of(project, rubbing).characters:
            return Desk(project, rubbing)
    raise TabenError(f"{project.path}: holds no reading of {file.name}; give it to `taben read --project` first")


def _edited(project: Project, rubbing: Rubbing) -> bool:
    worked = (step for step in project.steps(rubbing.id) if step.kind not in {Kind.DESCRIBE, Kind.SET_TEXT, Kind.LEARN})
    return any(step.stamp.via != COMMAND_LINE for step in worked)


def _decided(project: Project, rubbing: Rubbing, earlier: Sequence[Step], state: State) -> set[int | None]:
    """The characters for which the editor has accepted or rejected a restoration, or which cannot be read."""
    accepts = (step for step in earlier if step.kind is Kind.ACCEPT and step.stamp.via != COMMAND_LINE)
    judged = {entry["id"] for step in accepts for entry in step.detail["candidates"]} | state.rejected
    given_up = {key for key, character in state.characters.items() if character.state in UNREAD_STATES}
    return {proposal.character for proposal in project.proposals(rubbing.id) if proposal.number in judged} | given_up
