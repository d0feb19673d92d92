"""Finding the characters of a rubbing whose scale and polarity are not known."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Pixels, Plane, cut, resize
from taben.engine.imaging.large import shrunk, taken
from taben.engine.imaging.scan import colours
from taben.engine.imaging.tone import grey
from taben.engine.layout.network import DEEPEST_CELL, USUAL, Layout
from taben.engine.networks.device import Device
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.weights import Weights

TILE, OVERLAP = 768, 96
PROBE, PROBES_ACROSS = 256, 3
"""The scale is sought on this many pieces each way, so that the search takes no longer on a larger scan."""
CONVINCING, WELL_SEEN = 0.08, 15
"""With such merit, from characters of so many pixels, the search is over."""
FAINT, LIKELY, CERTAIN = 0.2, 0.35, 0.6
"""Scores. A faint find counts only where the grid has a place for it."""
ZOOMS = (0.85, 1.15)
TITLE_ZOOM = 0.36
MOST_CHARACTERS = 20_000


class Find(NamedTuple):
    box: Box
    score: float


@dataclass(frozen=True)
class Survey:
    finds: list[Find]
    light_strokes: bool
    scale: float
    damage: NDArray[np.uint8]
    """How likely each pixel of the rubbing at `scale` is to be damaged, from 0 to 255."""

    def damage_in(self, box: Box, width: int, height: int) -> Plane:
        """From 0 to 1, at the size given."""
        x, y = box.width * self.scale / width, box.height * self.scale / height
        there = np.array([[x, 0, box.x0 * self.scale + (x - 1) / 2], [0, y, box.y0 * self.scale + (y - 1) / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.divide(cv2.warpAffine(self.damage, there, (width, height), flags=flags), 255, dtype=np.float32)


class Surveyor:
    def __init__(self, weights: Weights, device: Device) -> None:
        self._device, self._network = device, load_for_inference(lambda: Layout(weights.preset), weights, device)

    def probe(self, pixels: Pixels) -> tuple[list[Find], bool]:
        """A sample of the characters, and whether strokes are light: at the scale and polarity that explain most.

        The coarse scales, which cost least, are tried first.
        """
        levels = [colours(pixels)]
        while max(levels[-1].shape[:2]) >= 2 * USUAL and min(levels[-1].shape[:2]) > 3:
            levels.append(shrunk(levels[-1], 2))
        tried: list[tuple[float, list[Find], bool]] = []
        for halvings, level in reversed(list(enumerate(levels))):
            scale = 0.5**halvings
            for light in (True, False):
                finds, area = [], 0.0
                for piece in _probes(Box.of(level)):
                    boxes, scores, _ = self._look(grey(taken(level, piece)), light_strokes=light)
                    finds += _distinct((boxes + np.tile(piece[:2], 2)) / scale, scores, Box.of(pixels), LIKELY)
                    area += piece.area / scale**2
                # One box may look like a character by chance, and cover the page; many will not.
                merit = sum(find.score**4 * find.box.area for find in finds) / area * len(finds) / (len(finds) + 2)
                if merit > CONVINCING and np.median([find.box.side for find in finds]) * scale > WELL_SEEN:
                    return finds, light
                tried.append((merit, finds, light))
        return max(tried, key=lambda guess: guess[0])[1:]

    def survey(self, pixels: Pixels, side: float, *, light_strokes: bool) -> Survey:
        """Where most characters are about `side` pixels. Passes at several zooms vote."""
        page, factor = Box.of(pixels), min(max(1, int(side / USUAL / 2)), *pixels.shape[:2])
        pixels, scale = shrunk(colours(pixels), factor), factor * USUAL / side
        passes = [self._sweep(pixels, scale * z, light_strokes=light_strokes, mapped=z == ZOOMS[-1]) for z in ZOOMS]
        boxes, scores = np.concatenate([one[0] for one in passes]), np.concatenate([one[1] for one in passes])
        if (scores > LIKELY).sum() > len(ZOOMS) * MOST_CHARACTERS:
            raise TabenError(f"holds more than the limit of {MOST_CHARACTERS:,} characters; cut it into parts")
        finds = _distinct(factor * boxes, scores, page, FAINT, voters=len(ZOOMS))
        large, scores, _ = self._sweep(pixels, scale * TITLE_ZOOM, light_strokes=light_strokes)
        titles = _distinct(factor * large, scores, page, CERTAIN)
        for title in (title for title in titles if title.box.side > 1.8 * side):
            under = [find for find in finds if (find.box & title.box).area > find.box.area / 2]
            if all(find.score < title.score for find in under):
                finds = [find for find in finds if find not in under] + [title]
        return Survey(finds, light_strokes, scale * ZOOMS[-1] / factor, passes[-1][2])

    def _sweep(
        self, pixels: Pixels, scale: float, *, light_strokes: bool, mapped: bool = False
    ) -> tuple[Plane, Plane, NDArray[np.uint8]]:
        """Boxes (n, 4) on the scan, their scores, and, if `mapped`, the damage at `scale`. A tile at a time."""
        page, boxes, scores = Box.of(pixels), [], []
        damage = np.zeros((ceil(page.height * scale), ceil(page.width * scale)), np.uint8)
        for y, x in product(range(0, damage.shape[0], TILE), range(0, damage.shape[1], TILE)):
            own = Box(x, y, x + TILE, y + TILE) & Box.of(damage)
            tile = own.grown(OVERLAP) & Box.of(damage)
            source = (
                Box(int(tile.x0 / scale), int(tile.y0 / scale), ceil(tile.x1 / scale), ceil(tile.y1 / scale)) & page
            )
            tones = resize(grey(taken(pixels, source)), tile.width, tile.height)
            found, score, hurt = self._look(tones, light_strokes=light_strokes, mapped=mapped)
            if mapped:
                damage[own.slices] = 255 * hurt[own.within(tile).slices]
            centres = ((found[:, :2] + found[:, 2:]) / 2 + tile[:2]).clip(0, np.subtract(damage.shape[::-1], 1))
            mine = ((centres >= own[:2]) & (centres < own[2:])).all(1)
            stretch = source.width / tile.width, source.height / tile.height
            boxes.append(found[mine] * np.tile(stretch, 2) + np.tile(source[:2], 2))
            scores.append(score[mine])
        return np.concatenate(boxes), np.concatenate(scores), damage

    def _look(self, tones: Plane, *, light_strokes: bool, mapped: bool = False) -> tuple[Plane, Plane, Plane]:
        """Boxes (n, 4), their scores, and, if `mapped`, the chance of damage at each pixel."""
        tones, shown = tones if light_strokes else 1 - tones, Box.of(tones)
        margin, ground = DEEPEST_CELL // 2, np.median(tones[::4, ::4])
        padded = Box(0, 0, *((ceil(n / DEEPEST_CELL) + 1) * DEEPEST_CELL for n in shown[2:])).moved(-margin, -margin)
        given = torch.from_numpy(cut(tones - ground, padded) + ground).to(self._device.place)
        with self._device.autocast():
            found = self._network(given[None, None], mapped=mapped)
        heat = found.centres.sigmoid()
        peaks = ((heat == functional.max_pool2d(heat, 3, 1, 1)) & (heat > FAINT / 2))[0, 0]
        # The cells about a peak all describe its box.
        votes = functional.avg_pool2d(torch.cat([found.boxes, torch.ones_like(heat)], 1) * heat**2, 3, 1, 1)[
            0, :, peaks
        ]
        damage = found.damage[0, 0].sigmoid().cpu().numpy()[shown.within(padded).slices]
        return (votes[:4] / votes[4]).T.cpu().numpy() - margin, heat[0, 0, peaks].cpu().numpy(), damage


def _probes(level: Box) -> Iterator[Box]:
    reach = PROBE * PROBES_ACROSS
    across, down = (
        [(0, n)]
        if n <= reach
        else [(at := n * k // (PROBES_ACROSS + 1) + n // 8, at + PROBE) for k in range(PROBES_ACROSS)]
        for n in level[2:]
    )
    return (Box(x0, y0, x1, y1) & level for (x0, x1), (y0, y1) in product(across, down))


def _distinct(boxes: Plane, scores: Plane, page: Box, least: float, voters: int = 1) -> list[Find]:
    """Merge the boxes that are one character's, and drop those that mostly lie in a better one."""
    order = np.argsort(-scores, kind="stable")
    boxes, scores, left, finds = boxes[order], scores[order], np.ones(len(scores), bool), []
    x0, y0, x1, y1 = np.ascontiguousarray(boxes.T)
    areas = (x1 - x0) * (y1 - y0)
    for n in np.flatnonzero(scores >= least):
        if left[n]:
            near = np.flatnonzero(left & (x0 < x1[n]) & (x1 > x0[n]) & (y0 < y1[n]) & (y1 > y0[n]))
            shared = (np.minimum(boxes[near, 2:], boxes[n, 2:]) - np.maximum(boxes[near, :2], boxes[n, :2])).prod(1)
            same = near[shared > 0.55 * (areas[near] + areas[n] - shared)][:voters]
            left[near[shared > 0.55 * np.minimum(areas[near], areas[n])]] = False
            votes = scores[same] ** 2
            box = Box(*map(round, (votes @ boxes[same] / votes.sum()).tolist())) & page
            if (score := float(scores[same].sum()) / voters) >= least and min(box.width, box.height) > 1:
                finds.append(Find(box, score))
    return finds
