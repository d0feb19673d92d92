"""Choosing the glyphs that guide a restoration."""

from pathlib import Path
from typing import Any, NamedTuple

from taben.engine.imaging.geometry import Plane
from taben.engine.networks.guidance import GuideKind
from taben.engine.restoring.framing import Framing
from taben.engine.restoring.values import Request
from taben.engine.text.fonts import Font, bundled_font_paths


class Guide(NamedTuple):
    tile: Plane
    kind: GuideKind
    source: dict[str, Any]
    """For the provenance."""


class Guides:
    def __init__(self, own_font: Path | None, size: int) -> None:
        self.own_font = Font(own_font) if own_font else None
        self._bundled, self._size = [Font(path) for path in bundled_font_paths()], size

    def of(self, reading: str, request: Request) -> list[Guide]:
        """The rubbing's own instances, and the user's font or, where that has no glyph, the bundled ones."""
        guides = []
        for crop in request.exemplars:
            tile, _, _ = Framing.of(crop, light_strokes=request.light_strokes).tiles(self._size)
            guides.append(Guide(tile.clip(0, 1), GuideKind.SAME_HAND, {"same_hand": list(crop.box_on_page)}))
        return guides + self.of_fonts(reading)

    def of_fonts(self, reading: str) -> list[Guide]:
        own = self._from_fonts([self.own_font] if self.own_font else [], reading)
        return own or self._from_fonts(self._bundled, reading)

    def _from_fonts(self, fonts: list[Font], reading: str) -> list[Guide]:
        tiles = ((font, font.tile(reading, self._size)) for font in fonts)
        return [Guide(tile.clip(0, 1), GuideKind.FONT, {"font": font.name}) for font, tile in tiles if tile is not None]
