"""Tiles of the scene, drawn on another thread as they come into view. A frame never waits for one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import log2
from typing import NamedTuple

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage

from taben.app.gui.canvas.look import Scene
from taben.app.gui.threads import Lane
from taben.engine.imaging.geometry import Box

SIDE, KEPT, AT_ONCE = 512, 24, 4
"""Pixels; tiles kept besides those in view; tiles drawn between frames."""


class Place(NamedTuple):
    level: int
    box: Box


@dataclass
class Tile:
    original: QImage
    layered: QImage
    fresh: bool


class Tiles(QObject):
    drawn = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.scene: Scene | None = None
        self.lane = Lane(self)
        self._tiles: dict[Place, Tile] = {}
        self._wanted: list[Place] = []
        self._spoilt: list[Box] = []
        """Since the tiles that are being drawn were begun."""

    @property
    def complete(self) -> bool:
        return not self._missing()

    def show_scene(self, scene: Scene | None, rebrushed: Sequence[Box] = ()) -> None:
        """What is out of date stays on show until it has been drawn again."""
        before, self.scene = self.scene, scene
        if not (before and scene and before.levels is scene.levels):
            self._tiles, self._wanted = {}, []
            self.lane.drop()
            return
        scene.inherit(before)
        old, new = ({id(patch): patch.box for patch in one.patches} for one in (before, scene))
        spoilt = [*rebrushed, *((old | new)[patch] for patch in old.keys() ^ new.keys())]
        spoilt = spoilt if before.look == scene.look and len(spoilt) < 50 else [Box.of(scene.damage)]
        self._spoilt += spoilt
        for place, tile in self._tiles.items():
            tile.fresh &= _spared(place.box, spoilt)

    def visible(self, view: Box, zoom: float) -> list[tuple[Box, Tile, QRectF]]:
        """Boxes that cover `view`, each with a tile and the part of that to show. A coarser one may stand in."""
        if not self.scene:
            return []
        top = len(self.scene.levels) - 1
        places = list(self._places(view, min(max(0, int(log2(1 / zoom) + 0.3)), top)))
        overview = list(self._places(Box.of(self.scene.damage), top))
        self._wanted = [*places, *overview] if self._tiles else [*overview, *places]
        for place in self._wanted:
            if place in self._tiles:
                self._tiles[place] = self._tiles.pop(place)  # The oldest go first.
        self._draw_more()
        return [found for place in places if (found := self._best(place, top))]

    def overview(self) -> list[tuple[Box, Tile]]:
        places = self._places(Box.of(self.scene.damage), len(self.scene.levels) - 1) if self.scene else ()
        return [(place.box, self._tiles[place]) for place in places if place in self._tiles]

    def _places(self, view: Box, level: int) -> Iterator[Place]:
        if self.scene:
            span, bounds = SIDE << level, Box(*(n << level for n in Box.of(self.scene.levels[level])))
            view &= bounds
            for y in () if view.empty else range(view.y0 // span * span, view.y1, span):
                for x in range(view.x0 // span * span, view.x1, span):
                    yield Place(level, Box(x, y, x + span, y + span) & bounds)

    def _best(self, place: Place, top: int) -> tuple[Box, Tile, QRectF] | None:
        for level in range(place.level, top + 1):
            if (there := next(self._places(place.box, level), None)) in self._tiles:
                part = (shared := place.box & there.box).within(there.box)
                source = QRectF(*(n / (1 << level) for n in (part.x0, part.y0, part.width, part.height)))
                return shared, self._tiles[there], source
        return None

    def _missing(self) -> list[Place]:
        return [
            place for place in dict.fromkeys(self._wanted) if not (place in self._tiles and self._tiles[place].fresh)
        ]

    def _draw_more(self) -> None:
        if (scene := self.scene) and not self.lane.busy and (places := self._missing()):
            # The overview may take long, and must not hold up what is in view.
            places, self._spoilt = [place for place in places if place.level == places[0].level][:AT_ONCE], []
            self.lane.run(lambda: [scene.draw(box, level) for level, box in places], partial(self._keep, places))

    def _keep(self, places: list[Place], images: list[tuple[QImage, QImage]]) -> None:
        for place, (original, layered) in zip(places, images, strict=True):
            self._tiles.pop(place, None)
            self._tiles[place] = Tile(original, layered, _spared(place.box, self._spoilt))
        for place in [place for place in self._tiles if place not in self._wanted][:-KEPT]:
            del self._tiles[place]
        self._draw_more()
        self.drawn.emit()


def _spared(box: Box, spoilt: Sequence[Box]) -> bool:
    """Spelt out, since making a box of each overlap would cost a frame several milliseconds."""
    left, top, right, bottom = box
    return not any(x0 < right and left < x1 and y0 < bottom and top < y1 for x0, y0, x1, y1 in spoilt)
