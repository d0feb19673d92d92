"""Which way round a rubbing is, and the levels about one character."""

from collections.abc import Sequence

import numpy as np

from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane
from taben.engine.imaging.large import taken
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.scan import colours

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
SAMPLES_ACROSS = 96
"""Statistics of tone need no more pixels than this across a character."""
VOTERS = 48


def grey(pixels: Pixels) -> Plane:
    """(height, width), from 0 to 1."""
    planes = np.divide(colours(pixels), np.iinfo(pixels.dtype).max, dtype=np.float32)
    return np.asarray(planes[..., 0] if planes.shape[2] == 1 else planes @ LUMA, np.float32)


def has_light_strokes(pixels: Pixels, damage: Mask, boxes: Sequence[Box]) -> bool:
    """False for dark on light. The ground is the tone that surrounds characters, and fills most of their boxes."""
    shares = []
    for box in boxes[:: max(1, len(boxes) // VOTERS)]:
        near = box.grown(max(1, box.side // 50)) & Box.of(pixels)  # Any wider, and it may be mount.
        outside = np.ones((near.height, near.width), bool)
        outside[box.within(near).slices] = False
        tones, sound, outside = grey(sample(pixels, near)), ~sample(damage, near), sample(outside, Box.of(outside))
        if sound.any() and (levels := Levels.of(tones[sound])).contrast:
            light = levels.normalise(tones) > 0.5
            shares += [light[part].mean() for part in (sound & outside, sound & ~outside) if part.any()]
    return not shares or bool(np.mean(shares) < 0.5)


def levels_about(pixels: Pixels, damage: Mask, box: Box, *, light_strokes: bool) -> Levels:
    """The levels of the character's own traces; where it has none, those of its neighbours, or else of the damage."""
    whole = Box.of(pixels)
    own = grey(sample(pixels, box & whole))[~sample(damage, box & whole)]
    choices = [Levels.of(own, light_strokes=light_strokes)] if own.size else []
    if choices and _plainly_written(own, choices[0]):  # However much lighter a mount beside it is.
        return choices[0]
    about = grey(sample(pixels, whole))
    choices += [
        Levels.of(tones, light_strokes=light_strokes) for tones in (about[~sample(damage, whole)], about) if tones.size
    ]
    # Otsu's method parts even bare ground, but into two tones that are nearly the same.
    best = max(levels.contrast for levels in choices)
    if not best:
        return Levels(choices[0].ground, float(choices[0].ground < 0.5))
    return next(levels for levels in choices if levels.contrast >= 0.3 * best)


def _plainly_written(tones: Plane, levels: Levels) -> bool:
    """Grain, parted in two, lies 0.38 of the contrast from the nearer level."""
    scaled = levels.normalise(tones)
    return levels.contrast > 0.12 and bool(np.mean(scaled > 0.5) > 0.08) and bool(np.std(scaled - (scaled > 0.5)) < 0.2)


def sample(image: Pixels, box: Box) -> Pixels:
    stride = max(1, box.side // SAMPLES_ACROSS)
    return taken(sparse := image[box.slices][::stride, ::stride], Box.of(sparse))
