"""The default guide against the font's: python -m benchmarks.evidence.guides BENCH

Hidden characters are restored with their masks and readings, by default and with the fonts alone. They are those that
stand sound elsewhere on their page, and, of the others, those for which a component is borrowed.
"""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.evidence.pages import labelled_pages
from taben.app.workbench import models
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Settings
from taben.projects.plates.restored import patched


def main(bench: Path) -> None:
    restorer, rows = models.restorer(Settings()), defaultdict[str, list[list[float]]](list)
    for labelled in labelled_pages(bench):
        page = Page(labelled.damaged, labelled.mask, dict(enumerate(labelled.characters)))
        sound = {c.reading for key, c in page.characters.items() if not c.damaged and key not in labelled.hidden}
        for request in (page.portrait(key, 0) for key in labelled.hidden):
            if request.reading not in sound and not request.lenders:
                continue
            row, drawn = [], []
            for guided in (request, replace(request, exemplars=(), lenders=())):
                started = time.process_time()
                drawn += restorer.restore([guided])
                seconds, result = (
                    time.process_time() - started,
                    patched(page.pixels, [drawn[-1].patch], Box.of(page.pixels)),
                )
                row += [labelled.stroke_iou(result, request.crop.box_on_page), seconds]
            if request.reading in sound:
                rows["with a sound instance"].append(row)
                if not request.exemplars:
                    print(f"{labelled.name}: no instance of {request.reading} was taken")
            elif any("borrowed" in guide for guide in drawn[0].provenance["guides"]):
                rows["with a borrowed component"].append(row)
    for name, table in rows.items():
        figures = "stroke IoU {:.4f} in {:.2f} s of CPU, and with the fonts {:.4f} in {:.2f} s".format(
            *np.mean(table, 0)
        )
        print(f"{len(table)} {name}: {figures}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
