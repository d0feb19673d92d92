"""The plate of rival readings: each laid on the traces, stroke by stroke."""

import numpy as np

from taben.engine.evidence.rivals import Rival, Verdict, Weighing
from taben.engine.evidence.warps import blurred
from taben.engine.imaging.geometry import Box, Pixels, resize
from taben.engine.imaging.large import taken
from taben.projects.plates.finishing import Picture
from taben.projects.plates.tables import Row, table

CELL, HATCH = 320, 7
DAMAGE, AGREEING, MISSING, UNEXPLAINED = (225, 225, 225), (0, 0, 0), (200, 60, 0), (110, 175, 255)
KEY = (
    "黑：相合　紅斜線：此讀應有而石上無　淺藍：石上有而此讀無　灰底空心：在殘損之下\n"
    "Black: agrees. Hatched red: the reading has it and the stone does not. Pale blue: the stone has it and the "
    "reading does not. Hollow, on grey: under the damage."
)
VERDICTS = {
    Verdict.SUPPORTED: "殘畫相合 supported",
    Verdict.CONTRADICTED: "殘畫不合 contradicted",
    Verdict.CANNOT_TELL: "殘畫不足以斷 the traces cannot tell",
}


def rivals(pixels: Pixels, weighing: Weighing) -> Picture:
    original = taken(pixels, weighing.frame & Box.of(pixels))

    def row(rival: Rival) -> Row:
        words = f"{rival.reading}\n{VERDICTS[rival.verdict]}\n較 against {rival.against}: {rival.lead:+.1f}"
        return [(original, "原拓 original"), (laid_on_traces(weighing, rival), f"擬 fitted: {rival.form}")], words

    return table(weighing.rivals, row, KEY, columns=2, cell=CELL, words=640)


def laid_on_traces(weighing: Weighing, rival: Rival, side: int = CELL) -> Pixels:
    """RGB in the proportions of the weighing's frame, `side` pixels at the longer."""
    width, height = (
        max(1, round(side * n / weighing.frame.side)) for n in (weighing.frame.width, weighing.frame.height)
    )
    damage, agreeing, missing, hidden, unexplained = (
        resize(blurred(m, 0.8), width, height) for m in (weighing.damage, *rival.strokes)
    )
    picture, (y, x) = np.full((height, width, 3), 255, np.uint8), np.ogrid[:height, :width]
    for where, colour in (
        (damage > 0.5, DAMAGE),
        (unexplained > 0.5, UNEXPLAINED),
        ((agreeing > 0.5) | (np.abs(hidden - 0.5) < 0.3), AGREEING),
        ((missing > 0.2) & ((missing < 0.9) | ((x + y) % HATCH < HATCH / 2)), MISSING),
    ):
        picture[where] = colour
    return picture
