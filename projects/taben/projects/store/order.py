"""The order in which a rubbing's characters are read."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from taben.engine.imaging.geometry import Box
from taben.engine.layout.columns import in_columns
from taben.engine.restoring.values import Character


def lines_of(characters: Mapping[int, Character], arranged: Sequence[Sequence[int]] | None) -> list[list[int]]:
    """As the editor arranged them, or else as they were read or given.

    Failing both, once a box is added by hand, as the boxes stand, from the same side.
    """
    if lines := [kept for line in arranged or () if (kept := [key for key in line if key in characters])]:
        for key in sorted(characters.keys() - {key for line in lines for key in line}):
            _insert(key, lines, characters)
        return lines
    known = sorted((c.line, key) for key, c in characters.items() if c.line is not None)
    if len(known) == len(characters):
        return [[key for _, key in line] for _, line in groupby(known, lambda pair: pair[0])]
    columns = columns_of({key: character.box for key, character in characters.items()})
    from_left = (
        known and known[0][0] < known[-1][0] and characters[known[0][1]].box.x0 < characters[known[-1][1]].box.x0
    )
    return columns[::-1] if from_left else columns


def columns_of(boxes: Mapping[int, Box]) -> list[list[int]]:
    """From the right, each from the top."""
    waiting: dict[Box, list[int]] = {}
    for key, box in boxes.items():
        waiting.setdefault(box, []).append(key)
    return [[key for box in column for key in waiting[box]] for column in in_columns(list(waiting))]


def _insert(key: int, lines: list[list[int]], characters: Mapping[int, Character]) -> None:
    """Where it makes the shortest detour, whichever way the lines run."""

    def apart(first: int, second: int) -> float:
        return abs(complex(*characters[first].box.centre) - complex(*characters[second].box.centre))

    def detour(place: tuple[list[int], int]) -> float:
        line, at = place
        beside = line[max(at - 1, 0) : at + 1]
        return sum(apart(key, other) for other in beside) - apart(beside[0], beside[-1])

    line, at = min(((line, at) for line in lines for at in range(len(line), -1, -1)), key=detour)
    line.insert(at, key)
