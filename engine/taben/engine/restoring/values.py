"""The plain values that cross between the window, the worker and the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from taben.engine.errors import TabenError
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Mask, Pixels

SMALLEST_CHARACTER, LARGEST_CHARACTER = 8, 8000


@dataclass(frozen=True)
class Character:
    box: Box
    reading: str | None = None
    """One character or an IDS."""
    damaged: bool = False
    """Known to be damaged, mask or no mask, and so no pattern for others."""


def checked_box(box: Box, page: Box) -> Box:
    """The part of `box` that lies on the page, if a character could stand in it."""
    inside = box & page
    if min(inside.width, inside.height) < 2:
        raise TabenError(f"box {list(box)} is empty, or outside the {page.width} × {page.height} image")
    if not SMALLEST_CHARACTER <= inside.side <= LARGEST_CHARACTER:
        raise TabenError(
            f"box {list(box)} is outside the limits of {SMALLEST_CHARACTER} to {LARGEST_CHARACTER:,} pixels"
        )
    return inside


@dataclass(frozen=True)
class Settings:
    model: str = "cinet"
    weights: Path | None = None
    """None for the shipped weights."""
    device: str = "auto"
    guide_font: Path | None = None


@dataclass(frozen=True)
class Crop:
    """A snapshot of the rubbing about one character."""

    region: Box
    """Where the arrays lie on the page."""
    pixels: Pixels
    damage: Mask
    box: Box
    """The character, in the crop's coordinates."""

    @property
    def box_on_page(self) -> Box:
        return self.box.moved(self.region.x0, self.region.y0)


@dataclass(frozen=True)
class Request:
    crop: Crop
    area: Mask
    """The part of the crop's damage to paint."""
    light_strokes: bool
    character: int | None
    """The caller's key for the character. None for damage on bare ground, where no stroke is drawn."""
    reading: str | None = None
    exemplars: tuple[Crop, ...] = ()
    """Sound instances of the same character on the same rubbing."""
    seed: int = 0


@dataclass(frozen=True)
class Candidate:
    patch: Patch
    """In the page's coordinates."""
    character: int | None
    provenance: dict[str, Any]
    """JSON: model, weights hash, device, settings, seed, reading and guides."""
    guesses: tuple[tuple[str, float], ...] = ()
    """Where no reading was given: what the model took the character to be, and how likely, best first."""
    notice: str | None = None


class Restorer(Protocol):
    @property
    def about(self) -> dict[str, Any]:
        """The provenance that all its candidates share."""

    def restore(self, requests: Sequence[Request]) -> list[Candidate]: ...
