"""The concordance (字形表): every sound character on a stone's rubbings, and three ways to look for one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from taben.engine.evidence import shapes
from taben.engine.evidence.impression import rounded
from taben.engine.evidence.warps import grid, sampled
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.geometry import Box, Mask, Pixels, Plane
from taben.engine.imaging.scan import colours
from taben.engine.imaging.tone import grey, levels_about
from taben.engine.progress import advance
from taben.engine.restoring.page import SURE_EXEMPLAR
from taben.engine.text.ids import Part, spell
from taben.engine.text.variants import fold

PICTURE = 128
"""The most pixels that are kept across a character."""
RADICALS = (
    "人亻⺅ 刀刂⺈⺉ 心忄⺖ 手扌⺘ 攴攵⺙ 水氵氺⺡ 火灬 爪爫⺤⺥ 牛牜⺧ 犬犭⺨ 王⺩ 示礻⺬⺭ 糸糹纟⺯⺰ "
    "网罒⺫⺱⺲⺳⺴ 羊⺶⺷⺸ 老耂⺹ 月⺼ 艸艹⺾⻀ 衣衤⻂ 西覀⻃⻄ 言訁讠⻈ 足⻊ 辵辶⻌⻍⻎ 金釒钅⻐ 長镸⻒ 阝⻖ 雨⻗ "
    "食飠饣⻞⻟⻠ 小⺌⺍ 卜⺊ 日⺜ 歹⺞ 母⺟ 民⺠ 臼⺽ 虎⻁ 青⻘ 貝贝⻉ 車车⻋ 門门⻔ 馬马⻢ 魚鱼⻥ 鳥鸟⻦"
)
"""Each radical and then its other forms: those that people type, and the signs that the table of IDS has for them."""
_PLAIN = {form: forms[0] for forms in RADICALS.split() for form in forms[1:]}


@dataclass(frozen=True)
class Instance:
    rubbing: str
    character: int
    """Its key on that rubbing."""
    line: int
    place: int
    box: Box
    reading: str | None
    confirmed: bool
    """The reading is the user's."""
    picture: Pixels
    shape: Plane


def instances(witness: Witness, *, guesses: bool = True) -> Iterator[Instance]:
    """In reading order. A sign that is not read, or not surely, has no reading; nor without `guesses` has a guess."""
    for key, character in witness.characters.items():
        advance("Collecting", key / len(witness.characters))
        if not character.damaged and not witness.damage[(box := character.box).slices].any():
            view = box.grown(box.side // 12) & Box.of(witness.pixels)
            size = (max(1, round(n * min(1, PICTURE / view.side))) for n in (view.width, view.height))
            picture = rounded(sampled(colours(witness.pixels), grid(view, *size)), witness.pixels)
            whole = np.zeros(picture.shape[:2], bool)
            levels = levels_about(picture, whole, Box.of(picture), light_strokes=witness.light_strokes)
            points = grid(view, *whole.shape[::-1])
            inside = ((points >= box.grown(box.side // 30)[:2]) & (points <= box.grown(box.side // 30)[2:])).all(-1)
            shape = shapes.described(levels.normalise(grey(picture)) * inside)
            reading = character.taken_for(SURE_EXEMPLAR) if guesses else character.reading
            yield Instance(
                witness.name, key, *witness.places[key], box, reading, bool(character.reading), picture, shape
            )


def in_order(found: Iterable[Instance]) -> list[Instance]:
    """A word's variants together, under the code point of its commonest, which goes by radical. The unread follow."""
    found = list(found)
    counts = Counter(instance.reading for instance in found if instance.reading)
    heads = {fold(reading): reading for reading, _ in reversed(counts.most_common())}
    return sorted(found, key=lambda i: (0, heads[fold(i.reading)], i.reading) if i.reading else (1, "", ""))


def of_character(found: Iterable[Instance], reading: str) -> list[Instance]:
    """In any of its variants, or, for an IDS, however that is spelt."""
    return [
        i for i in found if i.reading and (fold(i.reading) == fold(reading) or _spelt(i.reading) == _spelt(reading))
    ]


def with_component(found: Iterable[Instance], component: str) -> list[Instance]:
    """At any depth. In prefix order, a component's symbols stand together."""
    return [instance for instance in found if instance.reading and _spelt(component) in _spelt(instance.reading)]


def like_shape(found: Iterable[Instance], strokes: Mask) -> list[tuple[Instance, float]]:
    """Each with its likeness to the painted `strokes`, up to 1, the most like first."""
    shape = shapes.described(strokes.astype(np.float32))
    return sorted(((instance, float(instance.shape @ shape)) for instance in found), key=lambda pair: -pair[1])


@cache
def _spelt(reading: str) -> str:
    return "".join(plain.symbol for part in spell(reading) for plain in _plain(part))


def _plain(part: Part) -> list[Part]:
    return list(spell(_PLAIN[part.symbol])) if part.symbol in _PLAIN else [part]
