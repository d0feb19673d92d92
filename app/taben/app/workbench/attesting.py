"""Collating a project's rubbings: what goes on the record, the fills that it proposes, and pictures to compare."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from taben.app.workbench.desk import Desk, state_of
from taben.app.workbench.drawing import stamped
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.evidence.attesting import attested, reach
from taben.engine.evidence.collation import Better, Collation, Difference, collate
from taben.engine.evidence.eyes import Eyes
from taben.engine.evidence.impression import Impression
from taben.engine.evidence.registration import Placement
from taben.engine.evidence.warps import Warp
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Mask, Pixels, grade
from taben.engine.imaging.large import blank, shrunk
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Candidate, Character
from taben.engine.text.ids import UNREAD
from taben.projects.plates.collated import overlaid, second_in_place
from taben.projects.store import steps
from taben.projects.store.candidates import Proposal
from taben.projects.store.project import Project, Rubbing
from taben.projects.store.steps import Kind, Step

SOUND = 0.02
"""With no more of its box masked than this, the other rubbing can stand in for what is masked on this one."""
LARGEST_PICTURE, FINEST_SIDE = 3000, 96
"""Pictures are reduced to about so many pixels across, or across a character."""


class Collated(NamedTuple):
    steps: list[Step]
    """The collation, with the characters and the damage that only it shows."""
    fills: list[Candidate]


class Pictures(NamedTuple):
    """Of the whole of the first rubbing."""

    first: Pixels
    second: Pixels
    overlay: Pixels


def described(collation: Collation, difference: Difference) -> dict[str, Any]:
    placement = difference.placement
    line, place = (None, None) if placement.character is None else collation.first.witness.places[placement.character]
    return {
        "char": collation.reading(placement) or UNREAD,
        "line": line,
        "place": place,
        "box": list(placement.box),
        "other_box": list(placement.warp.box(placement.box)),
        "share": round(difference.comparison.share, 3),
        "better": difference.better,
    }


def compared(desk: Desk, other: Desk, eyes: Eyes) -> Collation:
    """Raises `DifferentStonesError`."""
    return collate(Impression(desk.witness()[0]), Impression(other.witness()[0]), eyes)


def collated(desk: Desk, other: Desk, collation: Collation) -> Collated:
    """From how they `compared`."""
    keys = desk.witness()[1]
    source = other.rubbing.cited | {"id": other.rubbing.id, "step": other.steps[-1].stamp.id}
    wanted = list(_wanted(collation))
    damage, marks = _damage(collation, wanted)
    unboxed = [placement.box for placement in wanted if placement.character is None]
    new = {key: Character(box, damaged=True) for key, box in enumerate(unboxed, desk.state.next_key)}
    placements, fills = {placement.box: placement for placement in wanted}, []
    for fill in attested(replace(collation, placements=wanted), source, damage):
        placement = placements[box := Box(*fill.provenance["box"])]
        key = desk.state.next_key + unboxed.index(box) if fill.character is None else keys[fill.character]
        more = {"attests": collation.reading(placement), "warp": _listed(placement.warp)}
        fill = replace(fill, character=key, provenance=fill.provenance | more)
        fills.append(stamped(fill, damage, desk.state.characters | new, desk.steps[-1].stamp.id))
    detail = {
        "other": source,
        "differences": [described(collation, difference) for difference in collation.differences],
        "registered": [[*placement.box, *_listed(placement.warp)] for placement in collation.placements],
    }
    found = [steps.set_characters(new).noting(found=True)] if new else []
    return Collated([Step(Kind.COLLATE, detail), *found, *marks], fills)


def keep(project: Project, rubbing: Rubbing, found: Collated, via: str) -> None:
    """A fill that was proposed before is not proposed again."""
    taken = state_of(project, rubbing).next_key
    if any(entry["key"] < taken for step in found.steps for entry in step.detail.get("characters", ())):
        raise TabenError(tr("The boxes were changed meanwhile. Collate again."))
    project.record(rubbing.id, *found.steps, via=via)
    known = [_fill_of(proposal.provenance) for proposal in project.proposals(rubbing.id) if not proposal.model]
    project.add_candidates(rubbing.id, [fill for fill in found.fills if _fill_of(fill.provenance) not in known])


def _fill_of(provenance: dict[str, Any]) -> tuple[object, ...]:
    return provenance["source"]["id"], provenance["box"], provenance["made_from"]["mask_sha256"], provenance["attests"]


def carried_again(desk: Desk, proposal: Proposal) -> Patch | None:
    """From the other rubbing as it then stood, through the recorded warp, over the same area."""
    about, patch = proposal.provenance, desk.candidate(proposal.number).patch
    desk.reload(about["made_from"]["step"])
    other = Desk(desk.project, next(r for r in desk.project.rubbings() if r.id == about["source"]["id"]))
    other.reload(about["source"]["step"])
    placement = Placement(Box(*about["box"]), _warp(about["warp"]), 1, None)
    collation = Collation(Impression(desk.witness()[0]), Impression(other.witness()[0]), [placement], [])
    (damage := blank(*desk.state.damage.shape))[patch.box.slices] = patch.area
    return next((fill.patch for fill in attested(collation, {}, damage)), None)


def pictures(desk: Desk, others: Iterator[Desk]) -> Pictures:
    """As the record has them registered. There must be some `others`."""
    first, factor = _reduced(desk, LARGEST_PICTURE)
    second, every = first.pixels.copy(), list[Placement]()
    for other in others:
        theirs, by = _reduced(other, None)
        registered = desk.state.collations[other.rubbing.id].detail["registered"]
        placements = [_scaled(Box(*row[:4]), _warp(row[4:]), factor, by) for row in registered]
        collation = Collation(first, theirs, placements, [])
        laid = second_in_place(collation)
        for box in (reach(collation, placement) for placement in placements):
            second[box.slices] = laid[box.slices]
        every += placements
    return Pictures(first.pixels, second, overlaid(Collation(first, first, every, []), second))


def _wanted(collation: Collation) -> Iterator[Placement]:
    """Where the second rubbing is the better, or is sound under the first one's mask."""
    first, second = collation.first.witness, collation.second.witness
    better = {difference.placement.box: difference.better for difference in collation.differences}
    for placement in collation.placements:
        verdict, there = better.get(placement.box), placement.warp.box(placement.box) & Box.of(second.damage)
        masked = verdict and first.damage[placement.box.slices].any() and grade(second.damage, there) <= SOUND
        if verdict in {Better.SECOND, Better.EACH} or (masked and verdict is not Better.FIRST):
            yield placement


