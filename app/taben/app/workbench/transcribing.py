"""The editor's word on characters: readings, states and notes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from taben.app.workbench.desk import Desk
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.restoring.values import Character, State
from taben.engine.text.ids import LAYOUTS
from taben.engine.text.readings import typed_reading
from taben.projects.editions.record import UNREAD_STATES
from taben.projects.store import steps
from taben.projects.store.steps import Step

CODE_POINT = re.compile(r"(?:U\+|0x)?([0-9A-F]{4,6})", re.IGNORECASE)
WITH_SELECTOR = re.compile(".[\ufe00-\ufe0f\U000e0100-\U000e01ef]?")


def reading_of(text: str) -> str | None:
    """A character, an IDS, or a code point such as U+5FB3."""
    if code := CODE_POINT.fullmatch(text.strip()):
        if (number := int(code[1], 16)) > 0x10FFFF or 0xD800 <= number < 0xE000:
            raise TabenError(tr("{text} is not the code point of a character.", text=text))
        text = chr(number)
    return typed_reading(text)


def readings_of(text: str) -> list[str]:
    """Several, apart or run together. An IDS or a code point must stand apart."""
    words = re.findall(r"[^\s,，、;；/]+", text)
    whole = (word for word in words if word[0] in LAYOUTS or CODE_POINT.fullmatch(word))
    split = {word: [word] for word in whole}
    typed = (one for word in words for one in split.get(word) or WITH_SELECTOR.findall(word))
    return list(dict.fromkeys(filter(None, map(reading_of, typed))))


def reading_steps(desk: Desk, readings: Mapping[int, str | None], citation: str | None = None) -> list[Step]:
    """To confirm a guess that rests on a book is to cite that book."""
    changed, citations = {}, {}
    for key, reading in readings.items():
        if (character := desk.character(key)).reading != reading:
            changed[key], guess = replace(character, reading=reading, state=None), character.guess
            if source := citation or (guess and guess.ranked[0][0] == reading and guess.source):
                citations[key] = source
    return [steps.set_characters(changed, citations), *_withdrawals(desk, changed)] if changed else []


def set_readings(desk: Desk, readings: Mapping[int, str | None], citation: str | None = None) -> None:
    desk.record(*reading_steps(desk, readings, citation))


def state_steps(desk: Desk, key: int, state: State | None) -> list[Step]:
    """None leaves it to Taben. A character that is illegible or lost has no reading, and any other has one."""
    character = desk.character(key)
    reading = None if state in UNREAD_STATES else character.taken_for(0) if state else character.reading
    if state and state not in UNREAD_STATES and not reading:
        raise TabenError(tr("Give the character a reading first."))
    changed = replace(character, reading=reading, state=state)
    return [steps.set_characters({key: changed}), *_withdrawals(desk, {key: changed})] if changed != character else []


def _withdrawals(desk: Desk, changed: Mapping[int, Character]) -> Iterator[Step]:
    """A plate must not show one character where the edition has another, or none."""
    for number, key in desk.state.accepted.items():
        if key is not None and key in changed and (drawn := desk.proposals[number].reading):
            now = changed[key]
            if now.state in UNREAD_STATES or now.reading not in {None, drawn}:
                yield steps.withdraw(number)


def set_state(desk: Desk, key: int, state: State | None) -> None:
    desk.record(*state_steps(desk, key, state))


def set_note(desk: Desk, key: int, note: str) -> None:
    if (character := desk.character(key)).note != (note.strip() or None):
        desk.record(steps.set_characters({key: replace(character, note=note.strip() or None)}))
