"""Weighing readings against the traces: the check on every restoration, and the editor's rivals, for the record."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from taben.app.workbench import models
from taben.app.workbench.desk import Desk
from taben.engine.errors import TabenError
from taben.engine.evidence.rivals import Rival, Strokes, Verdict, Weighing, check, weigh
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Candidate, Request, Settings
from taben.projects.store import marks
from taben.projects.store.steps import Kind, Step


def checked(request: Request, candidates: Sequence[Candidate], settings: Settings) -> list[Candidate]:
    """Each that draws a reading says how that stands against the traces."""
    readings = {reading for candidate in candidates if (reading := candidate.provenance.get("reading"))}
    verdicts = {}
    for reading in readings:
        eyes = models.examiner(settings)
        with suppress(TabenError):  # A reading that no font can draw cannot be weighed, and has a notice of its own.
            if rival := check(replace(request, reading=reading), eyes):
                verdicts[reading] = {"traces": rival.described()}
    return [replace(c, provenance=c.provenance | verdicts.get(c.provenance.get("reading"), {})) for c in candidates]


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
