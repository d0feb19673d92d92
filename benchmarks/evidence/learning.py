"""Learn one half of each of the three longest pages, and read the other: python -m benchmarks.evidence.learning BENCH

Each half, in reading order, is learnt in turn from the intact page. The other is then read in its true boxes, with no
corpus, no mask and no text, on the intact page and on the damaged one. Its hidden characters are restored too.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.evidence.pages import Labelled, labelled_pages
from taben.app.workbench import models
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.geometry import Box
from taben.engine.learning.learn import learn
from taben.engine.reading.reader import Reader
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Character, Settings
from taben.engine.text.readings import Readings
from taben.engine.text.variants import fold
from taben.projects.plates.restored import patched


def figures(page: Labelled, keys: list[int], reader: Reader, settings: Settings) -> Iterator[tuple[str, list[float]]]:
    truth = [page.characters[key] for key in keys]
    for name, pixels in (("intact", page.intact), ("damaged", page.damaged)):
        (read,) = reader.read(pixels, None, Readings({}, [[Character(c.box) for c in truth]])).lines
        pairs = zip(truth, read, strict=True)
        yield f"errors, {name}", [fold(c.reading) != fold(str(own.taken_for(0))) for c, own in pairs if c.reading]
    whole = Page(page.damaged, page.mask, dict(enumerate(page.characters)))
    drawn = models.restorer(settings).restore([whole.portrait(key, 0) for key in keys if key in page.hidden])
    result = patched(page.damaged, [candidate.patch for candidate in drawn], Box.of(page.damaged))
    yield "stroke IoU", [page.stroke_iou(result, page.characters[key].box) for key in keys if key in page.hidden]


def main(bench: Path) -> None:
    totals, plain = defaultdict[str, list[float]](list), Reader(Settings())
    for page in sorted(labelled_pages(bench), key=lambda page: -len(page.characters))[:3]:
        halves = [half.tolist() for half in np.array_split(range(len(page.characters)), 2)]
        for own, other in (halves, halves[::-1]):
            confirmed = Transcript.given([[page.characters[key] for key in own]], [], np.zeros_like(page.mask))
            started = time.perf_counter()
            learnt = learn([Witness(page.name, page.intact, confirmed)], Settings())
            print(f"{page.name}: {time.perf_counter() - started:.0f} s, {len(learnt.hand or ''):,} bytes, {learnt}")
            taught = Settings(hand=learnt.hand)
            for when, reader, settings in (("before", plain, Settings()), ("after", Reader(taught), taught)):
                for name, values in figures(page, other, reader, settings):
                    totals[f"{name}, {when}"] += values
                    print(f"  {name}, {when}: {sum(values):g} in {len(values)}", flush=True)
    for name, values in sorted(totals.items()):
        print(f"{name}: {sum(values):g} in {len(values)}, {np.mean(values):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
