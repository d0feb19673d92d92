"""How wide a rubbing's strokes are, and which way round, where no character has been found or boxed.

A stroke is a line with ground on both sides. The outline of a bone has ground on one side only, and so does not count.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, resize
from taben.engine.imaging.large import taken
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey

KEEN_WIDTH = 2.6
"""The width, in pixels, of the strokes to which `lines` answers most."""
SURVEY = 128
"""The side of the piece that is looked at about each spot, at each scale."""
THINNEST, THICKEST = 1.8, 400
MOST_SPOTS = 12


@dataclass(frozen=True)
class Strokes:
    width: float
    levels: Levels

    @classmethod
    def about(
        cls, pixels: Pixels, damage: Mask, spots: Sequence[tuple[int, int]], *, light_strokes: bool | None = None
    ) -> Strokes:
        """Of the sound strokes near `spots`, which are (x, y). `light_strokes` is worked out unless it is given."""
        spots = [spots[n * len(spots) // MOST_SPOTS] for n in range(MOST_SPOTS)] if len(spots) > MOST_SPOTS else spots
        thickest = min(THICKEST, max(min(damage.shape) / 8, THINNEST))
        widths = THINNEST * 2 ** np.arange(0, np.log2(thickest / THINNEST) + 0.01, 1 / 3)
        scores = np.zeros((2, len(widths)))
        for number, width in enumerate(widths):
            for tones, sound in (_piece(pixels, damage, spot, width) for spot in spots):
                scores[:, number] += [np.sum(lines(sign * tones, sound) ** 3) for sign in (1, -1)]
        # Grain and halftone are fine lines too, but lighter and darker alike.
        lead = (scores[0] - scores[1]) * widths**0.5
        light_strokes = bool(lead.max() >= -lead.min()) if light_strokes is None else light_strokes
        weights = (lead / (np.abs(lead).max() + 1e-12) * (1 if light_strokes else -1)).clip(0) ** 4
        width = float(np.exp(np.average(np.log(widths), weights=weights))) if weights.any() else KEEN_WIDTH
        seen = np.concatenate([tones[sound] for tones, sound in (_piece(pixels, damage, s, width) for s in spots)])
        seen = seen if seen.size else _piece(pixels, damage, spots[0], width)[0]
        levels = Levels.of(seen, light_strokes=light_strokes)
        return cls(width, levels if levels.contrast else Levels(levels.ground, float(levels.ground < 0.5)))

    def shown(self, tones: Plane) -> Plane:
        """From 0 to 1, with the faint grain of ground and paper cut off."""
        return np.asarray((self.levels.normalise(tones) - 0.1) / 0.8, np.float32).clip(0, 1)


def lines(tones: Plane, sound: Mask) -> Plane:
    """How much lighter each pixel is than both sides of a line through it, less how much that line itself changes."""
    height, width = tones.shape
    smooth = np.pad(cv2.GaussianBlur(tones, (0, 0), 0.8), 3, "edge")

    def drop(dy: int, dx: int) -> tuple[Plane, Plane]:
        one, other = (smooth[3 + k * dy :][:height, 3 + k * dx :][:, :width] for k in (1, -1))
        return smooth[3:-3, 3:-3] - one, smooth[3:-3, 3:-3] - other

    drops = [drop(*step) for step in ((0, 3), (2, 2), (3, 0), (2, -2))]
    each = [np.minimum(*drops[n]) - np.minimum(*np.abs(drops[n - 2])) for n in range(4)]
    found: Plane = np.max(each, 0).clip(0) * cv2.erode(sound.astype(np.uint8), np.ones((7, 7), np.uint8))
    return found


def ridges(likelihood: Plane, width: float, gain: float, lift: float) -> Plane:
    """From how likely each pixel is to be stroke, to strokes. `lift` is the benefit of the doubt.

    A thin stroke whose place is in doubt is a low crest, and two strokes close together are one high plateau.
    A plain cut at one half would lose the first and merge the second; measured against its surroundings, each is kept.
    """
    about = cv2.GaussianBlur(likelihood, (0, 0), width)
    return np.asarray(likelihood + gain * (likelihood - about) + lift, np.float32)


def _piece(pixels: Pixels, damage: Mask, spot: tuple[int, int], width: float) -> tuple[Plane, Mask]:
    """The tones about `spot` and where they are sound, scaled so that strokes of this `width` are `KEEN_WIDTH` wide."""
    zoom = KEEN_WIDTH / width
    box = Box(*spot, *spot).grown(round(SURVEY / 2 / zoom)) & Box.of(pixels)
    sampled, size = (slice(None, None, max(1, int(0.5 / zoom))),) * 2, (box.width * zoom, box.height * zoom)
    sparse, (across, down) = pixels[box.slices][sampled], (max(1, round(length)) for length in size)
    tones = resize(grey(taken(sparse, Box.of(sparse))), across, down)
    return tones, resize(damage[box.slices][sampled], across, down) < 0.05
