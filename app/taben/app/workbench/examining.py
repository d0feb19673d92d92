"""The door to the recogniser alone. Like `models`, it imports torch only when it is opened."""

from functools import lru_cache

from taben.engine.restoring.values import Settings
lazy from taben.engine.evidence.examiner import Examiner


@lru_cache(maxsize=1)
def examiner(settings: Settings) -> Examiner:
    return Examiner(settings)
