import numpy as np
import pytest

from taben.engine.evidence.examiner import Examiner
from taben.engine.evidence.witness import Witness
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Character, Settings


@pytest.fixture(scope="session")
def examiner():
    return Examiner(Settings(device="cpu"))


@pytest.fixture(scope="session")
def witness():
    """A rubbing whose boxes, and perhaps text and damage, are known."""

    def witness(pixels, boxes, text=None, damage=None, name="page"):
        characters = [Character(box, char) for box, char in zip(boxes, text or [None] * len(boxes), strict=True)]
        damage = np.zeros(pixels.shape[:2], bool) if damage is None else damage
        return Witness(name, pixels, Transcript.given([characters], [], damage))

    return witness
