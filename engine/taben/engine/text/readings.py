"""Readings files: the characters of a page and their boxes, as JSON."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import category

from taben.engine.errors import TabenError
from taben.engine.files import read_text
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Character, checked_box, numbered
from taben.engine.text.ids import UNREAD, checked_reading

SHAPE = '{"lines": [[{"char": "德", "box": [x0, y0, x1, y1]}]]}'


@dataclass(frozen=True)
class Readings:
    document: dict[str, Any]
    """The file as it was, with whatever other keys it has."""
    lines: list[list[Character]]
    sound: frozenset[int] = frozenset()
    """The characters that the file says are not damaged."""

    @property
    def characters(self) -> dict[int, Character]:
        return numbered(self.lines)


def read_readings(path: Path, page: Box) -> Readings:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise TabenError(
            f"{path}: not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
        ) from error
    lines = document.get("lines") if isinstance(document, dict) else None
    if not isinstance(lines, list) or not all(isinstance(line, list) for line in lines):
        raise TabenError(f"{path}: expected {SHAPE}")
    characters: list[list[Character]] = []
    for line_number, line in enumerate(lines, 1):
        characters.append([])
        for number, entry in enumerate(line, 1):
            try:
                characters[-1].append(_character(entry, page))
            except TabenError as error:
                raise TabenError(f"{path}: line {line_number}, character {number}: {error}") from error
    if not any(characters):
        raise TabenError(f"{path}: lists no characters")
    entries = (entry for line in lines for entry in line)
    return Readings(document, characters, frozenset(n for n, e in enumerate(entries) if e.get("damaged") is False))


def typed_reading(text: str) -> str | None:
    """What a user gave as a character's reading. Nothing, or □, leaves it to the model."""
    if text.strip() in {"", UNREAD}:
        return None
    reading = checked_reading(text)
    # Letters of a script without case, numerals, private and newly encoded characters, radicals, operators and strokes.
    if category(reading[0]) not in {"Lo", "Lm", "Nl", "Co", "Cn"} and not re.match(
        "[\u2e80-\u2fff\u31c0-\u31ef]", reading
    ):
        raise TabenError(f"{reading!r} is not a character of the script; write {UNREAD} for one that is not read")
    return reading


def earlier_guess(entry: Any) -> str | None:
    """What the model guessed, where the file is the output of an earlier run. A guess never becomes the user's word."""
    match entry:
        case {"restored": {"guess": str(guess)}} | {"guess": str(guess)}:
            return guess
    return None


def _character(entry: Any, page: Box) -> Character:
    match entry:
        case {"char": str(char), "box": [_, _, _, _] as box} if all(
            type(n) in {int, float} and math.isfinite(n) for n in box
        ):
            return Character(
                checked_box(Box(*map(round, box)), page),
                None if char == earlier_guess(entry) else typed_reading(char),
                entry.get("damaged") is True,
            )
    raise TabenError('expected a text "char" and a "box" of four numbers')
