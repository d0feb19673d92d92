"""A reader that expects each character as one hand writes it.

A hand is an offset from where a network expects each character to where it sees it. The offsets are taken to be a
Gaussian process, so that a confirmed character moves those that are like it too, and all move by what they share.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import override

import numpy as np
import torch

from taben.engine.cinet.structure import Structure
from taben.engine.encoders.network import RADIUS
from taben.engine.encoders.recogniser import Recogniser
from taben.engine.imaging.geometry import Plane
from taben.engine.learning.hand import Part
from taben.engine.reading.panel import Panel

COMMON, KINDRED, REACH = 0.4, 2.0, 1.5
"""Against 1 for a single carving: the variance of what all offsets share, and of what those of like characters do.
How fast that falls with the cosine between them."""


class HandPanel(Panel):
    def __init__(self, recogniser: Recogniser, structure: Structure, part: Part) -> None:
        self._plain, self._part = Panel(recogniser, structure), part
        super().__init__(recogniser, structure)

    @cached_property
    @override
    def embeddings(self) -> Plane:
        return moved(self._plain.embeddings, self._part)

    @override
    def embed(self, readings: Sequence[str]) -> Plane:
        return moved(self._plain.embed(readings), self._part)


def fitted(expected: Plane, seen: Plane, width: int) -> Part:
    """From (lessons, both widths) twice: what a panel expects, and what it sees. The recogniser has `width`."""
    scaled = np.hstack([own * RADIUS / np.linalg.norm(own, axis=1).mean() for own in np.hsplit(seen, [width])])
    pulls = np.linalg.solve(_kinship(expected, expected) + np.eye(len(expected)), scaled - expected)
    part = {"anchors": torch.tensor(expected, dtype=torch.half), "pulls": torch.tensor(pulls, dtype=torch.half)}
    return part | {"width": torch.tensor(width)}


def moved(expected: Plane, part: Part) -> Plane:
    if "anchors" not in part:
        return expected
    found = expected + _kinship(expected, part["anchors"].float().numpy()) @ part["pulls"].float().numpy()
    both = np.hsplit(found, [int(part["width"])])
    return np.hstack([RADIUS * own / np.linalg.norm(own, axis=1, keepdims=True) for own in both], dtype=np.float32)


def _kinship(first: Plane, second: Plane) -> Plane:
    """Both networks have an equal say in which characters are alike."""
    return np.asarray(COMMON + KINDRED * np.exp(REACH * (first @ second.T / (2 * RADIUS**2) - 1)), np.float32)
