"""Registering two rubbings of one stone, a character at a time, so that either may be cut into strips.

Characters that look alike are tried first. Each good fit then tells its neighbours where to look, which settles
repeated characters and places damaged ones. A fit counts only if its neighbours bear it out.
"""

import math
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.evidence.fitting import Fit, Pattern
from taben.engine.evidence.impression import Impression
from taben.engine.evidence.warps import Points, Warp, blurred, grid, on_page
from taben.engine.imaging.geometry import Box, Plane, frame_around
from taben.engine.progress import advance

THUMBNAIL, AT_ONCE, SCOUTS = 24, 256, 16
NEIGHBOURS = 8
PARTLY, GOOD, SAME_CUT, ALONE = 0.55, 0.72, 0.89, 0.95
"""Likenesses: of a hurt character; of a fit that may guide others; that the best quarter of a passage must reach, and
the same words cut twice by one hand do not; and of a fit that needs only one neighbour, or none."""
IN_STEP, TRIED, SUPPORT = 0.4, 0.25, 0.3
"""In units: how far a fit may be from where a neighbour puts it, and from an earlier try. What a neighbour adds."""
FEWEST, SMALLEST_SHARE = 4, 0.1
"""So many characters must be borne out, or half of a small piece; and this share of the rubbing that has fewer."""


class DifferentStonesError(TabenError):
    """Two rubbings have no passage in common."""


class Placement(NamedTuple):
    box: Box
    """On the first rubbing."""
    warp: Warp
    likeness: float
    character: int | None
    """Its place among the first rubbing's boxes. None where only the second shows a character."""


def register(first: Impression, second: Impression) -> list[Placement]:
    """The characters that both rubbings cover."""
    search = _Search(first, second)
    search.spread()
    anchors, fewer = search.anchors(), min(len(first.boxes), len(second.boxes))
    if len(anchors) < max(2, min(FEWEST, fewer / 2), SMALLEST_SHARE * fewer):
        raise DifferentStonesError("they are of different stones, or of parts of one that have too little in common")
    placements = _uncontested([*search.settled(anchors), *search.unseen(anchors)], second)
    return sorted(placements, key=lambda p: len(first.boxes) if p.character is None else p.character)


def _uncontested(placements: list[Placement], second: Impression) -> list[Placement]:
    """Of those that claim one place on `second`, the first."""
    kept: list[Placement] = []
    targets = np.empty((len(placements), 2))
    for placement in placements:
        target, box = placement.warp.target, placement.warp.box(placement.box)
        taken = np.abs(targets[: len(kept)] - target) < np.array([box.width, box.height]) / 2
        if on_page(target, second.pixels) and not taken.all(1).any():
            targets[len(kept)] = target
            kept.append(placement)
    return kept


