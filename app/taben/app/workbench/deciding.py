"""Accepting and rejecting. Until then, what a model reads or draws is only a proposal."""

from collections.abc import Sequence

from taben.app.workbench.desk import Desk
from taben.app.workbench.sheet import Sheet, Subject, is_unsettled
from taben.app.workbench.transcribing import reading_steps, state_steps
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Character
from taben.projects.store import steps
from taben.projects.store.candidates import Proposal
from taben.projects.store.steps import WINDOW, Step


def accept(desk: Desk, subject: Subject, number: int | None) -> None:
    """The candidate and the reading that it draws. With no candidate, Taben's reading alone."""
    sheet = desk.sheet()
    if sheet.has(subject):
        desk.record(*_accepting(desk, sheet, subject, sheet.proposals[number] if number else None))


def reject(desk: Desk, number: int) -> None:
    """One that was accepted is taken out of the picture."""
    if number not in desk.state.rejected:
        desk.record(steps.reject(number))


def confidence(character: Character) -> float:
    """In its reading. The editor's own is certain."""
    return 1.0 if character.reading else character.guess.ranked[0][1] if character.guess else 0.0


def above(sheet: Sheet, least: float) -> dict[int, Proposal | None]:
    """The doubtful characters whose reading is at least so likely, each with its candidate, if it has one.

    One whose reading the traces contradict, or another rubbing does, is left for the editor to look at.
    """
    found = {}
    for key in sheet.doubtful:
        if not isinstance(key, Box) and confidence(character := sheet.state.characters[key]) >= least:
            reading = character.taken_for(least)
            fitting = [p for p in sheet.pending(key) if not p.model or (reading and p.reading == reading)]
            proposal = max(fitting, key=lambda p: p.precedence, default=None)
            if reading and (_bears_out(sheet, proposal, reading) if proposal else is_unsettled(character)):
                found[key] = None if sheet.accepted(key) else proposal
    return found


def _bears_out(sheet: Sheet, proposal: Proposal, reading: str) -> bool:
    return not sheet.against(proposal) and proposal.provenance.get("attests") in {None, reading}


def accept_above(desk: Desk, least: float) -> int:
    """As one act. Returns how many."""
    chosen = above(desk.sheet(), least)
    new = reading_steps(desk, {key: desk.character(key).taken_for(least) for key in chosen})
    if drawn := {proposal.number: proposal.character for proposal in chosen.values() if proposal}:
        new.append(steps.accept(drawn, WINDOW))
    desk.record(*(step.noting(above=least) for step in new))
    return len(chosen)


def confirm(desk: Desk, keys: Sequence[int]) -> int:
    """Taben's readings of those that are in no doubt become the editor's, as one act. Returns how many."""
    sheet = desk.sheet()
    unread = (key for key in keys if sheet.has(key) and not desk.character(key).reading and key not in sheet.doubtful)
    readings = {key: reading for key in unread if (reading := sheet.entries[key].reading)}
    desk.record(*reading_steps(desk, readings))
    return len(readings)


def accept_fills(desk: Desk, numbers: Sequence[int]) -> int:
    """Attested candidates, one for each character, as one act. Returns how many."""
    sheet = desk.sheet()
    fills = [(p.character, p) for n in numbers if (p := sheet.proposals[n]).character in sheet.state.characters]
    desk.record(*(step for key, fill in fills if key is not None for step in _accepting(desk, sheet, key, fill)))
    return len(fills)


def _accepting(desk: Desk, sheet: Sheet, subject: Subject, proposal: Proposal | None) -> list[Step]:
    new, before = [], sheet.accepted(subject)
    if isinstance(subject, Box):
        new += [steps.withdraw(before.number)] if before and proposal and before != proposal else []
    elif proposal and (attests := proposal.provenance.get("attests")) and not desk.character(subject).reading:
        new += reading_steps(desk, {subject: attests}, proposal.provenance["source"]["rubbing"])
    elif reading := (proposal and proposal.reading) or desk.character(subject).taken_for():
        new += reading_steps(desk, {subject: reading})
    elif is_unsettled(desk.character(subject)):
        new += state_steps(desk, subject, sheet.entries[subject].state)
    if proposal and proposal != before:
        new.append(steps.accept({proposal.number: proposal.character}, WINDOW))
    return new
