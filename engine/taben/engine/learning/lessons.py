"""A stone's confirmed characters as tiles, and the harm that is done to them for practice and for trial."""

import heapq
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from taben.engine.errors import TabenError
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.geometry import grade
from taben.engine.learning.values import FEWEST
from taben.engine.networks.layers import evidence
from taben.engine.progress import advance
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Crop
from taben.engine.training.damage import damage

SIZE = 128
MOST = 800
"""Characters, which bounds the time and the memory. Of more, so many are drawn at random."""
MOST_LOST, SOUND = 0.4, 0.02
"""The shares of a box that may be damaged for the reader to learn from it, and for the restorer."""


class Lesson(NamedTuple):
    reading: str
    tiles: Tensor
    """(3, SIZE, SIZE) evidence."""
    sound: bool


def lessons(witnesses: Iterable[Witness], random: np.random.Generator) -> list[Lesson]:
    """In random order."""
    found = heapq.nsmallest(MOST, (one for w in witnesses for one in _confirmed(w)), key=lambda _: random.random())
    if len(found) < FEWEST:
        raise TabenError(
            f"learning a hand needs {FEWEST} confirmed characters that are mostly whole, and there are {len(found)}"
        )
    return found


def harmed(tones: Tensor) -> Tensor:
    """(n, 1, size, size) to evidence with synthetic damage."""
    damaged, mask, _ = damage(tones, tones[:0])
    return evidence(damaged, mask)


def _confirmed(witness: Witness) -> Iterator[Lesson]:
    for key, character in witness.characters.items():
        advance("Collecting", key / len(witness.characters))
        if character.reading and (lost := grade(witness.damage, character.box)) <= MOST_LOST:
            crop = Crop.about(witness.pixels, witness.damage, character.box)
            tiles = np.array(Framing.of(crop, light_strokes=witness.light_strokes).tiles(SIZE))
            yield Lesson(character.reading, torch.from_numpy(tiles), lost <= SOUND and not character.damaged)
