"""Weigh each hidden character against the recogniser's best wrong reading: python -m benchmarks.evidence.rivals BENCH

A character counts as decided by the verdict on its true reading. Labels are then checked one at a time, as for a
restoration: the true one, and another character of the page.
"""

import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.evidence.pages import labelled_pages
from taben.app.workbench.models import examiner
from taben.engine.evidence.bending import SIZE
from taben.engine.evidence.rivals import Verdict, check, weigh
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Settings
from taben.engine.text.variants import fold


def main(bench: Path) -> None:
    eyes, random, seconds = examiner(Settings()), np.random.default_rng(0), []
    checks = []
    counts = {name: Counter[Verdict]() for name in ("disputed", "wholly masked", "true label", "another's label")}
    for labelled in labelled_pages(bench):
        page = Page(labelled.damaged, labelled.mask, dict(enumerate(labelled.characters)))
        for request in (page.portrait(key, 0) for key in labelled.hidden):
            crop, true, light = request.crop, str(request.reading), request.light_strokes
            (seen,) = eyes.glance(np.array([Framing.of(crop, light_strokes=light).tiles(SIZE)]))
            pair, started = [true, eyes.challenger([true], seen)], time.process_time()
            counts["disputed"][weigh(crop, pair, eyes, light_strokes=light).rivals[0].verdict] += 1
            seconds.append(time.process_time() - started)
            covered = replace(crop, damage=crop.damage.copy())
            covered.damage[crop.box.slices] = True
            counts["wholly masked"].update(r.verdict for r in weigh(covered, pair, eyes, light_strokes=light).rivals)
            other = str(
                random.choice([c.reading for c in labelled.characters if c.reading and fold(c.reading) != fold(true)])
            )
            for name, label in (("true label", true), ("another's label", other)):
                started = time.process_time()
                counts[name].update(r.verdict for r in [check(replace(request, reading=label), eyes)] if r)
                checks.append(time.process_time() - started)
    for name, verdicts in counts.items():
        print(f"{name}: " + ", ".join(f"{verdict} {verdicts[verdict]}" for verdict in Verdict))
    right, wrong = (counts["disputed"][verdict] for verdict in (Verdict.SUPPORTED, Verdict.CONTRADICTED))
    print(f"decided {(right + wrong) / len(seconds):.3f} of {len(seconds)}, right {right / (right + wrong):.3f}")
    print(f"{1000 * np.median(seconds):.0f} ms of CPU a pair, and {1000 * np.median(checks):.0f} a label")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
