"""The self-test's rate beside the true one: python -m benchmarks.evidence.selftest BENCH

Each page is read from its scan alone, and again with its mask and with the text of all but the hidden characters. The
self-test uses the damage of those, as it was found or given, for as many trials as the page has of them.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.evidence.pages import Labelled, labelled_pages
from taben.app.workbench import models
from taben.engine.errors import TabenError
from taben.engine.evidence.selftest import self_test
from taben.engine.evidence.witness import Witness
from taben.engine.restoring.values import Character, Settings
from taben.engine.text.readings import Readings
from taben.engine.text.variants import fold


def rates(page: Labelled, *, given: bool) -> tuple[float, float]:
    """The true rate, and the self-test's, or NaN where it refuses."""
    reader, truth = models.reader(Settings()), page.characters
    known = Readings({}, [[Character(c.box) if key in page.hidden else c for key, c in enumerate(truth)]])
    transcript = reader.read(page.damaged, page.mask, known) if given else reader.read(page.damaged)
    witness = Witness(page.name, page.damaged, transcript)
    found = {
        key: truth[hidden]
        for hidden in page.hidden
        for key, c in witness.characters.items()
        if (both := (c.box & truth[hidden].box).area) >= (c.box.area + truth[hidden].box.area - both) / 2
    }
    guesses = ((witness.characters[key].taken_for(0), true.reading) for key, true in found.items())
    right = sum(fold(str(guess)) == fold(str(true)) for guess, true in guesses) / len(page.hidden)
    try:
        result = self_test(
            witness, list(found), reader.read, models.restorer(Settings()), masked=given, trials=len(page.hidden)
        )
    except TabenError:
        return right, np.nan
    return right, result.rate


def main(bench: Path) -> None:
    rows = defaultdict[str, list[tuple[float, ...]]](list)
    for page in labelled_pages(bench):
        for name, given in (("scan alone", False), ("mask and text", True)):
            rows[name].append((len(page.hidden), *(found := rates(page, given=given))))
            print(f"{page.name}, {name}: true {found[0]:.2f}, self-test {found[1]:.2f}", flush=True)
    for name, table in rows.items():
        counts, true, tested = np.array([row for row in table if np.isfinite(row[2])]).T
        means = np.average([true, tested, np.abs(true - tested)], 1, counts)
        print("{}: {} pages, true {:.3f}, self-test {:.3f}; a page is off by {:.3f}".format(name, len(counts), *means))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
