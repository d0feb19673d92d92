"""The self-test: a character's damage is laid over sound characters of its stone, which are then read and restored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from taben.engine.errors import TabenError
from taben.engine.evidence.impression import rounded
from taben.engine.evidence.warps import Warp, grid, on_page, sampled, widened
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Mask, Pixels, frame_around, grade
from taben.engine.imaging.large import shrunk, taken
from taben.engine.imaging.tone import grey, levels_about
from taben.engine.progress import advance
from taben.engine.reading.values import Transcript
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import CONTEXT, Character, Restorer
from taben.engine.text.readings import Readings
from taben.engine.text.variants import fold

type Read = Callable[[Pixels, Mask | None, Readings], Transcript]
"""`Reader.read`, with whatever it is to consult."""

TRIALS, FEWEST_SOUND = 40, 3
PASSAGE, APART, FINEST_SIDE = 120, 4, 96
"""So many characters are read together, of which at most one in `APART` is on trial, at no less than this size."""
DETECTED_RIM = 0.035
"""Detection widens damage by this share of a box, and the strokes in that rim are the donor's own."""
CONFIDENCE = 1.96


class Trial(NamedTuple):
    character: int
    donor: int
    """The character whose damage was laid on it."""
    truth: str
    reading: str
    probability: float
    overlap: float
    """Of the restored and the true strokes, under the damage."""

    @property
    def right(self) -> bool:
        return fold(self.reading) == fold(self.truth)


