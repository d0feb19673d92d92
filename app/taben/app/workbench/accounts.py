"""The record in words: what each step did, and what a restoration rests on."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from taben.app.workbench.desk import state_of
from taben.app.workbench.equipment import MODELS
from taben.app.workbench.sheet import Subject, belongs
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.text.ids import UNREAD
from taben.projects.store.candidates import Proposal
from taben.projects.store.project import Project
from taben.projects.store.steps import COMMAND_LINE, Kind, Stamp, State, Step

type Account = list[tuple[str, str]]
"""Labels and values."""


def label_parts(proposal: Proposal) -> tuple[str, str]:
    """Its model and reading, and its seed. For one that is attested, the rubbing that it is from."""
    about = proposal.provenance
    if not proposal.model:
        return " ".join(filter(None, (tr("Attested"), about["attests"]))), about["source"]["rubbing"]
    sample = about.get("sample") and (
        tr("consensus") if about["sample"] == "consensus" else tr("sample {number}", number=about["sample"])
    )
    parts = (
        MODELS.get(about["model"], about["model"]),
        sample,
        proposal.reading,
        tr("touched up") if "touched_up" in about else None,
    )
    return " ".join(filter(None, parts)), tr("seed {seed}", seed=about["seed"])


def label(proposal: Proposal) -> str:
    return ", ".join(label_parts(proposal))


def signature(stamp: Stamp) -> str:
    return f"{stamp.author}, {_when(stamp.at)}" + (f", {tr('command line')}" if stamp.via == COMMAND_LINE else "")


def account(proposal: Proposal, steps: Sequence[Step], state: State, proposals: Sequence[Proposal]) -> Account:
    """`steps` and `state` are the rubbing's, and `proposals` all its candidates."""
    about = proposal.provenance
    subject: Subject = proposal.box if proposal.character is None else proposal.character
    rivals = [other for other in proposals if other != proposal and belongs(other, subject, state.characters)]
    rows = [(tr("Candidate"), f"#{proposal.number}, {_when(proposal.at)}"), _decision(proposal, steps, state)]
    if touched := about.get("touched_up"):
        text = tr("by {by}, from #{original}; strokes of the brush: {strokes}", **touched)
        rows.append((tr("Touched up by hand"), text))
    rows += _drawing(proposal, state) if proposal.model else _attestation(proposal)
    rows += [] if proposal.character is None else grounds(state, proposal.character)
    rows += [
        (tr("Rejected"), _listed([other for other in rivals if other.number in state.rejected])),
        (tr("Not chosen"), _listed([other for other in rivals if other.number not in state.rejected])),
    ]
    return [(name, value) for name, value in rows if value]


def grounds(state: State, key: int) -> Account:
    """What has been tested of a character. The page's self-test stands in where it has none of its own."""
    rows = [(tr("Rival readings"), rivals_told(state.weighings[key]))] if key in state.weighings else []
    if key in state.self_tests:
        rows.append((tr("Self-test"), self_test_told(state.self_tests[key])))
    elif None in state.self_tests:
        rows.append((tr("Self-test of the page"), self_test_told(state.self_tests[None])))
    return rows


def verdict_told(rival: Mapping[str, Any]) -> str:
    """Of a rival as it is described."""
    words = {
        "supported": tr("supported"),
        "contradicted": tr("contradicted"),
        "not contradicted": tr("not contradicted"),
    }
    verdict = words.get(rival["verdict"])
    return tr("{verdict} ({lead:+.1f} against {against})", **dict(rival, verdict=verdict or tr("cannot tell")))


def strokes_told(rival: Mapping[str, Any]) -> str:
    return tr("{agreeing:.0%} of its strokes agree, {missing:.0%} are missing, {hidden:.0%} lie under damage", **rival)


def rivals_told(step: Step) -> str:
    return "; ".join(f"{rival['reading']}: {verdict_told(rival)}" for rival in step.detail["rivals"])


def self_test_told(step: Step) -> str:
    trials, (low, high) = step.detail["trials"], step.detail["interval"]
    return tr(
        "{right} of {count} read rightly under {grade:.0%} damage ({rate:.0%}; 95% interval {low:.0%} to {high:.0%}), "
        "and strokes overlap by {overlap:.2f}",
        **step.detail,
        right=sum(trial["right"] for trial in trials),
        count=len(trials),
        low=low,
        high=high,
    )


def learning_told(step: Step) -> str:
    detail = step.detail
    reading = tr("reading {before:.0%} before and {after:.0%} after, in {trials} trials", **detail["reader"])
    restoring = tr("stroke overlap {before:.2f} before and {after:.2f} after, in {trials} trials", **detail["restorer"])
    parts = (
        tr("{figures}, so it is used", figures=told)
        if outcome["better"]
        else tr("{figures}, so it is not used", figures=told)
        for told, outcome in ((reading, detail["reader"]), (restoring, detail["restorer"]))
        if outcome["trials"]
    )
    return "; ".join([tr("learnt the hand from {characters} characters", **detail), *parts])


