"""Learning a hand. The package says how to call it."""

from collections.abc import Iterable

import numpy as np
import torch

from taben.engine.evidence.witness import Witness
from taben.engine.language.context import Context
from taben.engine.learning import restoring
from taben.engine.learning.hand import packed
from taben.engine.learning.lessons import lessons
from taben.engine.learning.reading import Pupil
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
    encoders, language = (reading_weights(settings, model) for model in ("encoders", "language"))
    cinet = load_weights((settings.model == "cinet" and settings.weights) or shipped_weights("cinet"), "cinet")
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        reader = Pupil(encoders, device).taught(found, Context(language, device))
        restorer = restoring.taught(found, cinet, device, Guides(settings.guide_font, cinet.preset.size), seconds)
    parts = {w.sha256: part for w, (part, outcome) in ((encoders, reader), (cinet, restorer)) if outcome.better}
    return Learnt(packed(parts) if parts else None, len(found), reader[1], restorer[1])
