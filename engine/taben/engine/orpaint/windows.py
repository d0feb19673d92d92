"""Holes as the network sees them: scaled to its stroke width, and covered by overlapping windows."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from taben.engine.imaging.geometry import Box, Mask, Plane, cut, resize
from taben.engine.imaging.strokes import KEEN_WIDTH, Strokes
from taben.engine.imaging.tone import grey
from taben.engine.restoring.values import Request

MARGIN = 1 / 8
"""Of a window, the rim that is there only to be seen."""
LEAST_SOUND = 0.6
"""A pixel of which less than this is sound is drawn."""


class Hole(NamedTuple):
    strokes: Strokes
    span: Box
    """Where the arrays lie on the request's crop."""
    tones: Plane
    unknown: Mask
    """All damage, and what lies beyond the crop."""
    windows: NDArray[np.int64]
    """(windows, side, side) flat places in the arrays."""

    @classmethod
    def of(cls, request: Request, side: int) -> Hole:
        crop, spot = request.crop, Box.around(request.area)
        centre = [(round(crop.box.centre[0]), round(crop.box.centre[1]))]
        strokes = request.strokes or Strokes.about(
            crop.pixels, crop.damage, centre, light_strokes=request.light_strokes
        )
        zoom, margin = KEEN_WIDTH / strokes.width, round(MARGIN * side)
        width, height = (max(side, ceil(length * zoom) + 2 * margin) for length in (spot.width, spot.height))
        dx, dy = (round((small / zoom - length) / 2) for small, length in ((width, spot.width), (height, spot.height)))
        span = Box(spot.x0 - dx, spot.y0 - dy, spot.x1 + dx, spot.y1 + dy)

        # The damage is taken out before the resampling, so that none of it bleeds into what is sound.
        planes = ~crop.damage, grey(crop.pixels) * ~crop.damage, request.area
        sound, light, area = (resize(cut(plane, span), width, height) for plane in planes)
        places = np.arange(width * height).reshape(height, width)
        ys, xs = (np.linspace(0, n - side, ceil((n - side) / (side - 3 * margin)) + 1, dtype=int) for n in places.shape)
        boxes = [Box(x, y, x + side, y + side) for y in ys for x in xs]
        windows = [places[box.slices] for box in boxes if (area[box.grown(1 - margin).slices] > 0).any()]
        return cls(strokes, span, strokes.shown(light / sound.clip(0.1)), sound < LEAST_SOUND, np.array(windows))


class Scene:
    """Every sample of every hole as one tensor, (samples, pixels), in which the holes lie end to end."""

    def __init__(self, holes: Sequence[Hole], seeds: Sequence[int], samples: int, device: torch.device) -> None:
        def joined(arrays: Sequence[NDArray[np.generic]]) -> Tensor:
            return torch.from_numpy(np.concatenate(arrays)).to(device)

        self._holes, self._sizes, self._samples = holes, [hole.tones.size for hole in holes], samples
        self.known = 2 * joined([hole.tones.ravel() for hole in holes]) - 1
        self.unknown = joined([hole.unknown.ravel() for hole in holes])
        starts = np.cumsum([0, *self._sizes[:-1]])
        self._windows = joined([hole.windows + start for hole, start in zip(holes, starts, strict=True)])
        side = self._windows.shape[-1]
        fade = (torch.pi * (torch.arange(side, device=device) + 0.5) / side).sin().square()
        self._fade = fade[:, None] * fade
        weights = self._fade.expand_as(self._windows).flatten()
        self._total = torch.full_like(self.known, 1e-12).index_add(0, self._windows.flatten(), weights)
        self._at_once = 8 if device.type == "cpu" else 256  # On a CPU, a few windows stay in the cache.
        self._generators = [torch.Generator().manual_seed(seed) for seed in seeds]

    def noise(self) -> Tensor:
        """Each hole has its own generator, on the CPU, so that neither its company nor the device changes it."""
        each = (torch.randn(self._samples, n, generator=g) for n, g in zip(self._sizes, self._generators, strict=True))
        return torch.cat(list(each), 1).to(self.known.device)

    def through(self, work: Callable[[Tensor, Tensor, Tensor], Tensor], scene: Tensor) -> Tensor:
        """`work` takes windows, (n, 1, side, side), of `scene`, `known` and `unknown`. Its results are blended."""
        blended, pixels = torch.zeros_like(scene).flatten(), scene.shape[1]
        for jobs in torch.split(torch.arange(self._samples * len(self._windows), device=scene.device), self._at_once):
            places, sample = self._windows[jobs // self._samples, None], (jobs % self._samples).view(-1, 1, 1, 1)
            places = places.where(sample % 2 == 0, places.flip(-1))  # Seen in a mirror, the network errs otherwise.
            own = places + pixels * sample
            result = work(scene.take(own), self.known[places], self.unknown[places])
            blended.index_add_(0, own.flatten(), (result * self._fade).flatten())
        return blended.view_as(scene) / self._total

    def parted(self, scene: Tensor) -> list[Plane]:
        """For each hole, (samples, height, width) from ground at 0 to stroke at 1."""
        tones = (torch.where(self.unknown, scene, self.known).cpu().clamp(-1, 1) + 1) / 2
        parts = torch.split(tones, self._sizes, 1)
        return [part.numpy().reshape(-1, *hole.tones.shape) for part, hole in zip(parts, self._holes, strict=True)]