def _damage(collation: Collation, wanted: Sequence[Placement]) -> tuple[Mask, list[Step]]:
    """The mask about those characters with what the collation shows to be lost, and the steps that add that."""
    known, marks = collation.first.witness.damage, list[Step]()
    damage = blank(*known.shape)
    for box in (reach(collation, placement) for placement in wanted):
        damage[box.slices] = known[box.slices]
    for patch in (fill.patch for fill in attested(collation, {})):
        marks += steps.paint_trimmed(patch.box, patch.area & ~damage[patch.box.slices])
        damage[patch.box.slices] |= patch.area
    return damage, [step.noting(detected=True, collated=True) for step in marks]


def _listed(warp: Warp) -> list[float]:
    return [float(number) for number in (*warp.centre, warp.unit, *warp.terms.ravel())]


def _warp(listed: Sequence[Any]) -> Warp:
    return Warp(np.array(listed[:2]), listed[2], np.reshape(listed[3:], (-1, 2)))


def _reduced(desk: Desk, largest: int | None) -> tuple[Impression, int]:
    witness = desk.witness()[0]
    sides = [character.box.side for character in witness.characters.values()]
    factor = max(1, int(np.median(sides or [0]) / FINEST_SIDE), ceil(desk.bounds.side / largest) if largest else 1)
    pixels = np.array(shrunk(witness.pixels, factor)) if largest else shrunk(witness.pixels, factor)
    characters = [Character(_divided(c.box, factor) & Box.of(pixels)) for c in witness.characters.values()]
    transcript = Transcript([characters], [], np.broadcast_to(False, pixels.shape[:2]), witness.light_strokes)
    return Impression(Witness(witness.name, pixels, transcript)), factor


def _scaled(box: Box, warp: Warp, here: int, there: int) -> Placement:
    return Placement(_divided(box, here), Warp(warp.centre / here, warp.unit / here, warp.terms / there), 1, None)


def _divided(box: Box, factor: int) -> Box:
    return Box(box.x0 // factor, box.y0 // factor, ceil(box.x1 / factor), ceil(box.y1 / factor))
