"""What evidence needs of `Examiner`, stated without torch so that the window's process can import the rest."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from taben.engine.imaging.geometry import Box, Plane
from taben.engine.restoring.framing import Framing


class Seen(Protocol):
    """A `Sight`."""

    @property
    def embedding(self) -> Plane: ...

    @property
    def damage(self) -> Plane: ...

    @property
    def frame(self) -> Box: ...


class Eyes(Protocol):
    width: int
    """Of the recogniser's part of a glance, which comes first."""

    def see(self, framings: Iterable[Framing]) -> Sequence[Seen]: ...

    def glance(self, evidence: Plane) -> Plane:
        """(n, 3, 128, 128) tiles, as `Framing` gives them, to (n, width)."""

    def study(self, evidence: Plane) -> Plane:
        """The mean of several glances, from nearer and further."""

    def expect(self, readings: Sequence[str]) -> Plane:
        """(readings, width). Its product with a glance is the sum of two networks' log likelihoods."""

    def spelling(self, reading: str, glance: Plane) -> str:
        """The variant of `reading` that fits best, if a font has it."""

    def challenger(self, readings: Sequence[str], glance: Plane) -> str:
        """The character that the recogniser likes best, of those in a font that are no variant of any of `readings`."""