def _attestation(proposal: Proposal) -> Account:
    source = proposal.provenance["source"]
    return [
        (tr("Evidence"), tr("attested by {rubbing}, at {box}; no model drew it", **source)),
        (tr("Source"), f"SHA-256 {source['sha256']}"),
        (tr("Mask"), _mask(proposal)),
        (tr("Reading"), proposal.provenance["attests"] or tr("none")),
    ]


def _mask(proposal: Proposal) -> str:
    made = proposal.provenance.get("made_from")
    return f"{list(proposal.box)}" + (f", SHA-256 {made['mask_sha256']}" if made else "")


def _drawing(proposal: Proposal, state: State) -> Account:
    about, traces = proposal.provenance, proposal.provenance.get("traces", {})
    stand = [*([verdict_told(traces)] if traces else ()), *([strokes_told(traces)] if "hidden" in traces else ())]
    return [
        (tr("Model"), label(proposal)),
        (tr("Weights"), about["weights_sha256"]),
        (tr("Learnt hand"), about.get("hand_sha256", "")),
        (tr("Device"), about["device"]),
        (
            tr("Settings"),
            ", ".join(f"{name} {value}" for name, value in about["settings"].items() if value is not None),
        ),
        (tr("Seed"), str(about["seed"])),
        (tr("Mask"), _mask(proposal)),
        (tr("Reading"), _reading(proposal)),
        (tr("Traces"), "; ".join(stand)),
        (tr("Evidence"), "; ".join(_evidence(proposal, state)) or tr("the traces alone")),
        (tr("Disagreement"), tr("{disputed:.0%} of its pixels", **about["doubt"]) if "doubt" in about else ""),
    ]


def acts(steps: Sequence[Step]) -> Iterator[tuple[Stamp, str]]:
    """What was done, with the steps of one act told together."""
    starts = [number for number, step in enumerate(steps) if not (number and step.stamp.joined)]
    for start, end in zip(starts, [*starts[1:], len(steps)], strict=False):
        yield steps[start].stamp, "; ".join(dict.fromkeys(map(_told, steps[start:end])))


def log(path: Path, names: Sequence[str]) -> Iterator[str]:
    """For each rubbing: every act, those that were undone too, and then each restoration in force."""
    project = Project(path)
    rubbings, by_rubbing, standing = project.rubbings(), dict[int, list[Step]](), set[int]()
    if unknown := set(names) - {rubbing.name for rubbing in rubbings}:
        raise TabenError(f"{path}: holds no rubbing called {min(unknown)}")
    for step, in_force in project.history():
        by_rubbing.setdefault(step.stamp.rubbing or step.stamp.id, []).append(step)
        standing |= {step.stamp.id} if in_force else set()
    for rubbing in (rubbing for rubbing in rubbings if not names or rubbing.name in names):
        yield f"{rubbing.name} (page {rubbing.page + 1} of the scan {rubbing.sha256})"
        yield from (f"  {name}: {value}" for name, value in rubbing.about.items())
        for stamp, text in acts(steps := by_rubbing[rubbing.id]):
            yield f"  step {stamp.id}, {signature(stamp)}: {text}{'' if stamp.id in standing else ' (not in force)'}"
        state, proposals = state_of(project, rubbing), project.proposals(rubbing.id)
        places = {key: (n, at) for n, line in enumerate(state.lines(), 1) for at, key in enumerate(line, 1)}
        steps = [step for step in steps if step.stamp.id in standing]
        for proposal in (proposal for proposal in proposals if proposal.number in state.accepted):
            place = None if proposal.character is None else places[proposal.character]
            yield f"  restoration of column {place[0]}, character {place[1]}" if place else "  restoration of a hole"
            yield from (f"    {name}: {value}" for name, value in account(proposal, steps, state, proposals))


def _when(at: str) -> str:
    return at.replace("T", " ").replace("+00:00", " UTC")


def _decision(proposal: Proposal, steps: Sequence[Step], state: State) -> tuple[str, str]:
    for step in reversed(steps):
        accepting = step.kind is Kind.ACCEPT and any(e["id"] == proposal.number for e in step.detail["candidates"])
        if accepting and proposal.number in state.accepted:
            return tr("Accepted by"), signature(step.stamp) + _in_bulk(step)
        if step.kind is Kind.REJECT and step.detail["candidate"] == proposal.number:
            return tr("Rejected by"), signature(step.stamp)
    return tr("Decision"), tr("none; it is a proposal")


