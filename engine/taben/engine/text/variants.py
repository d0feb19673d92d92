"""Which spellings are one word. Only for matching: a user's text is never rewritten."""

import unicodedata
from functools import cache

lazy import yitizi
lazy from opencc import OpenCC

from taben.engine.text.characters import everyday_characters

TABOOS = frozenset(map(frozenset, ("玄元", "弘宏", "胤允", "丘邱", "民人", "世代", "治理", "淵泉", "虎武", "恆常")))
"""Characters of emperors' and sages' names, each with what editors and scribes put in its place."""
WOODBLOCK_FORMS = """
㑹會 𤣥玄 𨽻隸 𢎞弘 苐第 㫖旨 䇿策 㸃點 栁柳 㣲微 眀明 䕶護 䝉蒙 圗圖 䘮喪 㝠冥 𫝊傳 䟦跋 㡬幾 㳺游 𦵏葬 㓜幼
㫁斷 㧞拔 㝢宇 㕘參 𦙍胤 㢘廉 㓕滅 䘏恤 恱悅 䕫夔 虵蛇 矦侯 䑓臺 慿憑 𤓰瓜 𥘉初 弻弼 䧟陷 桞柳 兊兌 䑕鼠 㕔廳
滛淫 㨗捷 㸔看 㓂寇 䜟讖 秊年 冡冢 裦褒 飬養 靣面 兾冀 虗虛 㳂沿 畨番 㳟恭 睂眉 藂叢 簮簪 𤼵發 䂓規 䦨闌 䓁等
䜛讒 㤙恩 獘弊 頺頹 淂得 䜿豎 𣲖派 厺去 趍趨 䛕諛 爕燮 䨇雙 䆒究 㤅愛 䧏降 㫺昔 䠂楚 䆳邃 㫄旁 㝡最 㢮弛 㨿據
䔍篤 𦍑羌 㱕歸 㥁德 𡨕冥 㳅流 㢤哉 𣪚散 㪚散 㤀忘 㒺罔 𦂳緊 㴱深 㦯或 㛰婚 㝷尋 㓙凶 頥頤 莭節 蹔暫
"""
"""Forms of old editions and stones that the libraries do not know, each before its usual one."""
_USUAL = {ord(pair[0]): pair[1] for pair in WOODBLOCK_FORMS.split()}


def fold(text: str) -> str:
    """One character for each of `text`, the same for all its variants and its simplified form."""
    return text.translate({ord(char): _fold(char) for char in set(text)})


def is_taboo_pair(first: str, second: str) -> bool:
    return frozenset(fold(first + second)) in _folded_taboos()


@cache
def _fold(char: str) -> str:
    char = unicodedata.normalize("NFKC", char)[0].translate(_USUAL)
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
