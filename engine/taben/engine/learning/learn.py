"""Learning a hand. The package says how to call it."""

from collections.abc import Iterable

import numpy as np
import torch

from taben.engine.evidence.examiner import Examiner
from taben.engine.evidence.witness import Witness
from taben.engine.language.context import Context
from taben.engine.learning import reading, restoring
from taben.engine.learning.hand import fitting, packed
from taben.engine.learning.lessons import lessons
from taben.engine.learning.values import Learnt
from taben.engine.networks.device import choose_device
from taben.engine.networks.weights import load_weights
from taben.engine.reading.weights import reading_weights
from taben.engine.restoring.guides import Guides
from taben.engine.restoring.values import Settings
from taben.resources import shipped_weights

PRACTICE = 120.0


def learn(witnesses: Iterable[Witness], settings: Settings, *, seconds: float = PRACTICE, seed: int = 0) -> Learnt:
    """`seconds` is the most that the restorer may practise, which is most of the time."""
    device, found = choose_device(settings.device), lessons(witnesses, np.random.default_rng(seed))
    eyes, context = Examiner(settings), Context(reading_weights(settings, "language"), device)
    cinet = load_weights((settings.model == "cinet" and settings.weights) or shipped_weights("cinet"), "cinet")
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        reader = reading.taught(found, eyes, context)
        restorer = restoring.taught(found, cinet, device, Guides(settings.guide_font, cinet.preset.size), seconds)
    both = {fitting(*eyes.weights): reader, fitting(cinet): restorer}
    parts = {fits: part for fits, (part, outcome) in both.items() if outcome.better}
    return Learnt(packed(parts) if parts else None, len(found), reader[1], restorer[1])
