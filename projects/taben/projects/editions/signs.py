"""The 釋文 in a house style, with the key to its signs, and the Leiden text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from taben.engine.restoring.values import State
from taben.engine.text.ids import UNREAD
from taben.projects.choices import HouseStyle
from taben.projects.editions.record import Entry, Record

ENCLOSING_SQUARE, DOT_BELOW, BLANK = "\u20de", "\u0323", "\u3000"
LONG_RUN = 3
"""So many lost characters at an end of a line are 上闕 or 下闕, and in Leiden [---]."""


@dataclass(frozen=True)
class Style:
    """Each is the pair of signs that goes round a run, or nothing for a box round each character."""

    unclear: str
    supplied: str


STYLES = {
    HouseStyle.BRACKETS: Style("", "［］"),
    HouseStyle.BOXED: Style("（）", ""),
    HouseStyle.TORTOISE: Style("", "〔〕"),
}


class Run(NamedTuple):
    text: str
    boxed: bool = False


def paragraphs(record: Record, style: Style, *, run_on: bool) -> list[list[Run]]:
    """One for each column, or, `run_on`, one in all with 」 after each column."""
    lines = [list(_runs(line, style)) for line in record.lines]
    return [[run for line in lines for run in (*line, Run("」"))]] if run_on else lines


def key(record: Record, style: Style, *, run_on: bool) -> list[list[Run]]:
    """The 凡例, for the signs that this text uses."""
    states, written = {entry.state for entry in record.entries}, plain_text(paragraphs(record, style, run_on=False))
    guessed = sum(bool(entry.guess and entry.reading) for entry in record.entries)
    rules = [
        (True, [Run("釋文依原石行款，每行末加」號。" if run_on else "釋文依原石行款，每行另起。")]),
        (State.DAMAGED in states, [Run("字雖殘損而據殘畫可確認者，逕錄，不加符號。")]),
        (State.UNCLEAR in states, [Run("尚存殘畫、須參文意而定者，作"), *_signed(["某"], style.unclear), Run("。")]),
        (State.SUPPLIED in states, [Run("原字已泐、據他證補出者，作"), *_signed(["某"], style.supplied), Run("。")]),
        (UNREAD in written, [Run(f"不可辨識或已泐之字，每字以一{UNREAD}代之。")]),
        ("闕）" in written, [Run("行首、行末連續殘泐者，分別注（上闕）、（下闕）。")]),
        (State.BLANK in states, [Run("原石留空之處，依其格數空格。")]),
        (any(len(entry.reading or "") > 2 for entry in record.entries), [Run("未編碼之字，以表意文字描述序列表示。")]),
        (bool(record.sources), [Run(f"參校文獻：{'；'.join(record.sources)}。")]),
        (bool(guessed), [Run(f"其中 {guessed} 字為 Taben 自動釋讀，未經人工核定。")]),
    ]
    return [[Run("一、"), *runs] for applies, runs in rules if applies]


def plain_text(lines: list[list[Run]]) -> str:
    """Plain text has no box but the combining square."""
    return "\n".join("".join(run.text + ENCLOSING_SQUARE * run.boxed for run in line) for line in lines)


def chinese(record: Record, style: Style, *, run_on: bool) -> str:
    parts = (plain_text(part(record, style, run_on=run_on)) for part in (paragraphs, key))
    return f"{record.title}\n\n{next(parts)}\n\n凡例\n{next(parts)}\n"


def leiden(record: Record) -> str:
    width = len(str(len(record.lines)))
    lines = (f"{number:>{width}}  {''.join(_leiden(line)).strip()}" for number, line in enumerate(record.lines, 1))
    guessed = sum(bool(entry.guess and entry.reading) for entry in record.entries)
    caveat = f"\nTaben read {guessed} of these characters, and no editor has confirmed them.\n" if guessed else ""
    return f"{record.title}\n\n{'\n'.join(lines)}\n{caveat}"


def _by_state(line: list[Entry]) -> list[tuple[State, list[str]]]:
    return [(state, [entry.reading or UNREAD for entry in run]) for state, run in groupby(line, lambda e: e.state)]


def _runs(line: list[Entry], style: Style) -> Iterator[Run]:
    for number, (state, readings) in enumerate(runs := _by_state(line)):
        match state:
            case State.LOST if len(readings) >= LONG_RUN and len(runs) > 1 and number in {0, len(runs) - 1}:
                yield Run("（下闕）" if number else "（上闕）")
            case State.UNCLEAR | State.SUPPLIED:
                yield from _signed(readings, style.unclear if state is State.UNCLEAR else style.supplied)
            case State.BLANK:
                yield Run(BLANK * len(readings))
            case _:
                yield Run("".join(readings))


def _signed(readings: list[str], signs: str) -> list[Run]:
    return [Run(signs[0] + "".join(readings) + signs[1])] if signs else [Run(reading, True) for reading in readings]


def _leiden(line: list[Entry]) -> Iterator[str]:
    for number, (state, readings) in enumerate(runs := _by_state(line)):
        match state:
            case State.LOST:
                yield (
                    "[---]"
                    if len(readings) >= LONG_RUN and number in {0, len(runs) - 1}
                    else f"[{'.' * len(readings)}]"
                )
            case State.UNCLEAR:
                yield "".join(reading + DOT_BELOW for reading in readings)
            case State.SUPPLIED:
                yield f"[{''.join(readings)}]"
            case State.ILLEGIBLE:
                yield "+" * len(readings)
            case State.BLANK:
                yield " vac. "
            case _:
                yield "".join(readings)
