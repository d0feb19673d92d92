"""Reading a rubbing. What the caller does not give, the boxes, the damage or the text, is worked out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from math import ceil, inf
from typing import Any

import numpy as np
import torch

from taben.engine.cinet.structure import Structure
from taben.engine.encoders.recogniser import Recogniser, Sight
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane, grade
from taben.engine.imaging.large import release_all
from taben.engine.imaging.tone import has_light_strokes
from taben.engine.language.context import Context
from taben.engine.layout.columns import Filling
from taben.engine.layout.survey import Surveyor
from taben.engine.learning.hand import part_for
from taben.engine.learning.prototypes import HandPanel
from taben.engine.networks.device import choose_device
from taben.engine.reading.damage import Mark, damage_mask, looks_hurt
from taben.engine.reading.finding import find, usual_side
from taben.engine.reading.values import Transcript
from taben.engine.reading.weighing import Traces, Verdict, Weigher
from taben.engine.reading.weights import reading_weights
from taben.engine.restoring.framing import Framing, framings
from taben.engine.restoring.values import NEARLY_LOST, SURE, Character, Guess, Settings, State
from taben.engine.text.parallels import Consult
from taben.engine.text.readings import Readings

MODELS = ("layout", "encoders", "language", "cinet")
PASSAGE = 600
"""Characters are weighed so many at a time, which bounds the memory."""
CERTAIN_READING = 0.9
UNHURT, SETTLED = 0.1, 0.9
"""A glance settles a character if its chance of damage is under the one, and that of its reading over the other."""


class Reader:
    def __init__(self, settings: Settings) -> None:
        device, folder = choose_device(settings.device).for_reading(), settings.reading_weights
        if folder and not any((folder / f"{model}.safetensors").exists() for model in MODELS):
            raise TabenError(f"{folder}: holds no weights for {', '.join(MODELS)}")
        weights = [reading_weights(settings, model) for model in MODELS]
        hand, named = part_for(settings.hand, weights[1], weights[3])
        self._surveyor, self._recogniser = Surveyor(weights[0], device), Recogniser(weights[1], device)
        self._panel = HandPanel(self._recogniser, Structure(weights[3], device), hand)
        self._settled = inf if hand else SETTLED  # A hand is fitted to both readers, and was tried with both.
        self._weigher = Weigher(self._panel, Context(weights[2], device))
        self.about: dict[str, Any] = {
            "weights_sha256": {model: file.sha256 for model, file in zip(MODELS, weights, strict=True)},
            "device": str(device),
        } | named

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
        survey, places, glances = None, [], {}
        if given:
            lines = given.lines
            light = has_light_strokes(pixels, masked, [character.box for character in given.characters.values()])
        elif (layout := find(pixels, masked, self._surveyor, self._recogniser)) and layout.columns:
            columns, survey = layout.columns[:: -1 if left_to_right else 1], layout.survey
            lines = [[Character(p.box) for p in column if p.filling is not Filling.BLANK] for column in columns]
            glances = layout.glances
            light, places = survey.light_strokes, [place for column in columns for place in column]
        else:
            return Transcript([], [], np.zeros(masked.shape, bool))

        characters = [character for line in lines for character in line]
        boxes, lost = [c.box for c in characters], {p.box for p in places if p.filling is Filling.LOST}
        release_all(heap=True)
        sights = self._sights(pixels, masked, boxes, glances, light_strokes=light)
        hurt = [c.damaged or c.box in lost or bool(masked[c.box.slices].any()) for c in characters]
        if damage is None:
            sound = given.sound if given else ()
            hurt = [known or (key not in sound and looks_hurt(sights[key])) for key, known in enumerate(hurt)]
            survey = survey or self._surveyor.survey(pixels, usual_side(boxes), light_strokes=light)
            damage = damage_mask(list(map(Mark, boxes, sights, hurt, strict=True)), survey, Box.of(pixels))
        release_all(heap=True)
        grades = [1.0 if box in lost else grade(damage, box) * flag for box, flag in zip(boxes, hurt, strict=True)]

        framed, verdicts = partial(framings, pixels, damage, light_strokes=light, drawn=bool(given)), []
        for passage in np.array_split(np.arange(len(boxes)), ceil(len(boxes) / PASSAGE)):
            seen = self._opinions([Mark(boxes[n], sights[n], hurt[n]) for n in passage], framed)
            traces = [
                Traces(_evidence(one, grades[n]), hurt[n], characters[n].reading)
                for n, one in zip(passage, seen, strict=True)
            ]
            verdicts += self._weigher.weigh(traces, consult)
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
        sights = self._sights(pixels, unmasked, boxes, {}, light_strokes=light)
        hurt = [gone or looks_hurt(sight, sensitivity) for gone, sight in zip(lost, sights, strict=True)]
        survey = self._surveyor.survey(pixels, usual_side(boxes), light_strokes=light)
        return damage_mask(list(map(Mark, boxes, sights, hurt, strict=True)), survey, Box.of(pixels), sensitivity), hurt

    def _sights(
        self, pixels: Pixels, damage: Mask, boxes: Sequence[Box], glances: dict[Box, Sight], *, light_strokes: bool
    ) -> list[Sight]:
        """One glance will do for a character that is plainly sound. Some have had theirs."""
        framed = partial(framings, pixels, damage, light_strokes=light_strokes, drawn=not glances)
        unseen = [box for box in boxes if box not in glances]
        sights = glances | {
            box: seen[0] for box, seen in zip(unseen, self._recogniser.refit(framed(unseen)), strict=True)
        }
        suspect = [box for box in boxes if sights[box].hurt > UNHURT and not damage[box.slices].any()]
        sights |= zip(suspect, self._recogniser.see(framed(suspect)), strict=True)
        return [sights[box] for box in boxes]

    def _opinions(self, marks: Sequence[Mark], framed: Callable[[list[Box]], Iterable[Framing]]) -> Plane:
        """(marks, width). Only what is damaged or in doubt gets a second opinion."""
        seen = self._panel.first_opinion(np.array([mark.sight.embedding for mark in marks]))
        if (asked := (self._weigher.certainty(seen) < self._settled) | [mark.damaged for mark in marks]).any():
            seen[asked] = self._panel.second_opinion(seen[asked], framed([m.box for m in compress(marks, asked)]))
        return seen


def _evidence(seen: Plane, lost: float) -> Plane:
    """What is seen in a box that is all damage says nothing."""
    return seen * np.float32(np.clip((1 - lost) / (1 - NEARLY_LOST), 0, 1))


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
