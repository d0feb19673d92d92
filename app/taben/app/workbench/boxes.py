"""Adding, moving, splitting, merging, removing and ordering characters' boxes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import reduce
from operator import or_

import numpy as np

from taben.app.workbench.desk import Desk
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey, has_light_strokes, sample
from taben.engine.restoring.values import Character, checked_box
from taben.projects.store import steps
from taben.projects.store.order import columns_of


class Direction(Enum):
    COLUMNS_FROM_RIGHT = auto()
    COLUMNS_FROM_LEFT = auto()
    ROWS_FROM_RIGHT = auto()
    ROWS_FROM_LEFT = auto()


def matcher(characters: Mapping[int, Character]) -> Callable[[Box], int | None]:
    """From a box to the character that it lies mostly over, if any."""
    keys, corners = list(characters), np.array([c.box for c in characters.values()]).reshape(-1, 2, 2)
    starts, ends = corners[:, 0], corners[:, 1]

    def match(box: Box) -> int | None:
        shared = (np.minimum(ends, box[2:]) - np.maximum(starts, box[:2])).clip(0).prod(1)
        shared *= shared > 0.6 * np.minimum((ends - starts).prod(1), box.area)
        return keys[shared.argmax()] if shared.any() else None

    return match


def draw(desk: Desk, box: Box) -> int:
    """Add a character, or, where the box is mostly over one, redraw that one's box. Returns its key."""
    if (key := matcher(desk.state.characters)(box := checked_box(box, desk.bounds))) is not None:
        place(desk, {key: box})
        return key
    key = desk.state.next_key
    desk.record(steps.set_characters({key: Character(box)}))
    return key


def place(desk: Desk, boxes: Mapping[int, Box]) -> None:
    moved = {key: replace(desk.character(key), box=checked_box(box, desk.bounds)) for key, box in boxes.items()}
    desk.record(steps.set_characters(moved))


def remove(desk: Desk, keys: Sequence[int]) -> None:
    desk.record(*(steps.remove_character(key) for key in keys if key in desk.state.characters))


def split(desk: Desk, key: int) -> list[int]:
    """Across its length, where the least is carved. The halves are unread, and the first keeps the note."""
    whole, pixels = desk.character(key), desk.scan.pixels
    box, tones = whole.box, grey(sample(pixels, whole.box))
    light, tall = has_light_strokes(pixels, desk.state.damage, [box]), box.height >= 0.8 * box.width
    carved = Levels.of(tones, light_strokes=light).normalise(tones).mean(1 if tall else 0)
    middles = (np.arange(len(carved)) + 0.5) / len(carved)
    share = middles[np.argmin(carved + 3 * (middles - 0.5) ** 2)]
    x, y = box.x0 + round(share * box.width), box.y0 + round(share * box.height)
    halves = (box._replace(y1=y), box._replace(y0=y)) if tall else (box._replace(x0=x), box._replace(x1=x))
    first, second = (Character(checked_box(half, desk.bounds), line=whole.line) for half in halves)
    keys = [desk.state.next_key, desk.state.next_key + 1]
    _substitute(desk, [key], dict(zip(keys, (replace(first, note=whole.note), second), strict=True)))
    return keys


def merge(desk: Desk, keys: Sequence[int]) -> int:
    """Into one unread character, in the place of the first, with all their notes."""
    if len(parts := [desk.character(key) for key in keys]) < 2:
        raise TabenError(tr("Select two or more characters to merge."))
    box, notes = checked_box(reduce(or_, (part.box for part in parts)), desk.bounds), (part.note for part in parts)
    key = desk.state.next_key
    _substitute(desk, keys, {key: Character(box, line=parts[0].line, note="; ".join(filter(None, notes)) or None)})
    return key


def shift(desk: Desk, key: int, by: int) -> None:
    """One place earlier (-1) or later (1). From the end of a line it goes into the next, or begins a new one."""
    desk.character(key)
    lines = [[], *desk.state.lines(), []]
    number = next(number for number, line in enumerate(lines) if key in line)
    line, at = lines[number], lines[number].index(key)
    line.remove(key)
    if 0 <= at + by <= len(line):
        line.insert(at + by, key)
    else:
        lines[number + by].insert(0 if by > 0 else len(lines[number + by]), key)
    desk.record(steps.arrange([line for line in lines if line]))


def direct(desk: Desk, direction: Direction) -> None:
    """Order all the characters anew, by their boxes."""
    turns: dict[Direction, Callable[[Box], Box]] = {
        Direction.COLUMNS_FROM_RIGHT: lambda box: box,
        Direction.COLUMNS_FROM_LEFT: lambda box: Box(-box.x1, box.y0, -box.x0, box.y1),
        Direction.ROWS_FROM_RIGHT: lambda box: Box(-box.y1, -box.x1, -box.y0, -box.x0),
        Direction.ROWS_FROM_LEFT: lambda box: Box(-box.y1, box.x0, -box.y0, box.x1),
    }
    desk.record(steps.arrange(columns_of({key: turns[direction](c.box) for key, c in desk.state.characters.items()})))


def _substitute(desk: Desk, old: Sequence[int], new: Mapping[int, Character]) -> None:
    lines = [
        [k for key in line for k in (new if key == old[0] else [key]) if k not in old] for line in desk.state.lines()
    ]
    desk.record(steps.set_characters(new), *map(steps.remove_character, old), steps.arrange([*filter(None, lines)]))
