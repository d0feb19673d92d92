"""What each of CIRI's modules adds, on real pages with their masks: python -m benchmarks.ciri BENCH

Without the TRM there is no reading, and so no guide. Without the GRM, the LRM is shown no rough strokes. Without the
LRM, the GRM's strokes are painted as they are.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import override

import numpy as np
import torch
from torch import Tensor

from benchmarks.evidence.pages import labelled_pages
from taben.engine.ciri.restorer import CiriRestorer
from taben.engine.imaging.geometry import Box
from taben.engine.networks.views import Views
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Settings
from taben.projects.plates.restored import patched


class WithoutGrm(CiriRestorer):
    @override
    def _rough(self, framing: Framing, coins: torch.Generator) -> Tensor:
        return self._tensor(np.zeros((1, 2 * self._size, 2 * self._size), np.float32))


class WithoutLrm(CiriRestorer):
    @override
    def _draw(self, framing: Framing, views: Views, reading: str | None, guides: Tensor, kinds: Tensor) -> Tensor:
        return views.look(self._rough(framing, torch.Generator().manual_seed(views.seed))).expand_as(guides)


VARIANTS: dict[str, tuple[type[CiriRestorer], bool]] = {
    "GRM": (WithoutLrm, False),
    "GRM and LRM": (CiriRestorer, False),
    "TRM and LRM": (WithoutGrm, True),
    "all three": (CiriRestorer, True),
}


def main(bench: Path) -> None:
    for name, (kind, read) in VARIANTS.items():
        restorer, overlaps = kind(Settings("ciri")), []
        for labelled in labelled_pages(bench):
            page = Page(labelled.damaged, labelled.mask, dict(enumerate(labelled.characters)))
            for request in (page.portrait(key, 0) for key in labelled.hidden):
                [drawn] = restorer.restore([request if read else replace(request, reading=None)])
                result = patched(page.pixels, [drawn.patch], Box.of(page.pixels))
                overlaps.append(labelled.stroke_iou(result, request.crop.box_on_page))
        print(f"{name}: stroke IoU {np.mean(overlaps):.3f} on {len(overlaps)} characters", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
