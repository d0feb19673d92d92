"""The sheet of disputed characters: for each, the original, its candidates, its reading and the evidence."""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Pixels, resize
from taben.engine.imaging.large import assemble
from taben.engine.imaging.scan import Scan, colours
from taben.engine.progress import advance
from taben.engine.restoring.values import Candidate, State
from taben.projects.editions.record import Entry, Record
from taben.projects.plates.finishing import Picture
from taben.projects.plates.lettering import Lettering
from taben.projects.plates.restored import ATTESTED, marked_by_evidence, patched
from taben.projects.plates.rivals import VERDICTS
from taben.projects.store.candidates import is_attested

CELL, GAP, EM, CANDIDATES, ROWS_A_PAGE = 340, 16, 28, 3, 6
WIDTH, ROW = (CANDIDATES + 3) * (CELL + GAP), CELL + 110
DISPUTED = {
    State.UNCLEAR: "存疑 unclear",
    State.SUPPLIED: "補 supplied",
    State.ILLEGIBLE: "不可辨 illegible",
    State.LOST: "泐 lost",
}


def disputed(scan: Scan, record: Record, candidates_of: Callable[[int], Sequence[Candidate]]) -> Picture:
    """`candidates_of` a character gives the accepted one first."""
    chosen = [(line, place, entry) for line, place, entry in record.numbered() if entry.state in DISPUTED]
    if not chosen:
        raise TabenError(f"{record.name}: no character is disputed")
    lettering = Lettering(EM)
    drawn = [() if entry.key is None else candidates_of(entry.key)[:CANDIDATES] for _, _, entry in chosen]
    evidence = GAP + (max(map(len, drawn)) + 1) * (CELL + GAP)

    def row(number: int) -> Pixels:
        advance("Composing", number / len(chosen))
        line, place, entry = chosen[number]
        canvas = ImageDraw.Draw(image := Image.new("RGB", (WIDTH, ROW), "white"))
        view = entry.box.grown(entry.box.side // 6) & Box.of(scan.pixels)
        for column, candidate in enumerate([None, *drawn[number]]):
            pixels = patched(scan.pixels, marked_by_evidence(candidate) if candidate else [], view)
            image.paste(_cell(pixels), (x := GAP + column * (CELL + GAP), GAP))
            lettering.write(canvas, x, GAP + CELL, lettering.wrapped(_label(candidate, entry), CELL)[:2])
        lettering.write(
            canvas, evidence, GAP, lettering.wrapped(_evidence(line, place, entry), WIDTH - evidence - GAP)[:10]
        )
        canvas.line((GAP, ROW - 1, WIDTH - GAP, ROW - 1), "grey")
        return np.asarray(image)

    pixels = assemble(map(row, range(len(chosen))), ROW * len(chosen))
    attested = {is_attested(candidate.provenance) for some in drawn for candidate in some}
    remark = "\n".join(["存疑字表 Disputed characters", *[ATTESTED] * (True in attested)])
    return Picture(Scan(pixels), False in attested, False in attested, remark, ROWS_A_PAGE * ROW)


def _cell(pixels: Pixels) -> Image.Image:
    zoom, tones = CELL / max(pixels.shape[:2]), colours(pixels) * (255 / np.iinfo(pixels.dtype).max)
    sized = resize(tones, *(max(1, round(zoom * n)) for n in pixels.shape[1::-1]))
    return Image.fromarray(sized.clip(0, 255).astype(np.uint8))


def _label(candidate: Candidate | None, entry: Entry) -> str:
    if not candidate:
        return "原拓 original"
    about = candidate.provenance
    label = (
        "據他本 attested" if is_attested(about) else f"{about['reading'] or '□'} {about['model']}, seed {about['seed']}"
    )
    return f"{label}\n採用 accepted" if about == entry.restored else label


def _evidence(line: int, place: int, entry: Entry) -> str:
    lines = [
        f"第 {line} 行第 {place} 字 (line {line}, place {place})",
        f"{entry.reading or '□'}　{DISPUTED[entry.state]}",
    ]
    if entry.guess:
        lines.append(
            "程式所釋 model: "
            + "  ".join(f"{reading}{chance:.0%}" for reading, chance in entry.guess.ranked if chance >= 0.01)
        )
        lines += [f"參校 parallel: {entry.guess.source}"] if entry.guess.source else []
    elif entry.reading:
        lines.append("整理者所釋 read by the editor")
    if entry.attested:
        lines.append(f"據他本補 attested by: {entry.attested}")
    elif entry.restored:
        guides = (
            "同碑部件 its components" if "borrowed" in guide else guide.get("font", "同碑之字 this stone")
            for guide in entry.restored["guides"]
        )
        lines.append(f"參照 guide: {', '.join(dict.fromkeys(guides)) or '無 none'}")
        if traces := entry.restored.get("traces"):
            lines.append(VERDICTS.get(traces["verdict"], "殘畫未見不合 not contradicted"))
    return "\n".join([*lines, entry.note or ""])
