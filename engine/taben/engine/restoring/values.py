"""The plain values that cross between the window, the worker and the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from taben.engine.errors import TabenError
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane
from taben.engine.imaging.large import taken
from taben.engine.imaging.strokes import Strokes
from taben.engine.text.components import Slot

SMALLEST_CHARACTER, LARGEST_CHARACTER = 8, 8000
SURE = 0.5
"""A guess is drawn only if it is likelier than all others together."""
NEARLY_LOST = 0.75
"""With more of its box damaged than this, a character's traces say nothing."""
CONTEXT = 0.6
"""How far from its box a character's crop goes, for ink and paper to copy."""


class State(StrEnum):
    CLEAR = "clear"
    DAMAGED = "damaged"
    """Hurt, but certain from its traces."""
    UNCLEAR = "unclear"
    """The traces fit, but need the context."""
    SUPPLIED = "supplied"
    """Lost, and read from other evidence."""
    ILLEGIBLE = "illegible"
    LOST = "lost"
    BLANK = "blank"


@dataclass(frozen=True)
class Guess:
    """What Taben reads. It never becomes the user's reading by itself."""

    ranked: tuple[tuple[str, float], ...]
    """Readings and their probabilities, best first."""
    state: State
    grade: float
    """The share of the box that is damaged."""
    source: str | None = None
    """A book and page that has the best reading in this place."""


@dataclass(frozen=True)
class Character:
    box: Box
    reading: str | None = None
    """One character or an IDS."""
    damaged: bool = False
    """Known to be damaged, mask or no mask, and so no pattern for others."""
    guess: Guess | None = None
    line: int | None = None
    """Its column, from 0, where that was read or given. Otherwise its box tells."""
    state: State | None = None
    """Where the user has said what it is."""
    note: str | None = None

    def taken_for(self, least: float = SURE) -> str | None:
        """The user's reading, or else a guess that is at least so likely."""
        return self.reading or (self.guess.ranked[0][0] if self.guess and self.guess.ranked[0][1] >= least else None)


def numbered(lines: Sequence[Sequence[Character]]) -> dict[int, Character]:
    """From 0, in reading order."""
    return dict(enumerate(replace(c, line=number) for number, line in enumerate(lines) for c in line))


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


class Schedule(NamedTuple):
    """RePaint's. Every `jump` steps it goes back up, until it has come down them `resamples` times."""

    steps: int = 250
    jump: int = 10
    resamples: int = 10


@dataclass(frozen=True)
class Settings:
    model: str = "cinet"
    weights: Path | None = None
    """None for the shipped weights."""
    device: str = "auto"
    guide_font: Path | None = None
    reading_weights: Path | None = None
    """A folder whose weights replace the shipped ones that read a page."""
    repaint: Schedule | None = None
    """For Orpaint, in place of its quick sampler."""
    hand: bytes | None = field(default=None, repr=False)
    """What `learning` has learnt of a stone, for the reader and CINet."""


@dataclass(frozen=True)
class Crop:
    """A snapshot of the rubbing about one character."""

    region: Box
    """Where the arrays lie on the page."""
    pixels: Pixels
    damage: Mask
    box: Box
    """The character, in the crop's coordinates."""

    @classmethod
    def about(cls, pixels: Pixels, damage: Mask, box: Box, also: Box | None = None) -> Crop:
        region = (box | (also or box)).grown(round(CONTEXT * box.side)) & Box.of(pixels)
        return cls(region, taken(pixels, region), damage[region.slices].copy(), box.within(region))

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
    read: bool = False
    """`reading`, or the lack of one, comes from reading the page, so a restorer makes no guess of its own."""
    strokes: Strokes | None = None
    """Where they were measured over more than this crop."""
    lenders: tuple[tuple[Slot, str, Crop], ...] = ()
    """For want of exemplars: sound characters, with their readings, that have one of its components in its place."""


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
    doubt: Plane | None = None
    """Over the patch's box, from a model that draws several samples: 0 where they agree, 1 where they split evenly."""


class Restorer(Protocol):
    @property
    def about(self) -> dict[str, Any]:
        """The provenance that all its candidates share."""

    def restore(self, requests: Sequence[Request]) -> list[Candidate]: ...

    def samples(self, requests: Sequence[Request], most: int = ...) -> list[list[Candidate]]:
        """For each request, what `restore` gives, and then any others that the model drew on the way."""

    def redraw(self, request: Request) -> tuple[Box, Plane]:
        """A frame on the page, and over it all the character's strokes, at more than one half."""
