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
    def see(self, framings: Iterable[Framing]) -> Sequence[Seen]: ...
