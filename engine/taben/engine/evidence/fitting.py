"""Fitting one character of a rubbing onto another rubbing, on which some of it may be lost."""

from typing import NamedTuple

import cv2
import numpy as np

from taben.engine.evidence.impression import Impression
from taben.engine.evidence.warps import Points, Warp, blurred, monomials, on_page, remapped, sampled
from taben.engine.imaging.geometry import Box, Mask, Plane

UNIT, HALF, SEARCH = 40, 32, 16
"""Working pixels: to a character's side, from its centre to the rim of its window, and searched beyond that."""
WIDEST_STROKE = 13
STAGES = ((2.4, 2, 5), (1.4, 2, 4), (0.8, 1, 4))
"""Coarse to fine: the blur, the stride and the steps."""
SLACK = np.repeat(UNIT * np.array([0.2, 0.08, 0.08, 0.06, 0.06, 0.06]), 2)
"""How far each term is expected to stray from the guess."""
NOISE, OUTLIER = 0.5, 0.02
"""The misfit of tone that is worth one `SLACK`, and the least squared misfit at which a pixel is distrusted."""
DOUBTED = 0.9
"""How much less a pixel counts where the rubbing is known to be damaged."""

_STEPS = np.arange(-HALF - SEARCH, HALF + SEARCH) + 0.5
_WIDE = np.stack(np.meshgrid(_STEPS, _STEPS), -1) / UNIT
_WINDOW = _WIDE[SEARCH:-SEARCH, SEARCH:-SEARCH]
_MONOMIALS = monomials(_WINDOW).astype(np.float32)


class Fit(NamedTuple):
    warp: Warp
    likeness: float
    """The correlation of the strokes inside the box."""


class Pattern:
    """A character and a little of what surrounds it."""

    def __init__(self, rubbing: Impression, box: Box) -> None:
        self.box, self.centre, self.unit = box, np.array(box.centre), max(box.side, 0.8 * rubbing.side)
        points = self.centre + self.unit * _WINDOW
        beyond = (np.abs(_WINDOW) - np.array([box.width, box.height]) / self.unit / 2).max(-1).clip(0)
        shown = on_page(points, rubbing.pixels)
        self._core, self._weight = (beyond < 0.05) & shown, (np.exp(-((beyond / 0.25) ** 2)) * shown).astype(np.float32)
        lost = sampled(rubbing.witness.damage[..., None], points)[..., 0].clip(0, 1)
        self._weight *= 1 - DOUBTED * lost
        self._strokes = _strokes(rubbing.tones(points), lost < 0.5)

    def fit(self, other: Impression, target: Points, linear: Points, reach: float) -> Fit:
        """Near `target`: within about `reach` units."""
        guess = Warp.affine(self.centre, self.unit, target, linear)
        points = guess(self.centre + self.unit * _WIDE)
        shown = on_page(points, other.pixels).astype(np.float32)
        if shown[SEARCH:-SEARCH, SEARCH:-SEARCH][self._core].mean() < 0.4:
            return Fit(guess, 0.0)
        seen = _strokes(other.tones(points))
        terms: Points = np.vstack([self._shift(seen, reach), np.zeros((5, 2))])
        for stage in STAGES:
            terms = self._refined(seen, shown, terms, *stage)
        laid, there = (_bent(plane, terms, 1) for plane in (blurred(seen, 1), shown))
        compared = self._core & (there > 0.5)
        likeness = _correlation(blurred(self._strokes, 1)[compared], laid[compared])
        return Fit(guess._replace(terms=guess.terms + terms @ linear * self.unit / UNIT), likeness)

    def _shift(self, seen: Plane, reach: float) -> Points:
        pattern = blurred(self._strokes, 1.5)
        pattern = (pattern - np.average(pattern, weights=self._weight)) * self._weight
        match = cv2.matchTemplate(blurred(seen, 1.5), pattern.astype(np.float32), cv2.TM_CCOEFF_NORMED)
        shifts = np.indices(match.shape)[::-1].reshape(2, -1).T - SEARCH
        return np.asarray(shifts[np.argmax(match.ravel() - 0.1 * (shifts**2).sum(1) / (reach * UNIT) ** 2)], float)

    def _refined(self, seen: Plane, shown: Plane, terms: Points, blur: float, stride: int, steps: int) -> Points:
        """Gauss-Newton, with little weight where the two disagree outright: that is damage, and no misfit."""
        own, weight, basis = (a[::stride, ::stride] for a in (blurred(self._strokes, blur), self._weight, _MONOMIALS))
        seen, trust = blurred(seen, blur), weight
        for _ in range(steps):
            laid, there = _bent(seen, terms, stride), weight * _bent(shown, terms, stride)
            laid *= np.sqrt((trust * own**2).sum() / ((trust * laid**2).sum() + 1e-6))
            misfit = own - laid
            energy = blurred(misfit**2, 2.5 / stride)
            usual = (trust * energy).sum() / (trust.sum() + 1e-6)
            trust = there / (1 + (energy / max(OUTLIER, 2 * usual)) ** 2) ** 2
            slopes = np.stack([np.gradient((own + laid) / 2, stride, axis=axis) for axis in (1, 0)], -1)
            jacobian = (basis[..., None] * slopes[..., None, :]).reshape(-1, 12)
            weighted = jacobian.T * (trust.ravel() * np.float32(stride**2 / NOISE**2))
            pull = weighted @ misfit.ravel() - terms.ravel() / SLACK**2
            terms = terms + np.linalg.solve(weighted @ jacobian + np.diag(SLACK**-2), pull).reshape(6, 2)
        return terms


def _strokes(tones: Plane, sound: Mask | None = None) -> Plane:
    """What is light and narrow, at about 1: uneven ink, mounts and the bodies of spalls drop out."""
    narrow = cv2.morphologyEx(blurred(tones, 0.6), cv2.MORPH_TOPHAT, np.ones((WIDEST_STROKE,) * 2, np.uint8))
    rim = (len(narrow) - 2 * HALF) // 2
    window = narrow[rim:, rim:][: 2 * HALF, : 2 * HALF]
    ground, stroke = np.quantile(window[sound] if sound is not None and sound.mean() > 0.5 else window, [0.4, 0.96])
    return np.asarray(((narrow - ground) / (stroke - ground + 0.01)).clip(0, 1.1), np.float32)


def _bent(wide: Plane, terms: Points, stride: int) -> Plane:
    """The window of a `wide` plane, displaced by `terms`."""
    return remapped(wide, UNIT * _WINDOW[::stride, ::stride] + HALF + SEARCH + _MONOMIALS[::stride, ::stride] @ terms)


def _correlation(first: Plane, second: Plane) -> float:
    if not first.size:
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))
