"""Teaching the reader. Every character is held aside once, since fitting takes no time."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch

from taben.engine.encoders.recogniser import AT_ONCE
from taben.engine.evidence.examiner import Examiner
from taben.engine.imaging.geometry import Mask, Plane
from taben.engine.language.context import Context
from taben.engine.learning.hand import Part
from taben.engine.learning.lessons import Lesson, harmed
from taben.engine.learning.prototypes import fitted, moved
from taben.engine.learning.values import Outcome
from taben.engine.progress import advance
from taben.engine.reading.weighing import Spellings

FOLDS, HARMS = 5, 2


@torch.inference_mode()
def taught(lessons: Sequence[Lesson], eyes: Examiner, context: Context) -> tuple[Part, Outcome]:
    """`lessons` are in random order."""
    seen, readings = _seen(lessons, eyes), [lesson.reading for lesson in lessons]
    expected, folds = eyes.expect(readings), np.arange(len(lessons)) % FOLDS
    plain = Spellings(eyes.panel.characters, eyes.panel.embeddings)
    usual = context.usual(plain.words)
    truth = np.array([plain.numbered(reading)[0] if len(reading) == 1 else -1 for reading in readings])

    def right(spellings: Spellings, tried: Mask) -> int:
        read = [(spellings.likelihoods(one[tried] * np.float32(0.5)) * usual).argmax(1) for one in seen]
        return int(np.sum(read == truth[tried]))

    before = after = 0
    for fold in range(FOLDS):
        advance("Trying the reader", fold / FOLDS)
        part = fitted(expected[folds != fold], seen[0, folds != fold], eyes.width)
        before += right(plain, folds == fold)
        after += right(Spellings(eyes.panel.characters, moved(eyes.panel.embeddings, part)), folds == fold)
    trials = len(seen) * len(lessons)
    return fitted(expected, seen[0], eyes.width), Outcome(before / trials, after / trials, trials, after > before)


def _seen(lessons: Sequence[Lesson], eyes: Examiner) -> Plane:
    """(1 + HARMS, lessons, width): as each stands, and then under damage."""
    seen = []
    for number, some in enumerate(batched(lessons, AT_ONCE, strict=False)):
        advance("Learning to read", number * AT_ONCE / len(lessons))
        tiles = torch.stack([lesson.tiles for lesson in some])
        harms = (harmed(tiles[:, :2].sum(1, keepdim=True)) for _ in range(HARMS))
        seen.append([eyes.glance(evidence.numpy()) for evidence in (tiles, *harms)])
    return np.concatenate(seen, 1)
