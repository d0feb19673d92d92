"""What an evaluation is given, and what it gives. None of it needs torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from taben.engine.evaluation.figures import Figure, Scores
from taben.engine.imaging.geometry import Mask, Pixels
from taben.engine.restoring.values import Character

DAMAGED, RESTORED, INTACT = VERSIONS = "damaged", "restored", "intact"


@dataclass(frozen=True)
class Pair:
    pixels: Mapping[str, Pixels]
    """Each of `VERSIONS`."""
    style: str
    mask: Mask | None = None
    characters: Sequence[Character] = ()
    text: str = ""


@dataclass(frozen=True)
class Summary:
    scores: dict[str, Scores]
    """For each of `VERSIONS`."""
    characters: int
    missing: dict[Figure, str]
    """The figures that could not be given, and why."""
    identical: int
    """How many pictures were left out of PSNR, since theirs is infinite."""
