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

COMMON, KINDRED, REACH = 0.2, 1.0, 3.0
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
    part: dict[str, Plane] = {}
    for n, (own, sight) in enumerate(zip(np.hsplit(expected, [width]), np.hsplit(seen, [width]), strict=True)):
        scale = RADIUS / np.linalg.norm(sight, axis=1).mean()
        pulls = np.linalg.solve(_kinship(own, own) + np.eye(len(own)), scale * sight - own)
        part |= {f"anchors {n}": own, f"pulls {n}": pulls.astype(np.float32)}
    return {name: torch.tensor(values, dtype=torch.half) for name, values in part.items()}


def moved(expected: Plane, part: Part) -> Plane:
    def one(n: int, own: Plane) -> Plane:
        anchors, pulls = (part[f"{name} {n}"].float().numpy() for name in ("anchors", "pulls"))
        found = own + _kinship(own, anchors) @ pulls
        return np.asarray(RADIUS * found / np.linalg.norm(found, axis=1, keepdims=True), np.float32)

    if not part:
        return expected
    return np.hstack([one(*numbered) for numbered in enumerate(np.hsplit(expected, [part["anchors 0"].shape[1]]))])


def _kinship(first: Plane, second: Plane) -> Plane:
    return np.asarray(COMMON + KINDRED * np.exp(REACH * (first @ second.T / RADIUS**2 - 1)), np.float32)