@dataclass(frozen=True)
class SelfTest:
    trials: list[Trial]
    grade: float
    """The mean share of a box that the damage covers."""
    unconfirmed: int
    """The trials whose truth is only Taben's own reading of the sound character."""

    @property
    def rate(self) -> float:
        """The share read rightly."""
        return float(np.mean([trial.right for trial in self.trials]))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. A character that was tried more than once counts once."""
        spread = CONFIDENCE**2 / len({trial.character for trial in self.trials})
        half = sqrt(spread * self.rate * (1 - self.rate) + spread**2 / 4)
        return max(0, (self.rate + spread / 2 - half) / (1 + spread)), min(
            1, (self.rate + spread / 2 + half) / (1 + spread)
        )

    @property
    def overlap(self) -> float:
        return float(np.mean([trial.overlap for trial in self.trials]))

    def sentences(self) -> tuple[str, str]:
        """For a methods paragraph, in Chinese and in English."""
        count, right, (low, high) = len(self.trials), sum(trial.right for trial in self.trials), self.interval
        chinese = (
            f"自測：以所見殘損（約占字框 {self.grade:.0%}）覆於同拓完好之字，凡 {count} 次，程式釋讀無誤者 {right} 次"
            f"（{self.rate:.0%}，95% 信賴區間 {low:.0%} 至 {high:.0%}），"
            f"所補筆畫與原筆畫之交併比平均 {self.overlap:.2f}。"
        )
        english = (
            f"In a self-test, the damage (about {self.grade:.0%} of a character's box) was laid over sound characters "
            f"of the same rubbing. The program read {right} of {count} rightly ({self.rate:.0%}; 95% interval "
            f"{low:.0%} to {high:.0%}), and its strokes overlapped the true ones by {self.overlap:.2f} (IoU)."
        )
        if self.unconfirmed:
            chinese += f"其中 {self.unconfirmed} 次以程式對完好之字的釋讀為準，未經核定。"
            english += f" In {self.unconfirmed}, the truth was its own unconfirmed reading of the sound character."
        return chinese, english


def self_test(
    witness: Witness,
    donors: Sequence[int],
    read: Read,
    restorer: Restorer,
    *,
    masked: bool,
    trials: int = TRIALS,
    seed: int = 0,
) -> SelfTest:
    """With the damage of each of `donors` in turn. Unless `masked`, the reader has to find that damage for itself."""
    characters, random = witness.characters, np.random.default_rng(seed)
    if not (donors := [key for key in donors if witness.damage[characters[key].box.slices].any()]):
        raise TabenError("there is no damage to test with")
    start = min(max(0, int(np.median(donors)) - PASSAGE // 2), max(0, len(characters) - PASSAGE))
    passage = list(characters)[start : start + PASSAGE]
    if len(sound := [key for key in passage if _is_sound(witness, key)]) < FEWEST_SOUND:
        raise TabenError(
            f"a self-test needs {FEWEST_SOUND} sound characters that can be read, and there are {len(sound)}"
        )
    pairs = _pairs(random.permutation(sound).tolist(), random.permutation(donors).tolist(), trials)
    stage, done = _Stage(witness, passage), list[Trial]()
    for some in _rounds(pairs):
        advance("Testing", len(done) / len(pairs))
        done += stage.tried(some, read, restorer, masked=masked, seed=seed)
    lost = float(np.mean([grade(witness.damage, characters[trial.donor].box) for trial in done]))
    return SelfTest(done, lost, sum(not characters[trial.character].reading for trial in done))


def _is_sound(witness: Witness, key: int) -> bool:
    character = witness.characters[key]
    return bool(character.taken_for()) and not character.damaged and not witness.damage[character.box.slices].any()


def _pairs(sound: list[int], donors: list[int], most: int) -> list[tuple[int, int]]:
    """Each character and each donor about equally often, and no pair twice."""
    every = (
        (key, donor) for turn in range(len(donors)) for key, donor in zip(sound, cycle(donors[turn:] + donors[:turn]))
    )
    return [pair for pair, _ in zip(every, range(most), strict=False)]


def _rounds(pairs: list[tuple[int, int]]) -> list[dict[int, int]]:
    """Those on trial together stand apart, so that each keeps its context."""
    rounds: list[dict[int, int]] = []
    for key, donor in sorted(pairs):
        free = next((some for some in rounds if all(abs(key - other) >= APART for other in some)), None)
        if free is None:
            rounds.append(free := {})
        free[key] = donor
    return rounds


class _Stage:
    """The part of the rubbing that holds a passage, reduced if its characters are large."""

    def __init__(self, witness: Witness, passage: list[int]) -> None:
        self._witness, boxes = witness, [witness.characters[key].box for key in passage]
        reaches = np.array([box.grown(round(CONTEXT * box.side)) for box in boxes])
        self._view = view = Box(*reaches[:, :2].min(0).tolist(), *reaches[:, 2:].max(0).tolist()) & Box.of(
            witness.pixels
        )
        self._factor = factor = max(
            1, min(min(box.side for box in boxes) // FINEST_SIDE, *(min(b.width, b.height) // 4 for b in boxes))
        )
        self._pixels = shrunk(witness.pixels[view.slices], factor)
        height, width = self._pixels.shape[:2]
        self._damage = witness.damage[view.slices][factor // 2 :: factor, factor // 2 :: factor][:height, :width]
        self._characters = {
            key: replace(
                witness.characters[key], box=Box(*(ceil(n / factor) for n in box.within(view))) & Box.of(self._pixels)
            )
            for key, box in zip(passage, boxes, strict=True)
        }

    def tried(
        self, donors: dict[int, int], read: Read, restorer: Restorer, *, masked: bool, seed: int
    ) -> Iterator[Trial]:
        pixels, damage = np.array(self._pixels), self._damage.copy()
        for key, donor in donors.items():
            (spall := self._spall(donor, self._characters[key].box, 0 if masked else DETECTED_RIM)).paste(pixels)
            damage[spall.box.slices] |= spall.area
        # A guess is made afresh, since it may have leant on a character that is now on trial.
        given = [Character(c.box) if key in donors else replace(c, guess=None) for key, c in self._characters.items()]
        transcript = read(pixels, damage if masked else None, Readings({}, [given]))
        characters = dict(zip(self._characters, transcript.characters.values(), strict=True))
        page = Page(pixels, transcript.damage, characters, light_strokes=self._witness.light_strokes)
        for key, donor in donors.items():
            character, request = characters[key], page.request(key, seed)
            result = taken(pixels, character.box)
            for candidate in restorer.restore([request]) if request and (masked or request.reading) else ():
                candidate.patch.moved(-character.box.x0, -character.box.y0).paste(result)
            overlap = self._overlap(character.box, result, damage[character.box.slices])
            best = character.guess.ranked[0] if character.guess else ("", 0.0)
            yield Trial(key, donor, str(self._characters[key].taken_for()), *best, round(overlap, 3))

    def _spall(self, donor: int, box: Box, rim: float) -> Patch:
        """The donor's damage, as it looks there, stretched from its box to `box`, less a `rim`."""
        witness, own = self._witness, self._witness.characters[donor].box
        stretch = np.diag([own.width / box.width, own.height / box.height])
        frame = frame_around(box) & Box.of(self._pixels)
        there = Warp.affine(np.array(box.centre), 1, np.array(own.centre), stretch)(
            grid(frame, frame.width, frame.height)
        )
        area = (sampled(witness.damage[..., None], there)[..., 0] > 0.5) & on_page(there, witness.damage)
        area = ~widened(~area, round(rim * box.side))
        return Patch(frame, rounded(sampled(witness.pixels, there), witness.pixels), area, area)

    def _overlap(self, box: Box, result: Pixels, hole: Mask) -> float:
        true = taken(self._pixels, box)
        levels = levels_about(true, np.zeros_like(hole), Box.of(true), light_strokes=self._witness.light_strokes)
        wanted, drawn = ((levels.normalise(grey(pixels)) > 0.5) & hole for pixels in (true, result))
        return float((wanted & drawn).sum() / (wanted | drawn).sum()) if (wanted | drawn).any() else 1.0
