"""Which characters to learn."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from taben.engine.text.books import texts_in


def is_han(text: str) -> bool:
    return len(text) == 1 and unicodedata.name(text, "").startswith(("CJK UNIFIED", "CJK COMPATIBILITY IDEOGRAPH"))


def everyday_characters() -> list[str]:
    """Big5's common traditional characters, then the rest of GB 2312: over 8,000 in all."""
    chosen = []
    for codec, leads, trails in (
        ("big5", range(0xA4, 0xC7), range(0x40, 0xFF)),
        ("gb2312", range(0xB0, 0xF8), range(0xA1, 0xFF)),
    ):
        chosen += [bytes([lead, trail]).decode(codec, "replace") for lead in leads for trail in trails]
    return list(dict.fromkeys(filter(is_han, chosen)))


def commonest_characters(paths: Iterable[Path]) -> list[str]:
    """All in these text files and Kanripo zips, commonest first."""
    counts: Counter[str] = Counter()
    for path in paths:
        for text in texts_in(path):
            counts.update(text)
    return [char for char, _ in counts.most_common() if is_han(char)]
