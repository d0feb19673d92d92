"""The compositor: a model's stroke shapes, drawn at the scan's resolution with the rubbing's own ink and paper.

Shapes and tones are worked out at a fixed working size. Only edges and grain touch the scan's pixels, so
the cost follows the area that is painted.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, cut, resize, without_pits
from taben.engine.imaging.large import release, stowed
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.scan import colours
from taben.engine.imaging.tone import grey

WORKING_SIDE = 192
"""A frame's side at working size. The lengths below are in working pixels."""
LARGEST_PIT = 60
"""A light mark of a greater area is a stroke, or part of one, and is never copied as grain."""
GRAIN_REACH = 18
SEAM = 3.0
ENOUGH_STROKE = 550
"""The area of stroke that must survive to say how the stone is cut."""


@dataclass(frozen=True)
class Patch:
    """New pixels for `area`, and for nothing else. The arrays cover `box`."""

    box: Box
    pixels: Pixels
    area: Mask
    strokes: Mask
    """The part of `area` that was drawn as stroke."""

    def moved(self, dx: int, dy: int) -> Patch:
        return Patch(self.box.moved(dx, dy), self.pixels, self.area, self.strokes)

    def stowed(self) -> Patch:
        """To be kept. Whoever goes through many such patches releases each in turn."""
        return Patch(self.box, stowed(self.pixels), stowed(self.area), stowed(self.strokes))

    def release(self) -> None:
        release(self.pixels, self.area, self.strokes)

    def under(self, damage: Mask) -> Patch:
        """Only the part that the page's `damage` still covers."""
        kept = damage[self.box.slices]
        return Patch(self.box, self.pixels, self.area & kept, self.strokes & kept)

    def paste(self, pixels: Pixels) -> None:
        """Onto the part of the patch's box that `pixels` has."""
        if not (shared := self.box & Box.of(pixels)).empty:
            own = shared.within(self.box).slices
            np.copyto(pixels[shared.slices], self.pixels[own], where=self.area[own][..., None])
            self.release()


def composite(
    pixels: Pixels,
    damage: Mask,
    area: Mask,
    frame: Box,
    strokes: Plane,
    levels: Levels,
    seed: int,
    span: Box | None = None,
) -> Patch:
    """Paint `area` of the crop `pixels`, taking nothing from `damage`, which includes it.

    `strokes` is of any size, and over one half inside a stroke. It spans the character's `frame`, or else `span`: then
    the frame only gives the scale, and the strokes are taken to have the right weight.
    """
    if not np.isfinite(strokes).all():
        raise TabenError("the network gave NaN, so nothing was drawn; check the weights, or use another device")
    random = np.random.default_rng(seed)
    surface = _Surface(pixels, damage, frame, levels)
    target = Box.around(area)

    depth = _depth(surface.joined(strokes, span or frame))
    depth = surface.at((depth if span else surface.slimmed(depth)) + surface.roughness(random), target) / surface.scale
    ground, ground_tone = surface.material(surface.bare, target, random, fallback=levels.ground)
    stroke, stroke_tone = surface.material(surface.inside, target, random, fallback=levels.stroke)
    cover = _cover(depth, surface.depth[surface.inside] / surface.scale, ground_tone, stroke_tone, surface.steepness())

    stroke -= ground
    stroke *= cover[..., None]
    ground += stroke
    painted = pixels[target.slices].copy()
    colours(painted)[:] = np.rint(ground, out=ground).clip(0, np.iinfo(pixels.dtype).max, out=ground)
    painted = np.asarray(cv2.copyTo(painted, area[target.slices].view(np.uint8), pixels[target.slices].copy())).reshape(
        painted.shape
    )
    return Patch(target, painted, area[target.slices].copy(), area[target.slices] & (depth > 0))