def _in_bulk(step: Step) -> str:
    return tr(" (with all above {share:.0%})", share=step.detail["above"]) if "above" in step.detail else ""


def _reading(proposal: Proposal) -> str:
    if not proposal.reading:
        return tr("none")
    if proposal.provenance["reading_from"] == "user":
        return tr("{reading}, given by the editor", reading=proposal.reading)
    return tr("{reading}, read by Taben", reading=proposal.reading)


def _evidence(proposal: Proposal, state: State) -> Iterator[str]:
    made = proposal.provenance.get("made_from", {})
    for guide in proposal.provenance.get("guides", ()):
        if "same_hand" in guide and "rubbing" in guide:
            told = tr("the same character on {rubbing}, at {same_hand}", **guide)
            yield tr("{guide}, chosen by the editor", guide=told) if "chosen" in guide else told
        elif "same_hand" in guide:
            yield tr("the same character on this rubbing, at {box}", box=guide["same_hand"])
        elif "borrowed" in guide:
            yield from (
                tr("the component {component} of {from} on this rubbing, at {box}", **one) for one in guide["borrowed"]
            )
        elif "font" in guide:
            yield tr("the font {name}", name=guide["font"])
        else:
            yield ", ".join(f"{name} {value}" for name, value in guide.items())
    cited = None if proposal.character is None else state.citations.get(proposal.character)
    ranked = made.get("ranked", proposal.guesses)
    if source := cited or (ranked and ranked[0][0] == proposal.reading and made.get("parallel")):
        yield tr("the parallel in {source}", source=source)
    if ranked:
        yield tr("read as {ranked}", ranked=", ".join(f"{reading} {chance:.0%}" for reading, chance in ranked))


def _listed(proposals: Sequence[Proposal]) -> str:
    return "; ".join(f"#{proposal.number} {label(proposal)}" for proposal in proposals)


def _told(step: Step) -> str:
    detail = step.detail
    match step.kind:
        case Kind.ADD_RUBBING:
            return tr("added the scan")
        case Kind.DESCRIBE:
            return tr("described it: {text}", text=", ".join(f"{k} {v!r}" for k, v in detail["about"].items()))
        case Kind.SET_TEXT:
            return tr("gave its known text")
        case Kind.CLEAR:
            return tr("began afresh")
        case Kind.SET_CHARACTERS if detail.get("found"):
            return tr("read characters: {count}", count=len(detail["characters"]))
        case Kind.SET_CHARACTERS if len(detail["characters"]) > 8:
            return tr("set characters: {count}", count=len(detail["characters"])) + _in_bulk(step)
        case Kind.SET_CHARACTERS:
            return tr("set {text}", text=", ".join(map(_character, detail["characters"]))) + _in_bulk(step)
        case Kind.REMOVE_CHARACTER:
            return tr("removed a box")
        case Kind.ARRANGE:
            return tr("set the order")
        case Kind.WEIGH:
            return tr("weighed the readings at {box}: {rivals}", box=detail["box"], rivals=rivals_told(step))
        case Kind.CHOOSE_EXEMPLAR if detail["exemplar"]:
            return tr("chose the {reading} on {rubbing}, at {box}, as a guide", **detail, **detail["exemplar"])
        case Kind.CHOOSE_EXEMPLAR:
            return tr("left the choice of a guide to Taben")
        case Kind.SELF_TEST:
            return tr("ran a self-test: {result}", result=self_test_told(step))
        case Kind.COLLATE:
            return tr(
                "collated it with {rubbing}; registered: {shared}; differing: {differing}",
                rubbing=detail["other"]["rubbing"],
                shared=len(detail["registered"]),
                differing=" ".join(entry["char"] for entry in detail["differences"]) or tr("none"),
            )
        case Kind.LEARN:
            return learning_told(step)
        case Kind.PAINT | Kind.ERASE if detail.get("detected"):
            return tr("detected damage")
        case Kind.PAINT:
            return tr("marked damage")
        case Kind.ERASE:
            return tr("erased damage")
        case Kind.ACCEPT:
            numbers = ", ".join(f"#{entry['id']}" for entry in detail["candidates"])
            return tr("accepted {numbers}", numbers=numbers or tr("none")) + _in_bulk(step)
        case Kind.REJECT:
            return tr("rejected #{number}", number=detail["candidate"])
        case Kind.WITHDRAW:
            return tr("withdrew #{number}", number=detail["candidate"])


def _character(entry: dict[str, Any]) -> str:
    more = (entry.get("state"), entry.get("citation"), entry.get("note") and repr(entry["note"]))
    return " ".join(filter(None, (entry["reading"] or UNREAD, str(entry["box"]), *more)))
