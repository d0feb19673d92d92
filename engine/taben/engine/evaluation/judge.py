"""Scoring a set of pairs, one at a time, so that only their figures and features are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from math import isfinite
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from taben.engine.encoders.recogniser import Recogniser
from taben.engine.errors import TabenError
from taben.engine.evaluation import legibility, pictures, style
from taben.engine.evaluation.figures import OF_CHARACTERS, Figure, Scores
from taben.engine.evaluation.values import INTACT, VERSIONS, Pair, Summary
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.tone import has_light_strokes
from taben.engine.networks.device import choose_device
from taben.engine.networks.weights import Weights, load_weights
from taben.engine.reading.reader import Reader
from taben.engine.restoring.framing import framings
from taben.engine.restoring.values import Settings
from taben.engine.text.ids import UNREAD
from taben.resources import shipped_weights

NEEDS = {
    Figure.PSNR: "every picture is identical to its intact one",
    Figure.FID: "it needs at least two pairs",
    Figure.STROKE_IOU: "it needs masks",
    Figure.STYLE: f"it needs the boxes of {style.FOLDS} characters in each of two styles",
    Figure.NED: "it needs the text",
} | dict.fromkeys(OF_CHARACTERS - {Figure.STYLE}, "it needs each character's box and reading")


@dataclass
class Notes:
    """Of one version of every pair."""

    scores: list[Scores] = field(default_factory=list)
    features: list[Tensor] = field(default_factory=list)
    attempts: list[legibility.Attempt] = field(default_factory=list)
    textures: list[Tensor] = field(default_factory=list)


class Judge:
    """It always reads with the shipped weights, so that the figures of two restorers can be compared."""

    def __init__(self, wanted: Sequence[Figure], backbones: Mapping[Figure, Path], device: str) -> None:
        """`backbones` has a file for LPIPS and for FID, if they are wanted."""
        self._wanted, self._settings, self._device = wanted, Settings(device=device), choose_device(device)
        place = self._device.place
        self._lpips = pictures.Lpips(backbones[Figure.LPIPS], place) if Figure.LPIPS in wanted else None
        self._inception = pictures.Inception(backbones[Figure.FID], place) if Figure.FID in wanted else None
        self._notes = {version: Notes() for version in VERSIONS}
        self._styles: list[str] = []

    @torch.inference_mode()
    def see(self, pair: Pair) -> dict[str, Scores]:
        """The figures that one pair has by itself. A pair that fails leaves no trace in the summary."""
        if min(pair.pixels[INTACT].shape[:2]) < pictures.SMALLEST:
            raise TabenError(f"a picture must be at least {pictures.SMALLEST} pixels a side")
        seen = {version: self._look(pair, version) for version in VERSIONS}
        for version, notes in seen.items():
            for name, more in vars(notes).items():
                getattr(self._notes[version], name).extend(more)
        self._styles += [pair.style] * len(pair.characters)
        return {version: notes.scores[0] for version, notes in seen.items()}

    def summary(self) -> Summary:
        scores = {version: self._summed(version) for version in VERSIONS}
        missing = {f: NEEDS[f] for f in self._wanted if not any(f in row for row in scores.values())}
        compared = (one for version in VERSIONS if version != INTACT for one in self._notes[version].scores)
        identical = sum(Figure.PSNR in self._wanted and Figure.PSNR not in one for one in compared)
        return Summary(scores, len(self._styles), missing, identical)

    @torch.inference_mode()
    def read(self, pixels: Pixels) -> list[tuple[Box, str]]:
        """As `taben read` does, with no corpus."""
        return [(c.box, c.taken_for(0) or UNREAD) for c in self._reader.read(pixels).characters.values()]

    def _look(self, pair: Pair, version: str) -> Notes:
        shown, intact, wanted = pair.pixels[version], pair.pixels[INTACT], set(self._wanted)
        unmasked, boxes = np.broadcast_to(False, intact.shape[:2]), [c.box for c in pair.characters]
        light = True
        if boxes:
            light = has_light_strokes(intact, unmasked, boxes)
        elif pair.mask is not None:  # The rest may be paper about a fragment.
            light = has_light_strokes(intact, ~pair.mask, [Box.around(pair.mask)])

        scores: Scores = {}
        if version != INTACT:
            measures = {Figure.PSNR: pictures.psnr, Figure.SSIM: pictures.ssim, Figure.LPIPS: self._lpips}
            scores = {f: measure(shown, intact) for f, measure in measures.items() if measure and f in wanted}
            if Figure.STROKE_IOU in wanted and pair.mask is not None:
                scores[Figure.STROKE_IOU] = pictures.stroke_iou(shown, intact, pair.mask, light_strokes=light)
        if Figure.NED in wanted and pair.text:
            scores[Figure.NED] = legibility.likeness("".join(char for _, char in self.read(shown)), pair.text)

        notes = Notes([{figure: value for figure, value in scores.items() if isfinite(value)}])
        framed = partial(framings, shown, unmasked, light_strokes=light)
        if self._inception:
            notes.features = [self._inception(shown)]
        if boxes and Figure.STYLE in wanted:
            notes.textures = self._textures(framed(boxes))
        if wanted & OF_CHARACTERS - {Figure.STYLE} and (
            known := {c.box: c.reading for c in pair.characters if c.reading}
        ):
            notes.attempts = self._ranker(framed(list(known)), list(known.values()))
        return notes

    def _summed(self, version: str) -> Scores:
        notes, intact = self._notes[version], self._notes[INTACT]
        each = {figure: [one[figure] for one in notes.scores if figure in one] for figure in Figure}
        scores = {figure: fmean(values) for figure, values in each.items() if values}
        if version != INTACT and len(notes.features) > 1:
            scores[Figure.FID] = pictures.fid(notes.features, intact.features)
        if notes.textures and style.can_be_learnt(self._styles):
            scores[Figure.STYLE] = style.style_score(notes.textures, intact.textures, self._styles)
        if notes.attempts:
            scores |= legibility.accuracies(notes.attempts)
        return {figure: scores[figure] for figure in self._wanted if figure in scores}

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._settings)

    @cached_property
    def _encoders(self) -> Weights:
        return load_weights(shipped_weights("encoders"), "encoders")

    @cached_property
    def _ranker(self) -> legibility.Ranker:
        return legibility.Ranker(Recogniser(self._encoders, self._device))

    @cached_property
    def _textures(self) -> style.Textures:
        return style.Textures(self._encoders, self._device)