def _cover(depth: Plane, measured_at: Plane, ground: float, stroke: float, steepness: float) -> Plane:
    """How far the tone has gone from `ground` to `stroke`, at each `depth` into a stroke.

    The edge lies at a tone of one half, which is how a reader judges a stroke's weight. Blur dims a thin stroke, and
    has dimmed those that `stroke` was measured on, so the curve is scaled to give 1 at the depths `measured_at`.
    """

    def curve(depths: Plane, height: float) -> Plane:
        contrast = max(stroke - ground, 0.5) * height
        at_edge = min(max((0.5 - ground) / contrast, 0.2), 0.8)
        rise: Plane = 1 + np.tanh(2 * steepness / contrast * depths + math.atanh(2 * at_edge - 1))
        return rise * np.float32(height / 2)

    height = 1.0
    for _ in range(3 if measured_at.size else 0):
        height = min(height / float(curve(measured_at, height).mean()), 1.3)
    return np.asarray(np.minimum(curve(depth, height), 1.1), np.float32)


class _Surface:
    """What the sound part of a crop says about its ink, its paper and its chisel."""

    def __init__(self, pixels: Pixels, damage: Mask, frame: Box, levels: Levels) -> None:
        self.pixels, self.damage, self.frame, self.levels = colours(pixels), damage, frame, levels
        self.scale = WORKING_SIDE / frame.side
        self.size = max(1, round(pixels.shape[1] * self.scale)), max(1, round(pixels.shape[0] * self.scale))
        stride = max(1, frame.side // (2 * WORKING_SIDE))  # Two samples to a working pixel are enough.
        sampled = (slice(stride // 2, None, stride),) * 2
        self.small = resize(self.pixels[sampled], *self.size).reshape(*self.size[::-1], -1)
        self.peak = np.iinfo(pixels.dtype).max
        self.tones = levels.normalise(grey(self.small.clip(0, self.peak).astype(pixels.dtype)))
        self.sound = resize(damage[sampled], *self.size) < 0.05
        self.depth = _depth(self.tones * self.sound)

        written = without_pits(_blur(self.tones, 1) > 0.3, LARGEST_PIT)
        self.written = written & self.sound
        self.bare = _distance(self.sound & ~written) > 1.5 + self.scale
        if self.bare.mean() < 0.02:
            self.bare = self.sound & (self.tones < 0.3)
        carved = self.written & (self.depth > 0)
        # A mount or a ruled line is light too, so look inside the character first.
        own, core = (
            np.zeros_like(carved),
            Box(*(round(n * self.scale) for n in frame.grown(-frame.side // 10))) & Box.of(carved),
        )
        own[core.slices] = carved[core.slices]
        self.carved = carved = own if own.sum() > ENOUGH_STROKE else carved
        self.inside = carved & (self.depth >= np.quantile(self.depth[carved], 0.55)) if carved.any() else carved

    def joined(self, strokes: Plane, span: Box) -> Plane:
        """`strokes` over the whole crop, eased onto the strokes that survive at the rim of the damage."""
        (width, height), (rows, columns) = self.size, self.pixels.shape[:2]
        x, y = (np.arange(width) + 0.5) * columns / width, (np.arange(height) + 0.5) * rows / height
        x = (x - span.x0) * strokes.shape[1] / span.width - 0.5
        y = (y - span.y0) * strokes.shape[0] / span.height - 0.5
        field = np.asarray(
            cv2.remap(strokes, *_grid(x, y), cv2.INTER_CUBIC, borderMode=cv2.BORDER_CONSTANT), np.float32
        )
        surviving = np.clip(3 * (self.tones - 0.5) + 0.5, 0, 1) * self.written
        rim = self.sound.astype(np.float32)
        gap = _blur((surviving - field) * rim, SEAM / 2) / (_blur(rim, SEAM / 2) + 0.02)
        return np.asarray(field + gap, np.float32)

    def slimmed(self, depth: Plane) -> Plane:
        """Pare down strokes that are heavier than any that survive: in doubt of a place, a network draws wide."""
        if self.carved.sum() < ENOUGH_STROKE:
            return depth
        heaviest = float(self.depth[self.carved].max())
        across = 2 * round(1.5 * heaviest) + 1
        half_width = np.asarray(
            cv2.dilate(depth, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (across, across))), np.float32
        )
        # Not at the rim, where a stroke must meet its surviving part.
        inward = np.minimum(_distance(~self.sound) / (2 * SEAM), 1)
        return np.asarray(depth - _blur((half_width - heaviest).clip(0, heaviest), 1.5) * inward, np.float32)

    def roughness(self, random: np.random.Generator) -> Plane:
        """How far to push an edge in or out, so that it is as ragged as the edges that survive."""
        edge = (
            (np.abs(self.depth) < 1) & (_distance(self.sound) > 4) & (_blur(self.written.astype(np.float32), 1) > 0.1)
        )
        ragged = np.median(np.abs(self.depth - _blur(self.depth, 2))[edge]) if edge.any() else 0.0
        noise = _blur(random.standard_normal(self.depth.shape, np.float32), max(1.2, 0.7 * self.scale))
        return np.asarray(noise * min(ragged, 0.6) / (noise.std() + 1e-6), np.float32)

    def steepness(self) -> float:
        """The change of tone across one of the scan's pixels at a stroke's edge: in the frame, or else nearby."""
        slopes = (self._edge_slopes(box & Box.of(self.pixels)) for box in (self.frame, Box.of(self.pixels)))
        enough = next((found for found in slopes if len(found) >= 2 * self.frame.side), None)
        measured = 0.4 if enough is None else float(np.quantile(enough, 0.6))
        # A difference taken over two pixels cannot show a slope above one half, and flattens those near it.
        return max(measured / max(1 - 2.2 * measured**2, 0.4), self.scale / 12)

    def _edge_slopes(self, box: Box) -> Plane:
        tones = self.levels.normalise(grey(self.pixels[box.slices]))
        light, cross = (tones > 0.5).astype(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        hurt = cv2.dilate(self.damage[box.slices].astype(np.uint8), np.ones((5, 5), np.uint8))
        edge = (cv2.morphologyEx(light, cv2.MORPH_GRADIENT, cross) > 0) & (hurt == 0)
        slopes: Plane = _slope(tones)[edge & self._enlarged(self.written)[box.slices]]
        return slopes

    def _enlarged(self, mask: Mask) -> Mask:
        """From working size to the scan's."""
        return cv2.resize(mask.astype(np.uint8), self.damage.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT) > 0

    def material(self, where: Mask, target: Box, random: np.random.Generator, fallback: float) -> tuple[Plane, float]:
        """`target` covered with what lies at `where`: its local colour, and its grain. Also gives its mean tone."""
        if not where.any():
            tone = float(self.levels.normalise(np.array(fallback, np.float32)))
            return np.full((target.height, target.width, self.pixels.shape[2]), fallback * self.peak, np.float32), tone
        colour = _spread(self.small, where)
        covered = self.at(colour, target)
        covered += self._grain(where, colour, target, random)
        return covered, float(self.tones[where].mean())

    def at(self, field: Plane, target: Box) -> Plane:
        """A field at working size, sampled at the scan's pixels in `target`."""
        x = (np.arange(target.x0, target.x1) + 0.5) * self.size[0] / self.pixels.shape[1] - 0.5
        y = (np.arange(target.y0, target.y1) + 0.5) * self.size[1] / self.pixels.shape[0] - 0.5
        sampled = cv2.remap(field, *_grid(x, y), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(sampled, np.float32).reshape(target.height, target.width, *field.shape[2:])

    def _grain(self, where: Mask, colour: Plane, target: Box, random: np.random.Generator) -> Plane:
        """Scraps of the scan from `where`, less their local colour, laid over `target` so that they half overlap."""
        room = _distance(cut(where, Box.of(where).grown(1)))[1:-1, 1:-1]
        reach = min(GRAIN_REACH, float(np.quantile(room[where], 0.85)))
        rows, columns = np.nonzero(room >= reach)
        centre_x, centre_y = (target.x0 + target.x1) / 2 * self.scale, (target.y0 + target.y1) / 2 * self.scale
        nearness = 1 / (np.hypot(columns - centre_x, rows - centre_y) + WORKING_SIDE / 2) ** 3

        half = max(1, min(round(0.9 * reach / self.scale), min(self.damage.shape) // 2))
        down, across = -(-target.height // half) + 1, -(-target.width // half) + 1
        picks = random.choice(len(rows), (down, across), p=nearness / nearness.sum())
        top, left = (
            (((places[picks] + 0.5) / self.scale).astype(int) - half).clip(0, length - 2 * half)
            for places, length in zip((rows, columns), self.damage.shape, strict=True)
        )
        # A scrap's corners may leave `where`, and in a small character every scrap is wider than a stroke.
        usable = self._enlarged(where) & ~self.damage
        return _quilt(self.pixels, usable, top, left, colour[rows[picks], columns[picks]], half)[
            : target.height, : target.width
        ]


def _quilt(
    pixels: Pixels, usable: Mask, top: NDArray[np.int64], left: NDArray[np.int64], less: Plane, half: int
) -> Plane:
    """Square scraps from `top` and `left` (down, across), less a colour each, laid `half` a side apart.

    A row at a time, with channels merged into the width: that stays in the cache, and is several times faster.
    """
    (down, across), channels, side = top.shape, pixels.shape[2], 2 * half
    scraps = sliding_window_view(pixels.reshape(len(pixels), -1), (side, side * channels))
    kept = sliding_window_view(usable.view(np.uint8), (side, side))
    # The squares of overlapping sines sum to one, so the grain is as strong at a join as in a scrap.
    fade = np.sin(np.pi * (np.arange(side, dtype=np.float32) + 0.5) / side)
    window, width = np.repeat(fade[:, None] * fade, channels, 1), half * channels
    quilt = np.zeros(((down + 1) * half, across - 1, width), np.float32)
    for row in range(down):
        laid = scraps[top[row], left[row] * channels] - np.tile(less[row], side)[:, None]
        laid *= window
        laid *= cv2.merge([kept[top[row], left[row]].reshape(-1, side)] * channels).reshape(laid.shape)
        quilt[row * half :][:side] += (laid[:-1, :, width:] + laid[1:, :, :width]).swapaxes(0, 1)
    return quilt[half:].reshape(down * half, -1, channels)


def _grid(x: NDArray[np.floating], y: NDArray[np.floating]) -> tuple[Plane, Plane]:
    across, down = np.meshgrid(x.astype(np.float32), y.astype(np.float32))
    return across, down


def _blur(field: Plane, sigma: float) -> Plane:
    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigma), np.float32).reshape(field.shape)


def _slope(field: Plane) -> Plane:
    across, down = (cv2.Sobel(field, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    return np.asarray(cv2.magnitude(across, down), np.float32)


def _distance(mask: Mask) -> Plane:
    """From each pixel of `mask` to the nearest outside it."""
    return np.minimum(cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5), WORKING_SIDE, dtype=np.float32)


def _depth(field: Plane) -> Plane:
    """The distance into a stroke, negative outside. Near an edge it is exact to a fraction of a pixel."""
    inside = field > 0.5
    coarse = np.where(inside, _distance(inside) - 0.5, 0.5 - _distance(~inside))
    return np.asarray(((field - 0.5) / (_slope(field) + 1e-3)).clip(coarse - 0.5, coarse + 0.5), np.float32)


def _spread(small: Plane, where: Mask) -> Plane:
    """The mean colour of `where` about each pixel, reaching further where there is little of it."""
    height, width = where.shape
    coarse = max(1, width // 8), max(1, height // 8)
    sums = resize(np.dstack([small * where[..., None], where]), *coarse)
    sums = _blur(sums, 2.5) + 0.05 * _blur(sums, 8) + 1e-3 * sums.mean((0, 1))
    return resize(sums[..., :-1] / sums[..., -1:], width, height).reshape(small.shape)
