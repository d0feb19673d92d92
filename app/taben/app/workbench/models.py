"""The one door to the networks. Torch is imported when it is first opened, which the window's process never does."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

from taben.engine.evaluation.figures import Figure
from taben.engine.evidence.witness import Witness
from taben.engine.learning.values import Learnt
from taben.engine.restoring.values import Restorer, Settings
lazy from taben.engine.cinet.restorer import CinetRestorer
lazy from taben.engine.evaluation.judge import Judge
lazy from taben.engine.evidence.examiner import Examiner
lazy from taben.engine.learning.learn import learn
lazy from taben.engine.reading.reader import Reader
lazy from taben.engine.restoring.models import open_restorer


@lru_cache(maxsize=3)
def restorer(settings: Settings) -> Restorer:
    return open_restorer(settings)


@lru_cache(maxsize=1)
def reader(settings: Settings) -> Reader:
    return Reader(settings)


def examiner(settings: Settings) -> Examiner:
    """One for all the restorers."""
    return _examiner(Settings(device=settings.device, reading_weights=settings.reading_weights))


def learnt(witnesses: Iterable[Witness], settings: Settings) -> Learnt:
    return learn(witnesses, settings)


def judge(wanted: Sequence[Figure], backbones: Mapping[Figure, Path], device: str) -> Judge:
    return Judge(wanted, backbones, device)


def cinet(settings: Settings) -> CinetRestorer:
    return cast("CinetRestorer", restorer(settings))


@lru_cache(maxsize=1)
def _examiner(settings: Settings) -> Examiner:
    return Examiner(settings)