class _Search:
    def __init__(self, first: Impression, second: Impression) -> None:
        self._first, self._second = first, second
        self._pattern = lru_cache(AT_ONCE)(lambda n: Pattern(first, first.boxes[n]))
        self._near = [[m for m in _nearest(first.centres, at) if m != n] for n, at in enumerate(first.centres)]
        self._tried: list[list[tuple[Points, Fit]]] = [[] for _ in first.boxes]
        self._linear = np.eye(2) * second.side / first.side
        self.best: dict[int, Fit] = {}

    def spread(self) -> None:
        likely = sorted(_lookalikes(self._first, self._second), reverse=True)
        for _ in range(3):
            fits = [self._fit(self._pattern(n), self._second.centres[m]) for _, n, m in likely[:SCOUTS]]
            better = sorted(fits, key=lambda fit: -fit.likeness)[: max(2, len(fits) // 3)]
            self._linear = np.median([fit.warp.linear for fit in better], 0)
        if better[0].likeness < GOOD:
            return
        for done, (_, seed, twin) in enumerate(likely):
            advance("Registering", done / len(likely))
            waiting = deque([(seed, self._second.centres[twin])] * (not self._is_sure(seed)))
            while waiting:
                n, target = waiting.popleft()
                if self._try(n, target) and self._choose(n):
                    waiting += self._leads(n)
        for n in list(self.best):
            self._choose(n)

    def anchors(self) -> set[int]:
        """The good fits in passages that run together on both rubbings, and are too alike to have been cut twice."""
        good = sorted(
            (n for n in self.best if self.best[n].likeness >= GOOD), key=lambda n: -self._merit(n, self.best[n])
        )
        claims = _uncontested([Placement(self._first.boxes[n], *self.best[n], n) for n in good], self._second)
        twins = {claim.character: self._twin(claim.character) for claim in claims if claim.character is not None}
        left, anchors = set(twins), set[int]()
        while left:
            passage = [left.pop()]
            for n in passage:
                in_order = [n + step for step in (-1, 1) if twins.get(n + step) == twins[n] + step]
                passage += (more := left.intersection(self._backers(n, self.best[n]) + in_order))
                left -= more
            if len(passage) > 1 and np.quantile([self.best[n].likeness for n in passage], 0.75) >= (
                SAME_CUT if len(passage) > 2 else ALONE
            ):
                anchors.update(passage)
        return anchors

    def settled(self, anchors: set[int]) -> Iterator[Placement]:
        """Those that are borne out, surest first. One that is much damaged is held close to its neighbours."""
        for n in sorted(self.best, key=lambda n: (n not in anchors, -self._merit(n, self.best[n]))):
            fit, near = self.best[n], [m for m in self._near[n] if m in anchors]
            backers = [m for m in self._backers(n, fit) if m in anchors]
            if n in anchors or fit.likeness >= ALONE:
                yield Placement(self._first.boxes[n], *fit, n)
            elif self._is_held(fit.warp.centre, backers, near):
                yield Placement(self._first.boxes[n], *self._between(self._pattern(n), backers), n)
            elif fit.likeness >= PARTLY and {n - 1, n + 1}.intersection(backers):
                yield Placement(self._first.boxes[n], *fit, n)

    def unseen(self, anchors: set[int]) -> Iterator[Placement]:
        """Characters of the second rubbing at places where the first has lost all trace of one."""
        first, listed, back = self._first, np.array(sorted(anchors)), np.linalg.inv(self._linear)
        targets, boxes = np.array([self.best[n].warp.target for n in listed]), np.array(first.boxes)
        for box, at in zip(self._second.boxes, self._second.centres, strict=True):
            near = listed[closest := _nearest(targets, at)]
            places = first.centres[near] + (at - targets[closest]) @ back
            agreed = np.linalg.norm(places - places[0], axis=1) < IN_STEP * first.side
            centre, half = places[agreed].mean(0), np.array([box.width, box.height]) * np.hypot(*back.T) / 2
            found = Box(*np.rint([*(centre - half), *(centre + half)]).astype(int).tolist()) & Box.of(first.pixels)
            shared = (np.minimum(boxes[:, 2:], found[2:]) - np.maximum(boxes[:, :2], found[:2])).clip(0).prod(1)
            if (
                found.area > 3 * half.prod()
                and shared.max() < 0.25 * found.area
                and np.linalg.norm(first.centres[near[0]] - centre) < 2 * first.side
                and self._is_held(centre, backers := near[agreed].tolist(), near.tolist())
            ):
                yield Placement(found, *self._between(Pattern(first, found), backers), None)

    def _is_held(self, point: Points, backers: list[int], near: list[int]) -> bool:
        """Whether no cut can pass by `point`. Strips are cut between columns, and across them."""
        across, down = (self._first.centres[backers] - point).T
        in_column = np.abs(across) < self._first.side / 2
        ends, sides = len(set(down[in_column] > 0)), len(set(across[~in_column] > 0))
        return ends == 2 or (len(backers) == len(near) and ends + sides > 1)

    def _is_sure(self, n: int) -> bool:
        return n in self.best and self.best[n].likeness >= SAME_CUT and len(self._backers(n, self.best[n])) > 1

    def _leads(self, n: int) -> Iterator[tuple[int, Points]]:
        """Where a good fit puts its neighbours, and, across a cut, the characters that are read before and after it."""
        yield from ((m, self._expected(n, self._first.centres[m])) for m in self._near[n] if not self._is_sure(m))
        twin = self._twin(n)
        for step in (-1, 1):
            inside = 0 <= n + step < len(self._near) and 0 <= twin + step < len(self._second.boxes)
            if inside and not self._is_sure(n + step):
                yield n + step, self._second.centres[twin + step]

    def _twin(self, n: int) -> int:
        """The character of the second rubbing on which `n` falls."""
        return _nearest(self._second.centres, self.best[n].warp.target)[0]

    def _fit(self, pattern: Pattern, target: Points, reach: float = 0.3) -> Fit:
        return pattern.fit(self._second, target, self._linear, reach)

    def _between(self, pattern: Pattern, backers: list[int]) -> Fit:
        weights = np.linalg.norm(self._first.centres[backers] - pattern.centre, axis=1) ** -4
        return self._fit(pattern, np.average([self._expected(m, pattern.centre) for m in backers], 0, weights), 0.1)

    def _try(self, n: int, target: Points) -> bool:
        """False where that was tried before."""
        near = TRIED * self._second.side
        if any(
            np.linalg.norm([at - target, fit.warp.target - target], axis=1).min() < near for at, fit in self._tried[n]
        ):
            return False
        self._tried[n].append((target, self._fit(self._pattern(n), target)))
        return True

    def _choose(self, n: int) -> bool:
        """True where the character has a new fit, and a good one."""
        before, self.best[n] = self.best.get(n), max((f for _, f in self._tried[n]), key=lambda f: self._merit(n, f))
        return self.best[n] is not before and self.best[n].likeness >= GOOD

    def _merit(self, n: int, fit: Fit) -> float:
        """A near perfect fit outweighs any support, and a poor one is decided by it."""
        return -math.log(1.02 - fit.likeness) + SUPPORT * min(len(self._backers(n, fit)), 3)

    def _backers(self, n: int, fit: Fit) -> list[int]:
        good = (m for m in self._near[n] if m in self.best and self.best[m].likeness >= GOOD)
        allowed = IN_STEP * self._second.side
        return [m for m in good if np.hypot(*(self._expected(m, fit.warp.centre) - fit.warp.target)) < allowed]

    def _expected(self, n: int, point: Points) -> Points:
        """Where character `n` puts `point` on the second rubbing."""
        warp = self.best[n].warp
        return np.asarray(warp.target + (point - warp.centre) @ self._linear)


def _nearest(points: Points, to: Points) -> list[int]:
    distances = np.square(points - to).sum(1)
    some = np.argpartition(distances, min(NEIGHBOURS, len(points) - 1))[: NEIGHBOURS + 1]
    return list(map(int, some[np.argsort(distances[some])]))


def _lookalikes(first: Impression, second: Impression) -> Iterator[tuple[float, int, int]]:
    """For each character of `first`: a score, itself, and the one of `second` most like it, with those next to it."""
    own, others = (np.pad(_thumbnails(rubbing), ((1, 1), (0, 0))) for rubbing in (first, second))
    for start in range(0, len(first.boxes), AT_ONCE):
        alike = own[start : start + AT_ONCE + 2] @ others.T
        alike = alike[1:-1, 1:-1] + 0.3 * (alike[:-2, :-2] + alike[2:, 2:])
        yield from ((float(row.max()), n, int(row.argmax())) for n, row in enumerate(alike, start))


def _thumbnails(rubbing: Impression) -> Plane:
    tiles = (rubbing.tones(grid(frame_around(box), THUMBNAIL, THUMBNAIL)) for box in rubbing.boxes)
    rows = np.array([(blurred(tile, 0.9) - blurred(tile, 3)).ravel() for tile in tiles])
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6), np.float32)
