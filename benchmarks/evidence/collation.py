"""Collate each damaged page, distorted, with its intact self: python -m benchmarks.evidence.collation BENCH

Both are read from their pixels alone. Then each page is offered the distorted copies of other stones.
After BENCH, `--fill` also fills each damaged page from a distorted copy of the intact one, which takes as long again.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.evidence.distortion import distorted
from benchmarks.evidence.pages import Labelled, labelled_pages
from taben.app.workbench import models
from taben.app.workbench.models import examiner
from taben.engine.errors import TabenError
from taben.engine.evidence.attesting import attested
from taben.engine.evidence.collation import Better, Collation, collate
from taben.engine.evidence.impression import Impression
from taben.engine.evidence.registration import DifferentStonesError, register
from taben.engine.evidence.warps import Points, grid
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.restoring.values import Settings
from taben.projects.plates.restored import patched

STRANGERS = 3
SETTINGS = Settings()


def impression(pixels: Pixels) -> Impression:
    return Impression(Witness("page", pixels, models.reader(SETTINGS).read(pixels)))


def scored(page: Labelled, collation: Collation, back: Callable[[Points], Points]) -> dict[str, list[float]]:
    """`back` is the true map from the collation's first rubbing to its second."""
    found, height = defaultdict[str, list[float]](list), np.median([c.box.height for c in page.characters])
    for placement in collation.placements:
        points = grid(placement.box, 8, 8)
        found["error"].append(np.linalg.norm(placement.warp(points) - back(points), axis=-1).mean() / height)
    placed = [p.warp.box(p.box) for p in collation.placements]
    listed = {d.placement.warp.box(d.placement.box): d.better for d in collation.differences}
    for key, character in enumerate(page.characters):
        box = character.box
        found["registered"].append(any(_on(box, other) for other in placed))
        verdicts = [better for other, better in listed.items() if _on(box, other)]
        if key in page.hidden:
            found["planted differences listed"].append(bool(verdicts))
            found["of those, the intact judged better"] += [verdicts[0] is Better.SECOND] if verdicts else []
            found["of those, the damaged judged better"] += [verdicts[0] is Better.FIRST] if verdicts else []
        elif not page.mask[box.slices].any():
            found["untouched characters listed"].append(bool(verdicts))
    return found


def filled(page: Labelled, random: np.random.Generator) -> list[float]:
    """The stroke IoU of each hidden character, filled with no mask from a distorted copy of the intact page."""
    copy, _ = distorted(page.intact, float(np.median([c.box.height for c in page.characters])), random)
    fills = []
    with suppress(TabenError):
        fills = attested(collate(impression(page.damaged), impression(copy), examiner(SETTINGS)), {})
    result = patched(page.damaged, [fill.patch for fill in fills], Box.of(page.damaged))
    return [page.stroke_iou(result, page.characters[key].box) for key in page.hidden]


def _on(box: Box, other: Box) -> bool:
    return (box & other).area > max(box.area, other.area) / 3


def main(bench: Path, *, fill: bool) -> None:
    totals, pairs = defaultdict[str, list[float]](list), []
    for seed, page in enumerate(labelled_pages(bench)):
        random = np.random.default_rng(seed)
        copy, back = distorted(page.damaged, float(np.median([c.box.height for c in page.characters])), random)
        if fill:
            totals["stroke IoU when filled"] += filled(page, random)
        try:
            pairs.append((page.work, first := impression(copy), second := impression(page.intact)))
            started = time.perf_counter()
            collation = collate(first, second, examiner(SETTINGS))
        except TabenError as error:
            print(f"{page.name}: {error}")
            totals["planted differences listed"] += [0] * len(page.hidden)
            totals["registered"] += [0] * len(page.characters)
            totals["pages within 2%"].append(0)
            continue
        totals["seconds a character"] += [(time.perf_counter() - started) / len(first.boxes)] * len(first.boxes)
        found = scored(page, collation, back)
        mean, listed = np.mean(found["error"]), np.mean(found["planted differences listed"])
        print(f"{page.name}: error {mean:.4f}, listed {listed:.2f}", flush=True)
        found["pages within 2%"] = [float(mean < 0.02)]
        found["characters within 2%"] = [one < 0.02 for one in found["error"]]
        for name, values in found.items():
            totals[name] += values
    for n, (work, first, _) in enumerate(pairs):
        others = [second for other, _, second in pairs[n + 1 :] + pairs[:n] if other != work or work == "unknown"]
        for second in others[:STRANGERS]:
            try:
                register(first, second)
                totals["different stones refused"].append(0)
            except DifferentStonesError:
                totals["different stones refused"].append(1)
    for name, values in totals.items():
        print(f"{name}: {np.mean(values):.4f} of {len(values)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), fill="--fill" in sys.argv)
