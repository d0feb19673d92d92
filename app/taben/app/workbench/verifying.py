"""Checking a project's hashes, and drawing its restorations again, as `taben verify` does."""

import hashlib
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from taben import resources
from taben.app.workbench.accounts import label
from taben.app.workbench.attesting import carried_again
from taben.app.workbench.desk import Desk, state_of
from taben.app.workbench.drawing import draw, request_for
from taben.app.workbench.equipment import MODELS
from taben.app.workbench.lending import Loans
from taben.app.workbench.reports import Report
from taben.app.workbench.sheet import Subject
from taben.engine.errors import TabenError
from taben.engine.files import read_bytes
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.tone import grey
from taben.engine.progress import advance
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Schedule, Settings
from taben.projects.store.candidates import Proposal
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import Kind

LEAST_OVERLAP, GREATEST_DIFFERENCE = 0.9, 0.04
"""For close: the IoU of the strokes, and the mean difference of tone, from 0 to 1."""


class Verdict(StrEnum):
    IDENTICAL = "identical"
    CLOSE = "close"
    DIFFERENT = "different"
    NO_WEIGHTS = "made with weights that are not here"
    NO_FONT = "made with a guide font that is not here"


def verify(path: Path, weights: Sequence[Path], settings: Settings, *, rerun: bool) -> Iterator[Report]:
    """Only a hash that does not match is a failure. `weights` are tried besides the shipped ones."""
    project = Project(path)
    if (yield from _hashes(project)) and rerun:
        shipped = filter(Path.exists, map(resources.shipped_weights, MODELS))
        at_hand = {hashlib.sha256(read_bytes(file)).hexdigest(): file for file in (*shipped, *weights)}
        counts: Counter[Verdict] = Counter()
        for rubbing in project.rubbings():
            for proposal, verdict in _reruns(project, rubbing, at_hand, settings):
                counts[verdict] += 1
                before = ", before it was touched up by hand" if "touched_up" in proposal.provenance else ""
                yield Report(f"{rubbing.name}: #{proposal.number} {label(proposal)}: {verdict}{before}")
        yield Report(f"Restorations: {', '.join(f'{n} {verdict}' for verdict, n in counts.items()) or 'none'}")


def compared(stored: Patch, again: Patch) -> Verdict:
    if stored.box != again.box or not np.array_equal(stored.area, again.area):
        return Verdict.DIFFERENT
    if np.array_equal(stored.pixels, again.pixels):
        return Verdict.IDENTICAL
    alike = (stored.strokes & again.strokes).sum() >= LEAST_OVERLAP * (stored.strokes | again.strokes).sum()
    apart = np.abs(grey(stored.pixels) - grey(again.pixels))[stored.area].mean()
    return Verdict.CLOSE if alike and apart <= GREATEST_DIFFERENCE else Verdict.DIFFERENT


def _hashes(project: Project) -> Generator[Report, None, bool]:
    """Returns whether all hold."""
    counts: Counter[tuple[str, bool | None]] = Counter()
    for kind, number, holds in project.check_seals():
        counts[kind, holds] += 1
        if holds is False:
            yield Report(
                f"{project.path}: {kind} {number} is not as it was written; its hash does not match", failed=True
            )
    if counts["step", False]:
        return False  # The steps say which scans there are.
    for rubbing in {rubbing.sha256: rubbing for rubbing in project.rubbings()}.values():
        try:
            project.source(rubbing)
            counts["scan", True] += 1
        except TabenError as error:
            counts["scan", False] += 1
            yield Report(str(error), failed=True)
    for sha256 in {step.detail["hand_sha256"] for step, _ in project.history() if step.kind is Kind.LEARN} - {None}:
        try:
            project.hand(sha256)
        except TabenError as error:
            counts["hand", False] += 1
            yield Report(str(error), failed=True)
    yield Report("Hashes that match: " + ", ".join(f"{counts[k, True]:,} {k}s" for k in ("scan", "step", "candidate")))
    if unsealed := counts["step", None] + counts["candidate", None]:
        yield Report(f"{unsealed:,} steps and candidates are from format 1, which kept no hash of them", notice=True)
    return not any(counts[kind, False] for kind in ("scan", "candidate", "hand"))


def _reruns(
    project: Project, rubbing: Rubbing, at_hand: dict[str, Path], settings: Settings
) -> Iterator[tuple[Proposal, Verdict]]:
    if not (accepted := state_of(project, rubbing).accepted):
        return
    desk, loans = Desk(project, rubbing), Loans(project)
    accepts = (step for step in desk.steps if step.kind is Kind.ACCEPT)
    accepted_at = {entry["id"]: step.stamp.id for step in accepts for entry in step.detail["candidates"]}
    for done, number in enumerate(accepted):
        advance("Restoring", done / len(accepted))
        about = (proposal := desk.proposals[number]).provenance
        font = about.get("settings", {}).get("guide_font")
        if not proposal.model:
            again = carried_again(desk, proposal)
            yield proposal, compared(desk.candidate(number).patch, again) if again else Verdict.DIFFERENT
        elif about["weights_sha256"] not in at_hand:
            yield proposal, Verdict.NO_WEIGHTS
        elif font and not (settings.guide_font and settings.guide_font.stem == font):
            yield proposal, Verdict.NO_FONT
        else:
            own = Settings(
                about["model"], at_hand[about["weights_sha256"]], settings.device, font and settings.guide_font
            )
            original = desk.proposals[about.get("touched_up", {}).get("original", number)]
            yield proposal, _rerun(desk, loans, original, accepted_at[number], own)


def _rerun(desk: Desk, loans: Loans, proposal: Proposal, accepted_at: int, settings: Settings) -> Verdict:
    """Format 1 did not name a candidate's step, and let it be accepted only while the state was the same."""
    made = proposal.provenance.get("made_from", {})
    desk.reload(made.get("step", accepted_at))
    page = Page(desk.scan.pixels, desk.state.damage, desk.state.characters, light_strokes=made.get("light_strokes"))
    key = made.get("key", proposal.character)
    subject: Subject = proposal.box if key is None else key
    about, bare = proposal.provenance, settings.model != "orpaint" or made.get("bare", False)
    if not (request := request_for(page, subject, about["seed"], bare=bare)):
        return Verdict.DIFFERENT
    repaint = Schedule(*about["settings"]["repaint"]) if "repaint" in about["settings"] else None
    hand = desk.project.hand(about["hand_sha256"]) if "hand_sha256" in about else None
    drawn = draw(loans.lent(request, about.get("exemplars", ())), replace(settings, repaint=repaint, hand=hand))
    again = next(candidate for candidate in drawn if candidate.provenance.get("sample") == about.get("sample"))
    return compared(desk.candidate(proposal.number).patch, again.patch)
