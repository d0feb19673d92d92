"""Restoring with Orpaint: several samples of each hole, what they agree on, and where they do not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import torch

from taben.engine.errors import TabenError
from taben.engine.imaging.composite import composite
from taben.engine.imaging.geometry import Box, Mask, Plane, cut, resize
from taben.engine.imaging.strokes import KEEN_WIDTH, ridges
from taben.engine.networks.device import choose_device
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.weights import load_weights
from taben.engine.orpaint.network import Orpaint
from taben.engine.orpaint.sampler import SPREADS, quick, repaint
from taben.engine.orpaint.scan import back_end
from taben.engine.orpaint.windows import Hole, Scene
from taben.engine.progress import advance
from taben.engine.restoring.values import Candidate, Request, Settings
from taben.resources import shipped_weights

SAMPLES, SHOWN = 8, 4
"""How many samples vote, and how many of them can be had singly."""
CREST, GAIN, LIFT = 0.9 * KEEN_WIDTH, 0.5, 0.25
"""The vote's `ridges`."""
PAPER = 9
"""What is light and wider than this, in the network's pixels, is the paper about the bone."""
SPLIT = 0.5
"""A pixel is disputed if its doubt is over this: more than a quarter of the samples are against the rest."""


class OrpaintRestorer:
    model = "orpaint"

    def __init__(self, settings: Settings, samples: int = SAMPLES) -> None:
        self._device, self._schedule, self._samples = choose_device(settings.device), settings.repaint, samples
        weights = load_weights(settings.weights or shipped_weights(self.model), self.model)
        self._window = weights.preset.window
        self._network = load_for_inference(lambda: Orpaint(weights.preset), weights, self._device)
        sampler = {"repaint": list(self._schedule)} if self._schedule else {"steps": len(SPREADS)}
        self.about: dict[str, Any] = {
            "model": self.model,
            "weights_sha256": weights.sha256,
            "device": str(self._device),
            "settings": {"preset": weights.preset.name, "samples": samples, "scan": back_end(self._device.place)}
            | sampler,
        }

    def restore(self, requests: Sequence[Request]) -> list[Candidate]:
        return [candidates[0] for candidates in self.samples(requests, 1)]

    def samples(self, requests: Sequence[Request], most: int = 1 + SHOWN) -> list[list[Candidate]]:
        """For each request, the consensus and then single samples."""
        holes = [Hole.of(request, self._window) for request in requests]
        drawn = self.draw(holes, [request.seed for request in requests]) if holes else []
        return [self._painted(*each, min(most, 1 + SHOWN)) for each in zip(requests, holes, drawn, strict=True)]

    def redraw(self, request: Request) -> tuple[Box, Plane]:
        raise TabenError("Orpaint fills holes, and cannot redraw a whole character")

    @torch.no_grad()
    def draw(self, holes: Sequence[Hole], seeds: Sequence[int]) -> list[Plane]:
        """For each hole, (samples, height, width)."""
        scene = Scene(holes, seeds, self._samples, self._device.place)
        with self._device.autocast():
            drawn = repaint(self._network, scene, self._schedule) if self._schedule else quick(self._network, scene)
        return scene.parted(drawn)

    def _painted(self, request: Request, hole: Hole, samples: Plane, most: int) -> list[Candidate]:
        advance("Painting", 1)
        crop, span = request.crop, hole.span
        votes = (3 * samples - 1).clip(0, 1).mean(0)
        agreed = np.where(hole.unknown, ridges(votes, CREST, GAIN, LIFT), hole.tones)

        def on_crop(plane: Plane | Mask, box: Box) -> Plane:
            return cut(resize(plane, span.width, span.height), box.within(span))

        target = Box.around(request.area)
        doubt = on_crop(1 - np.abs(2 * (samples > 0.5).mean(0) - 1), target).clip(0, 1) * request.area[target.slices]
        inside = doubt[request.area[target.slices]]
        provenance = self.about | {"seed": request.seed, "stroke_width": round(hole.strokes.width, 2)}
        provenance["doubt"] = {
            "mean": round(float(inside.mean()), 3),
            "disputed": round(float(np.mean(inside > SPLIT)), 3),
        }
        if request.character is not None:
            provenance |= {"box": list(crop.box_on_page), "reading": None, "reading_from": "none", "guides": []}

        candidates = []
        for number, strokes in enumerate([agreed, *samples][:most]):
            paper = on_crop(_paper(strokes), Box.of(crop.damage)) > 0.5
            # Paper is no pattern for strokes, unless the hole has some of it to be drawn.
            avoided = crop.damage | (paper & ~(paper & request.area).any())
            levels = hole.strokes.levels
            patch = composite(crop.pixels, avoided, request.area, crop.box, strokes, levels, request.seed, span)
            patch = replace(patch, strokes=patch.strokes & ~paper[target.slices]).moved(crop.region.x0, crop.region.y0)
            candidates.append(
                Candidate(patch, request.character, provenance | {"sample": number or "consensus"}, doubt=doubt)
            )
        return candidates


def _paper(tones: Plane) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (PAPER, PAPER))
    wide = cv2.morphologyEx((tones > 0.5).astype(np.uint8), cv2.MORPH_OPEN, disc)
    return cv2.dilate(wide, np.ones((3, 3), np.uint8)) > 0
