"""Reading a rubbing. What the caller does not give, the boxes, the damage or the text, is worked out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from math import ceil
from typing import Any

import numpy as np
import torch

from taben.engine.encoders.recogniser import Recogniser, Sight
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, grade
from taben.engine.imaging.tone import has_light_strokes
from taben.engine.language.context import Context
from taben.engine.layout.columns import Filling
from taben.engine.layout.survey import Surveyor
from taben.engine.networks.device import choose_device
from taben.engine.networks.weights import load_weights
from taben.engine.reading.damage import Mark, damage_mask, looks_hurt
from taben.engine.reading.finding import find, usual_side
from taben.engine.reading.values import Transcript
from taben.engine.reading.weighing import Traces, Verdict, Weigher
from taben.engine.restoring.framing import framings
from taben.engine.restoring.values import NEARLY_LOST, SURE, Character, Guess, Settings, State
from taben.engine.text.parallels import Consult
from taben.engine.text.readings import Readings
from taben.resources import shipped_weights

MODELS = ("layout", "encoders", "language")
PASSAGE = 600
"""Characters are weighed so many at a time, which bounds the memory."""
CERTAIN_READING = 0.9


class Reader:
    def __init__(self, settings: Settings) -> None:
        device, folder = choose_device(settings.device), settings.reading_weights
        if folder and not any((folder / f"{model}.safetensors").exists() for model in MODELS):
            raise TabenError(f"{folder}: holds no weights for {', '.join(MODELS)}")
        own = {model: folder / f"{model}.safetensors" for model in MODELS if folder}
        weights = [load_weights(own[m] if m in own and own[m].exists() else shipped_weights(m), m) for m in MODELS]
        self._surveyor, self._recogniser = Surveyor(weights[0], device), Recogniser(weights[1], device)
        self._weigher = Weigher(self._recogniser, Context(weights[2], device))
        self.about: dict[str, Any] = {
            "weights_sha256": {model: file.sha256 for model, file in zip(MODELS, weights, strict=True)},
            "device": str(device),
        }

    @torch.inference_mode()
    def read(
        self,
        pixels: Pixels,
        damage: Mask | None = None,
        given: Readings | None = None,
        consult: Consult | None = None,
        *,
        left_to_right: bool = False,
    ) -> Transcript:
        masked = np.broadcast_to(False, pixels.shape[:2]) if damage is None else damage
        survey, places = None, []
        if given:
            lines = given.lines
            light = has_light_strokes(pixels, masked, [character.box for character in given.characters.values()])
        elif (layout := find(pixels, masked, self._surveyor, self._recogniser)) and layout.columns:
            columns, survey = layout.columns[:: -1 if left_to_right else 1], layout.survey
            lines = [[Character(p.box) for p in column if p.filling is not Filling.BLANK] for column in columns]
            light, places = survey.light_strokes, [place for column in columns for place in column]
        else:
            return Transcript([], [], np.zeros(masked.shape, bool))

        characters = [character for line in lines for character in line]
        boxes, lost = [c.box for c in characters], {p.box for p in places if p.filling is Filling.LOST}
        sights = self._recogniser.see(framings(pixels, masked, boxes, light_strokes=light, drawn=bool(given)))
        hurt = [c.damaged or c.box in lost or bool(masked[c.box.slices].any()) for c in characters]
        if damage is None:
            sound = given.sound if given else ()
            hurt = [known or (key not in sound and looks_hurt(sights[key])) for key, known in enumerate(hurt)]
            survey = survey or self._surveyor.survey(pixels, usual_side(boxes), light_strokes=light)
            damage = damage_mask(list(map(Mark, boxes, sights, hurt, strict=True)), survey, Box.of(pixels))
        grades = [1.0 if box in lost else grade(damage, box) * flag for box, flag in zip(boxes, hurt, strict=True)]

        traces = [Traces(_evidence(sights[n], grades[n]), hurt[n], c.reading) for n, c in enumerate(characters)]
        passages = batched(traces, ceil(len(traces) / ceil(len(traces) / PASSAGE)), strict=False)
        verdicts = [verdict for passage in passages for verdict in self._weigher.weigh(passage, consult)]
        read = map(_judged, characters, verdicts, hurt, grades, strict=True)
        blanks = given.blanks if given else [place.box for place in places if place.filling is Filling.BLANK]
        unmatched = bool(consult) and not any(verdict.parallel for verdict in verdicts)
        return Transcript([[next(read) for _ in line] for line in lines], blanks, damage, light, unmatched)

    @torch.inference_mode()
    def detect(
        self, pixels: Pixels, boxes: Sequence[Box], lost: Sequence[bool], sensitivity: float
    ) -> tuple[Mask, list[bool]]:
        """The damage to the characters in `boxes`, and which have any. Those that are `lost` always do."""
        unmasked = np.broadcast_to(False, pixels.shape[:2])
        light = has_light_strokes(pixels, unmasked, boxes)
        sights = self._recogniser.see(framings(pixels, unmasked, boxes, light_strokes=light))
        hurt = [gone or looks_hurt(sight, sensitivity) for gone, sight in zip(lost, sights, strict=True)]
        survey = self._surveyor.survey(pixels, usual_side(boxes), light_strokes=light)
        return damage_mask(list(map(Mark, boxes, sights, hurt, strict=True)), survey, Box.of(pixels), sensitivity), hurt


def _evidence(sight: Sight, lost: float) -> Plane:
    """What is seen in a box that is all damage says nothing."""
    return sight.embedding * np.float32(np.clip((1 - lost) / (1 - NEARLY_LOST), 0, 1))


def _judged(character: Character, verdict: Verdict, damaged: bool, lost: float) -> Character:
    if character.reading:
        return replace(character, damaged=damaged, guess=None)
    if character.guess and character.guess.source and not verdict.parallel:
        return replace(character, damaged=damaged)  # An earlier run had a text that this one was not given.
    probability = verdict.ranked[0][1]
    if probability < SURE:
        state = State.LOST if lost > NEARLY_LOST else State.ILLEGIBLE
    elif lost > NEARLY_LOST:
        state = State.SUPPLIED
    elif verdict.by_traces < (CERTAIN_READING if damaged else SURE):
        state = State.UNCLEAR
    else:
        state = State.DAMAGED if damaged else State.CLEAR
    ranked = tuple((reading, round(chance, 4)) for reading, chance in verdict.ranked)
    source = verdict.parallel.citation if verdict.parallel else None
    return replace(character, damaged=damaged, guess=Guess(ranked, state, round(lost, 2), source))
