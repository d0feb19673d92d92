"""Choosing the glyphs that guide a restoration: the stone's own character, or else its components, or else a font."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taben.engine.evidence.bending import SIZE, fit
from taben.engine.evidence.borrowing import lent, shared_part
from taben.engine.evidence.warps import widened
from taben.engine.imaging.geometry import Plane, resize
from taben.engine.networks.guidance import GuideKind
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Crop, Request
from taben.engine.text.fonts import Font, bundled_fonts

FONT_WEIGHT, BORROWED_WEIGHT, OWN_WEIGHT = 1.0, 2.0, 3.0
WARPED_VOTE = 1 / 3
"""The say of the warped instances in where strokes are, against the network's."""
LEAST_HIDDEN = 0.1
"""The share of a component that must be under the damage for it to be borrowed."""


class Guide(NamedTuple):
    tile: Plane
    kind: GuideKind
    source: dict[str, Any]
    """For the provenance."""
    weight: float = FONT_WEIGHT
    """Of what is drawn with it, in the mean over the guides."""
    warped: Plane | None = None
    """An instance as it lies on the traces."""


class Guides:
    def __init__(self, own_font: Path | None, size: int) -> None:
        self.own_font = Font(own_font) if own_font else None
        self._bundled, self._size = bundled_fonts(), size

    def of(self, reading: str, request: Request, framing: Framing) -> list[Guide]:
        """The best first. Fonts always follow, to outvote a flaw in the stone's own."""
        if not request.exemplars and not request.lenders:
            return self.of_fonts(reading)
        traces, _, damage = (tile.clip(0, 1) for tile in framing.tiles(SIZE))
        own = self._instances(request, traces, 1 - damage) or self._borrowed(reading, request, traces, 1 - damage)
        return own + self.of_fonts(reading)

    def of_fonts(self, reading: str) -> list[Guide]:
        """The user's font or, where that has no glyph, the bundled ones."""
        tiles = self._tiles(reading, self._size)
        return [Guide(tile, GuideKind.FONT, {"font": font.name}) for font, tile in tiles]

    def _instances(self, request: Request, traces: Plane, sound: Plane) -> list[Guide]:
        """In the order of their fit. A restorer takes each as it stands, and bends it in its own way."""
        fitted = []
        for crop in request.exemplars:
            bend = fit(picture := _picture(crop, request), traces, sound)
            source = {"same_hand": list(crop.box_on_page)}
            guide = Guide(self._sized(picture), GuideKind.SAME_HAND, source, OWN_WEIGHT, bend(picture))
            fitted.append((bend.misfit, guide))
        return [guide for _, guide in sorted(fitted, key=lambda pair: pair[0])]

    def _borrowed(self, reading: str, request: Request, traces: Plane, sound: Plane) -> list[Guide]:
        """A font's glyph with the stone's components in place of those that are damaged, if it has any."""
        for font, glyph in self._tiles(reading, SIZE)[:1]:
            rest, parts, sources = glyph, list[Plane](), {}
            for slot, other, crop in request.lenders:
                if slot in sources or (donor := font.tile(other, SIZE)) is None:
                    continue
                if not (shared := shared_part(slot, glyph, donor)) or sound[shared[0]].mean() > 1 - LEAST_HIDDEN:
                    continue
                if (part := lent(_picture(crop, request), donor, shared[1], shared[0])) is not None:
                    rest, parts = rest * ~widened(shared[0], 2), [*parts, part]
                    sources[slot] = {"component": slot.component, "from": other, "box": list(crop.box_on_page)}
            if parts:
                whole, source = np.max([rest, *parts], 0), {"borrowed": list(sources.values()), "font": font.name}
                return [Guide(self._sized(fit(whole, traces, sound)(whole)), GuideKind.FONT, source, BORROWED_WEIGHT)]
        return []

    def _tiles(self, reading: str, size: int) -> list[tuple[Font, Plane]]:
        for fonts in ([self.own_font] if self.own_font else [], self._bundled):
            if tiles := [(font, tile.clip(0, 1)) for font in fonts if (tile := font.tile(reading, size)) is not None]:
                return tiles
        return []

    def _sized(self, tile: Plane) -> Plane:
        return resize(tile, self._size, self._size).clip(0, 1)


def voted(likelihood: Plane, guides: list[Guide]) -> Plane:
    """The network's `likelihood` that each pixel is stroke, after the warped instances have had their say."""
    if warped := [guide.warped for guide in guides if guide.warped is not None]:
        likelihood += WARPED_VOTE * (resize(np.mean(warped, 0), *likelihood.shape) - likelihood)
    return likelihood


def _picture(crop: Crop, request: Request) -> Plane:
    return Framing.of(crop, light_strokes=request.light_strokes).tiles(SIZE)[0].clip(0, 1)
