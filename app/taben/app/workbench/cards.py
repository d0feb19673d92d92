"""What the list of rubbings shows of each: a thumbnail, and how far the work is."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from platformdirs import user_cache_path

from taben.app.workbench.desk import state_of
from taben.app.workbench.sheet import Sheet, is_unsettled
from taben.engine.errors import TabenError
from taben.engine.files import write_atomically
from taben.engine.imaging.geometry import Pixels
from taben.engine.imaging.large import shrunk
from taben.engine.imaging.scan import colours
from taben.projects.store.project import Project, Rubbing

SIDE = 128


class Tally(NamedTuple):
    characters: int
    restored: int
    doubtful: int

    @classmethod
    def of(cls, sheet: Sheet) -> Tally:
        return cls(len(sheet.entries), len(sheet.patches), len(sheet.doubtful))

    @classmethod
    def stored(cls, project: Project, rubbing: Rubbing) -> Tally:
        """Without opening the scan or its mask, so damage counts where reading found it or a model has drawn it."""
        state, proposals = state_of(project, rubbing), project.proposals(rubbing.id)
        drawn = {proposal.character for proposal in proposals}
        judged = {p.character for p in proposals if p.number in state.rejected or p.number in state.accepted}
        doubtful = sum(
            is_unsettled(c) or ((c.damaged or key in drawn) and key not in judged and not c.state)
            for key, c in state.characters.items()
        )
        return cls(len(state.characters), len(state.accepted), doubtful)


def thumbnail(project: Project, rubbing: Rubbing, pixels: Pixels | None = None) -> Pixels:
    """8-bit. It is kept in the cache, which can be thrown away. `pixels` spare opening the scan."""
    if (path := _cached(rubbing)).exists() and (kept := cv2.imdecode(np.fromfile(path, np.uint8), -1)) is not None:
        return np.atleast_3d(kept)
    pixels = project.source(rubbing).decode(rubbing.page).pixels if pixels is None else pixels
    small = colours(shrunk(pixels, max(1, max(pixels.shape[:2]) // SIDE)))
    small = (small >> 8 * (small.itemsize - 1)).astype(np.uint8)
    with suppress(TabenError):
        write_atomically(path, cv2.imencode(".png", small)[1].tobytes())
    return small


def _cached(rubbing: Rubbing) -> Path:
    name = "".join(filter(str.isalnum, f"{rubbing.sha256}p{rubbing.page}"))  # A project may come from anywhere.
    return user_cache_path("Taben", appauthor=False) / "thumbnails" / f"{name}.png"
