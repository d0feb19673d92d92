"""Which spellings are one word. Only for matching: a user's text is never rewritten."""

import unicodedata
from functools import cache

lazy import yitizi
lazy from opencc import OpenCC

from taben.engine.text.characters import everyday_characters

TABOOS = frozenset(map(frozenset, ("玄元", "弘宏", "胤允", "丘邱", "民人", "世代", "治理", "淵泉", "虎武", "恆常")))
"""Characters of emperors' and sages' names, each with what editors and scribes put in its place."""
WOODBLOCK_FORMS = str.maketrans(
    "㑹𤣥𨽻𢎞苐㫖䇿㸃栁㣲眀䕶䝉圗䘮㝠𫝊䟦㡬㳺𦵏㓜㫁㧞㝢㕘𦙍㢘㓕䘏恱䕫虵矦䑓慿𤓰𥘉弻䧟桞兊䑕㕔滛㨗㸔㓂䜟秊",
    "會玄隸弘第旨策點柳微明護蒙圖喪冥傳跋幾游葬幼斷拔宇參胤廉滅恤悅夔蛇侯臺憑瓜初弼陷柳兌鼠廳淫捷看寇讖年",
)
"""Forms that are common in old editions and on stones, and that the libraries do not know."""


def fold(text: str) -> str:
    """One character for each of `text`, the same for all its variants and its simplified form."""
    return text.translate({ord(char): _fold(char) for char in set(text)})


def is_taboo_pair(first: str, second: str) -> bool:
    return frozenset(fold(first + second)) in _folded_taboos()


@cache
def _fold(char: str) -> str:
    char = unicodedata.normalize("NFKC", char)[0].translate(WOODBLOCK_FORMS)
    ranks = _everyday_ranks()
    if char not in ranks:
        char = min((other for other in yitizi.get(char) if other in ranks), key=ranks.__getitem__, default=char)
    return str(_simplifier().convert(char))[0]


@cache
def _everyday_ranks() -> dict[str, int]:
    return {char: rank for rank, char in enumerate(everyday_characters())}


@cache
def _simplifier() -> OpenCC:
    return OpenCC("t2s")


@cache
def _folded_taboos() -> set[frozenset[str]]:
    return {frozenset(map(_fold, pair)) for pair in TABOOS}
