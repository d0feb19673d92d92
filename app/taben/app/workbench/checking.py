"""Weighing readings against the traces: the check on every restoration, and the editor's rivals, for the record."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from taben.app.workbench import models
from taben.app.workbench.desk import Desk
from taben.engine.errors import TabenError
from taben.engine.evidence.bending import SIZE
from taben.engine.evidence.eyes import Eyes
from taben.engine.evidence.rivals import Rival, Strokes, Verdict, Weighing, check, weigh
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Candidate, Request, Settings
from taben.projects.store import marks
from taben.projects.store.steps import Kind, Step

UNCONTRADICTED = "not contradicted"
IN_DOUBT = -2.0
"""The lead at a glance. It is well short of that which contradicts, since fitting moves it."""


def checked(
    request: Request, candidates: Sequence[Candidate], settings: Settings, *, briefly: bool = False
) -> list[Candidate]:
    """Each that draws a reading says how that stands against the traces.

    `briefly`, a reading is fitted to them only if one glance puts it in doubt, and is otherwise `UNCONTRADICTED`.
    """
    verdicts: dict[str | None, dict[str, Any]] = {}
    for reading in {reading for candidate in candidates if (reading := candidate.provenance.get("reading"))}:
        eyes, drawing = models.examiner(settings), replace(request, reading=reading)
        with suppress(TabenError):  # A reading that no font can draw cannot be weighed, and has a notice of its own.
            if briefly and (glanced := _glanced(drawing, reading, eyes))["lead"] >= IN_DOUBT:
                verdicts[reading] = {"traces": glanced}
            elif rival := check(drawing, eyes):
                verdicts[reading] = {"traces": rival.described()}
    return [replace(c, provenance=c.provenance | verdicts.get(c.provenance.get("reading"), {})) for c in candidates]


def _glanced(request: Request, reading: str, eyes: Eyes) -> dict[str, Any]:
    tiles = Framing.of(request.crop, light_strokes=request.light_strokes).tiles(SIZE)
    (seen,) = eyes.glance(np.array([tiles]))
    own, other = eyes.expect([eyes.spelling(reading, seen), against := eyes.challenger([reading], seen)]) @ seen
    return {"reading": reading, "verdict": UNCONTRADICTED, "against": against, "lead": round(float(own - other), 1)}


def weighed(desk: Desk, key: int, readings: Sequence[str], settings: Settings) -> Step:
    """Its data are the damage and each rival's strokes, so that the window can show them with no model."""
    box, request = desk.character(key).box, desk.page().portrait(key, 0)
    eyes = models.examiner(settings)
    weighing = weigh(request.crop, readings, eyes, light_strokes=request.light_strokes, font=settings.guide_font)
    masks = np.vstack([weighing.damage, *(mask for rival in weighing.rivals for mask in rival.strokes)])
    detail = {"key": key, "box": list(box), "frame": list(weighing.frame), "size": len(weighing.damage)}
    return Step(Kind.WEIGH, detail | {"rivals": [rival.described() for rival in weighing.rivals]}, marks.packed(masks))


def weighing_of(step: Step) -> Weighing:
    size, described, parts = step.detail["size"], step.detail["rivals"], len(Strokes._fields)
    masks = np.zeros(((1 + parts * len(described)) * size, size), bool)
    marks.lay(step.data or b"", Box.of(masks), masks, value=True)
    rivals = [
        Rival(one["reading"], one["form"], Verdict(one["verdict"]), one["against"], one["lead"], Strokes(*strokes))
        for one, strokes in zip(described, masks[size:].reshape(-1, parts, size, size), strict=True)
    ]
    return Weighing(Box(*step.detail["frame"]), masks[:size], rivals)
