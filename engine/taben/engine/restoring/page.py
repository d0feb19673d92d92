"""Divide a page's damage among its characters, and snapshot each as a request."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from taben.engine.imaging.geometry import Box, Mask, Pixels, grade
from taben.engine.imaging.tone import has_light_strokes
from taben.engine.restoring.holes import hole_requests
from taben.engine.restoring.values import LARGEST_CHARACTER, Character, Crop, Request
from taben.engine.text.components import Slot, slots

REACH = 0.4
"""A character answers for damage this far from its box, as a share of its side."""
MOST_EXEMPLARS, MOST_LENDERS, SURE_EXEMPLAR = 4, 2, 0.9


class Page:
    def __init__(
        self, pixels: Pixels, damage: Mask, characters: Mapping[int, Character], *, light_strokes: bool | None = None
    ) -> None:
        self.pixels, self.damage, self.characters = pixels, damage, characters
        boxes = [character.box for character in characters.values()]
        self._polarity_known = bool(boxes) or light_strokes is not None
        self._light_strokes = has_light_strokes(pixels, damage, boxes) if light_strokes is None else light_strokes
        self._keys = list(characters)
        self._reaches = np.array([_reach(box) for box in boxes]).reshape(-1, 4)
        self._by_reading: defaultdict[str | None, list[int]] = defaultdict(list)
        for key, character in characters.items():
            self._by_reading[character.taken_for(SURE_EXEMPLAR)].append(key)

    def is_damaged(self, key: int) -> bool:
        return bool(self.damage[self.characters[key].box.slices].any())

    def request(self, key: int, seed: int) -> Request | None:
        """None where the character's box holds no damage of its own."""
        if not self.is_damaged(key):
            return None
        request = self.portrait(key, seed)
        return request if request.area.any() else None

    def portrait(self, key: int, seed: int) -> Request:
        """Of any character, damaged or not."""
        character = self.characters[key]
        crop, reading = self._crop(character.box), character.taken_for()
        area, exemplars = self._owners(crop.region) == key, self._exemplars(character.box, reading)
        read = bool(character.guess and not character.reading)
        lenders = self._lenders(character.box, reading) if reading and not exemplars else ()
        return Request(crop, area, self._light_strokes, key, reading, exemplars, seed, read, lenders=lenders)

    def character_requests(self, seed: int) -> Iterator[Request]:
        return filter(None, (self.request(key, seed) for key in self.characters))

    def requests(self, seed: int) -> Iterator[Request]:
        """One for each damaged character, then some for the damage between and beyond them."""
        if not self.characters:
            return
        yield from self.character_requests(seed)
        side = 2 * int(np.median([character.box.side for character in self.characters.values()]))
        for y in range(0, self.damage.shape[0], side):
            for x in range(0, self.damage.shape[1], side):
                tile = Box(x, y, x + side, y + side) & Box.of(self.damage)
                if (
                    self.damage[tile.slices].any()
                    and (left := self.damage[tile.slices] & (self._owners(tile) < 0)).any()
                ):
                    # The compositor takes its scale from the box, so this one is the size of a character.
                    spot = Box.around(left).moved(x, y)
                    crop = self._crop(Box(spot.x0, spot.y0, spot.x0 + side // 2, spot.y0 + side // 2), spot)
                    area = np.zeros_like(crop.damage)
                    area[spot.within(crop.region).slices] = left[spot.within(tile).slices]
                    yield Request(crop, area, self._light_strokes, None, seed=seed)

    def holes(self, seed: int, inside: Box | None = None) -> Iterator[Request]:
        """All the damage, or that `inside` a box, with no regard to characters."""
        page, light_strokes = Box.of(self.damage), self._light_strokes if self._polarity_known else None
        return hole_requests(self.pixels, self.damage, (inside or page) & page, seed, light_strokes=light_strokes)

    def _crop(self, box: Box, also: Box | None = None) -> Crop:
        return Crop.about(self.pixels, self.damage, box, also)

    def _owners(self, region: Box) -> NDArray[np.int32]:
        """For each pixel of `region`, the key of the damaged character that paints it, or -1."""
        owners = np.full((region.height, region.width), -1, np.int32)
        best = np.where(self.damage[region.slices], np.int16(LARGEST_CHARACTER), np.int16(-LARGEST_CHARACTER))
        x0, y0, x1, y1 = self._reaches.T
        for index in np.flatnonzero((x0 < region.x1) & (x1 > region.x0) & (y0 < region.y1) & (y1 > region.y0)):
            if self.is_damaged(key := self._keys[index]):
                box = self.characters[key].box
                reach = _reach(box) & region
                y, x = np.ogrid[reach.slices]
                # Negative inside the box, so that where two boxes overlap the deeper one wins.
                across, down = np.maximum(box.x0 - x, x - box.x1 + 1), np.maximum(box.y0 - y, y - box.y1 + 1)
                distance, part = np.maximum(across.astype(np.int16), down.astype(np.int16)), reach.within(region).slices
                np.copyto(owners[part], key, where=distance < best[part])
                np.minimum(best[part], distance, out=best[part])
        return owners

    def _exemplars(self, box: Box, reading: str | None) -> tuple[Crop, ...]:
        found = self._patterns(box, self._by_reading.get(reading, []) if reading else [])
        return tuple(self._crop(other.box) for other in islice(found, MOST_EXEMPLARS))

    def _lenders(self, box: Box, reading: str) -> tuple[tuple[Slot, str, Crop], ...]:
        return tuple(
            (slot, str(other.taken_for()), self._crop(other.box))
            for slot in slots(reading)
            for other in islice(self._patterns(box, self._by_slot[slot]), MOST_LENDERS)
        )

    @cached_property
    def _by_slot(self) -> defaultdict[Slot, list[int]]:
        found = defaultdict[Slot, list[int]](list)
        for reading, keys in self._by_reading.items():
            for slot in slots(reading) if reading else ():
                found[slot] += keys
        return found

    def _patterns(self, box: Box, keys: list[int]) -> Iterator[Character]:
        """Those that are sound and of like size, nearest first: a title's 之 is no pattern for the text's."""
        others = (self.characters[key] for key in keys)
        alike = [c for c in others if not c.damaged and c.box != box and 0.6 < c.box.side / box.side < 1.6]
        alike.sort(key=lambda c: abs(c.box.x0 - box.x0) + abs(c.box.y0 - box.y0))
        return (c for c in alike if grade(self.damage, c.box) < 0.02)


def _reach(box: Box) -> Box:
    return box.grown(round(REACH * box.side))
