"""A recogniser that expects each character as one hand writes it."""

from collections.abc import Sequence
from typing import override

import numpy as np
import torch

from taben.engine.encoders.network import RADIUS
from taben.engine.encoders.recogniser import Recogniser
from taben.engine.imaging.geometry import Plane
from taben.engine.learning.hand import Part
from taben.engine.networks.device import Device
from taben.engine.networks.weights import Weights

COMMON, KINDRED, REACH, NOISE = 0.2, 1.0, 3.0, 1.0
"""The variance of a hand's offsets that all characters share, and that like ones do; how fast that falls with the
cosine between them; and the variance of one carving."""


class HandRecogniser(Recogniser):
    def __init__(self, weights: Weights, device: Device, part: Part) -> None:
        super().__init__(weights, device)
        self._part = part

    @override
    def embed(self, readings: Sequence[str]) -> Plane:
        return moved(super().embed(readings), self._part) if self._part else super().embed(readings)


def fitted(expected: Plane, seen: Plane) -> Part:
    """From (lessons, width) twice: each one's IDS, and its picture. It is a Gaussian process over the offsets."""
    along = np.mean((expected * seen).sum(1)) / RADIUS**2
    pulls = np.linalg.solve(_kinship(expected, expected) + NOISE * np.eye(len(seen)), seen / along - expected)
    return {"anchors": torch.from_numpy(expected).half(), "pulls": torch.from_numpy(pulls).half()}


def moved(expected: Plane, part: Part) -> Plane:
    anchors, pulls = (part[name].float().numpy() for name in ("anchors", "pulls"))
    found = expected + _kinship(expected, anchors) @ pulls
    return np.asarray(RADIUS * found / np.linalg.norm(found, axis=1, keepdims=True), np.float32)


def _kinship(first: Plane, second: Plane) -> Plane:
    return np.asarray(COMMON + KINDRED * np.exp(REACH * (first @ second.T / RADIUS**2 - 1)), np.float32)
