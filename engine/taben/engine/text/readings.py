"""Readings files: the characters of a page and their boxes, as JSON."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unicodedata import category, normalize

from taben.engine.errors import TabenError
from taben.engine.files import read_text
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Character, Guess, State, checked_box, numbered
from taben.engine.text.ids import UNREAD, checked_reading

SHAPE = '{"lines": [[{"char": "德", "box": [x0, y0, x1, y1]}]]}'
STRING_OR_WIDE_SIGN = re.compile(r'"(?:\\.|[^"\\])*"|[\u3000\u00a0，：]')
"""A Chinese input method types these between the values of a file that is being corrected."""


@dataclass(frozen=True)
class Readings:
    document: dict[str, Any]
    """The file as it was, with whatever other keys it has."""
    lines: list[list[Character]]
    sound: frozenset[int] = frozenset()
    """The characters that the file says are not damaged."""
    blanks: list[Box] = field(default_factory=list)

    @property
    def characters(self) -> dict[int, Character]:
        return numbered(self.lines)


def read_readings(path: Path, page: Box) -> Readings:
    try:
        document = json.loads(STRING_OR_WIDE_SIGN.sub(_narrowed, read_text(path)))
    except json.JSONDecodeError as error:
        raise TabenError(
            f"{path}: not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
        ) from error
    return readings_of(document, str(path), page)


def readings_of(document: Any, path: str, page: Box) -> Readings:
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
    sound = frozenset(number for number, entry in enumerate(entries) if entry.get("damaged") is False)
    blanks = document["blanks"] if isinstance(document.get("blanks"), list) else ()
    boxes = [inside for box in blanks if _is_box(box) and not (inside := Box(*map(round, box)) & page).empty]
    return Readings(document, characters, sound, boxes)


def is_punctuation(text: str) -> bool:
    """Or space, or nothing. A question mark is neither: it says that something is not read."""
    return all(category(char)[0] in "PZC" and category(char) not in {"Co", "Cn"} and char not in "?？" for char in text)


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


def _narrowed(found: re.Match[str]) -> str:
    return found[0] if found[0][0] == '"' else normalize("NFKC", found[0])


def _is_box(box: Any) -> bool:
    return isinstance(box, list) and len(box) == 4 and all(type(n) in {int, float} and math.isfinite(n) for n in box)


def _character(entry: Any, page: Box) -> Character:
    match entry:
        case {"char": str(char), "box": box} if _is_box(box):
            state = State(entry["state"]) if entry.get("state") in [s for s in State if s is not State.BLANK] else None
            word, earlier = "".join(c for c in char if not is_punctuation(c)) or char, earlier_guess(entry)
            return Character(
                checked_box(Box(*map(round, box)), page),
                None if word == earlier else typed_reading(word),
                entry.get("damaged") is True,
                _guess(entry, state) if state and word == earlier else None,
                state=None if earlier else state,
                note=entry["note"] if isinstance(entry.get("note"), str) else None,
            )
    raise TabenError('expected a text "char" and a "box" of four numbers')


def _guess(entry: dict[str, Any], state: State) -> Guess | None:
    """What an earlier run read, if the file still says it all."""
    match entry:
        case {
            "probability": float(best),
            "alternatives": [*others],
            "alternative_probabilities": [*chances],
            "grade": float(lost),
        }:
            pairs = zip([earlier_guess(entry), *others], [best, *chances], strict=False)
            ranked = tuple(
                (r, p)
                for r, p in pairs
                if isinstance(r, str) and typed_reading(r) and isinstance(p, float) and 0 <= p <= 1
            )
            source = entry["source"] if isinstance(entry.get("source"), str) else None
            return Guess(ranked, state, lost, source) if ranked else None
    return None
