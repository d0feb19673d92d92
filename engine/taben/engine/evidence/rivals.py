"""Weighing rival readings against the traces of one character, and against nothing else.

A network leans to some characters whatever it sees, and the more so the less is left. So each reading is bent onto the
traces, put under the same damage and shown to the networks too. The traces count only by how much nearer they come to
one of those pictures than to the other, and never for more than the pictures differ.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.evidence.bending import SIZE, bent
from taben.engine.evidence.eyes import Eyes
from taben.engine.evidence.glyphs import tiles_of
from taben.engine.evidence.warps import widened
from taben.engine.imaging.geometry import Box, Mask, Plane, grade, without_pits
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import NEARLY_LOST, Crop, Request
from taben.engine.text.variants import fold

DECISIVE, UNASKED = 3.5, 8.0
"""The lead that decides between two readings, and that which a character needs that nobody proposed."""
RECOGNISERS_SAY = 0.5
"""Against 1 for CINet. It picks the challenger, and so is partial."""
MOST_RIVALS = 12
LEEWAY, LARGEST_PIT, LEAST_TRACES = 5, 24, 0.015
"""Pixels of the frame by which a stroke may miss, and the area that is no stroke. The share that must show strokes."""


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    CANNOT_TELL = "cannot tell"


class Strokes(NamedTuple):
    """Over the character's frame, stretched square. The first three divide the reading's strokes."""

    agreeing: Mask
    missing: Mask
    """Where the stone is sound, and has no stroke."""
    hidden: Mask
    """Under the damage."""
    unexplained: Mask
    """Traces that the reading lacks."""


@dataclass(frozen=True)
class Rival:
    reading: str
    form: str
    """The variant of it that was fitted."""
    verdict: Verdict
    against: str
    """The reading that does best against it."""
    lead: float
    """Over that one: a weighted sum of two networks' log odds."""
    strokes: Strokes

    def described(self) -> dict[str, Any]:
        """JSON, for a provenance. Areas are shares of the reading's strokes."""
        areas = {name: int(mask.sum()) for name, mask in self.strokes._asdict().items()}
        whole = max(1, areas["agreeing"] + areas["missing"] + areas["hidden"])
        found = {name: getattr(self, name) for name in ("reading", "form", "verdict", "against", "lead")}
        return found | {name: round(area / whole, 3) for name, area in areas.items()}


@dataclass(frozen=True)
class Weighing:
    frame: Box
    """On the page."""
    damage: Mask
    """Over the frame, stretched square."""
    rivals: list[Rival]
    """In the order given."""


def checked_rivals(readings: Sequence[str]) -> list[str]:
    if not 0 < len(distinct := list(dict.fromkeys(readings))) <= MOST_RIVALS:
        raise TabenError(f"give from 1 to {MOST_RIVALS} readings, not {len(distinct)}")
    return distinct


def weigh(
    crop: Crop, readings: Sequence[str], eyes: Eyes, *, light_strokes: bool, font: Path | None = None
) -> Weighing:
    """Each reading is a character or an IDS. A lone one is weighed against the recogniser's best other."""
    readings, framing = checked_rivals(readings), Framing.of(crop, light_strokes=light_strokes)
    evidence = np.array(framing.tiles(SIZE))
    traces, under, damage = evidence[0].clip(0, 1), evidence[1], evidence[2].clip(0, 1)
    seen, words = eyes.study(evidence[None])[0], Counter(map(fold, readings))
    # The stone's spelling of a word is a match, unless it is the spelling that is in dispute.
    forms = [eyes.spelling(reading, seen) if words[fold(reading)] == 1 else reading for reading in readings]
    forms.append(eyes.challenger(readings, seen))
    fitted = [[bent(tile, traces, 1 - damage) for tile in tiles_of(form, SIZE, font)] for form in forms]
    shown = eyes.glance(np.array([(glyph * (1 - damage), under, damage) for glyphs in fitted for glyph in glyphs]))
    pictures = np.array([own.mean(0) for own in np.split(shown, np.cumsum([*map(len, fitted[:-1])]))])
    expected = eyes.expect(forms)
    expected[:, : eyes.width] *= RECOGNISERS_SAY
    leads = _leads(seen, pictures, expected)
    cut = without_pits(traces > 0.5, LARGEST_PIT)
    if grade(crop.damage, crop.box & Box.of(crop.damage)) > NEARLY_LOST or cut.mean() < LEAST_TRACES:
        leads[:] = 0

    def rival(n: int) -> Rival:
        opponents = [m for m in range(len(readings)) if m != n]
        opponents += [len(readings)] * (not opponents or bool(leads[n, -1] <= -UNASKED))
        m = min(opponents, key=lambda m: leads[n, m])
        lead, verdict = float(leads[n, m]), Verdict.CANNOT_TELL
        if lead >= DECISIVE:
            verdict = Verdict.SUPPORTED
        elif lead <= -(DECISIVE if m < len(readings) else UNASKED):
            verdict = Verdict.CONTRADICTED
        strokes = _strokes(fitted[n][0] > 0.5, cut, damage > 0.5)
        return Rival(readings[n], forms[n], verdict, [*readings, forms[-1]][m], round(lead, 1), strokes)

    return Weighing(framing.frame_on_page, damage > 0.5, [rival(n) for n in range(len(readings))])


def check(request: Request, eyes: Eyes) -> Rival | None:
    """How the reading that a restoration is to draw stands against the traces. None if it draws none."""
    if not request.reading:
        return None
    return weigh(request.crop, [request.reading], eyes, light_strokes=request.light_strokes).rivals[0]


def _leads(seen: Plane, pictures: Plane, expected: Plane) -> Plane:
    """(readings, readings): by how much the traces favour the row's over the column's."""
    axes = expected[:, None] - expected
    middles, spans = (pictures[:, None] + pictures) / 2, pictures[:, None] - pictures
    most = (axes * spans).sum(-1).clip(0)
    return np.asarray((axes * (seen - middles)).sum(-1).clip(-most, most), np.float32)


def _strokes(glyph: Mask, traces: Mask, damage: Mask) -> Strokes:
    def stray(marks: Mask, others: Mask) -> Mask:
        return without_pits(marks & ~widened(others, LEEWAY) & ~widened(damage, 1), LARGEST_PIT)

    missing = stray(glyph, traces)
    return Strokes(glyph & ~damage & ~missing, missing, glyph & damage, stray(traces, glyph))
