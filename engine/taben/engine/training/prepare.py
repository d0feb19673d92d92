"""Turn fonts, labelled glyphs, labelled pages and text into a pack."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
lazy from opencc import OpenCC

from taben.engine.errors import TabenError
from taben.engine.imaging.geometry import Box
from taben.engine.text import ids
from taben.engine.text.characters import commonest_characters, everyday_characters
from taben.engine.text.fonts import Font, bundled_font_paths
from taben.engine.training.pack import SHEET, Pack
from taben.engine.training.sources import Glyph, Sheet, Tile, read_glyphs, read_pages, shape_glyph

WHOLE_FONTS, COMMON = 4, 3000
"""The two bundled fonts and the next two give every character. Later ones give the commonest, to keep a pack small."""


@dataclass(frozen=True)
class Sources:
    fonts: Sequence[Path] = ()
    """Font files, or files of glyphs that were rendered from a font."""
    glyphs: Sequence[Path] = ()
    simplified: Sequence[Path] = ()
    """Traditional glyphs with simplified labels, or fonts that key them so."""
    pages: Sequence[Path] = ()
    texts: Sequence[Path] = ()
    characters: int = 8000
    favoured: Sequence[str] = ()
    """Parts of the names of hands to draw more often: those of a script that has few."""
    left_out: Sequence[Path] = ()
    """Texts that the language model must not learn."""
    bones: Sequence[Path] = ()
    """Folders of rubbings of oracle bones."""

    def listed(self) -> str:
        """Enough to tell whether a pack was made from these."""
        kinds = self.fonts, self.glyphs, self.simplified, self.pages, self.texts, self.left_out
        names = ([path.absolute().name for path in paths] for paths in kinds)
        return json.dumps(
            [self.characters, list(self.favoured), *names, *(path.absolute().name for path in self.bones)]
        )


def prepare(sources: Sources, size: int) -> Pack:
    """`size` is a tile's side. The characters are the commonest, and all that a real glyph shows."""
    fonts = [Font(path) for path in (*bundled_font_paths(), *sources.fonts) if path.suffix != ".npz"]
    given = [glyph for path in sources.glyphs for glyph in read_glyphs(path, size)]
    rendered = [glyph for path in sources.fonts if path.suffix == ".npz" for glyph in read_glyphs(path, size)]
    font_hands = {glyph.hand for glyph in rendered}
    given += rendered
    simplified_fonts = [Font(path) for path in sources.simplified if path.is_file() and path.suffix != ".npz"]
    for path in sources.simplified:
        if path.is_dir() or path.suffix == ".npz":
            given += read_glyphs(path, size, cache(OpenCC("s2t").convert))
    spalls: list[Tile] = []
    sheets: list[Sheet] = []
    for folder in sources.pages:
        glyphs, outlines, pieces = read_pages(folder, size)
        given += glyphs
        spalls += outlines
        sheets += pieces

    common = (commonest_characters(sources.texts) if sources.texts else everyday_characters())[: sources.characters]
    characters = common + sorted({glyph.char for glyph in given if glyph.hand not in font_hands} - set(common))
    numbers = {char: number for number, char in enumerate(characters)}
    drawn = [
        glyph
        for n, font in enumerate(fonts)
        for glyph in _draw(font, characters[: None if n < WHOLE_FONTS else COMMON], size)
    ]
    for font in simplified_fonts:
        drawn += _draw(font, characters[: 2 * COMMON], size, OpenCC("t2s").convert)
    everything = sorted((glyph for glyph in drawn + given if glyph.char in numbers), key=lambda glyph: glyph.rubbed)
    hands = {hand: number for number, hand in enumerate(dict.fromkeys(glyph.hand for glyph in everything))}
    font_hands |= {font.name for font in fonts + simplified_fonts}
    symbols = sorted({part.symbol for char in characters for part in ids.spell(char)} | ids.LAYOUTS.keys())
    tokens, places = ids.encode(characters, "".join(symbols))
    boxes = np.zeros((len(sheets), max((len(sheet.boxes) for sheet in sheets), default=0), 4), np.float16)
    for row, sheet in zip(boxes, sheets, strict=True):
        row[: len(sheet.boxes)] = np.reshape(sheet.boxes, (-1, 4))
    return Pack(
        characters=np.array(characters),
        symbols=np.array(symbols),
        tokens=tokens.astype(np.int16),
        places=places.astype(np.float16),
        hands=np.array(list(hands)),
        hand_is_font=np.array([hand in font_hands for hand in hands]),
        shapes=_stack([glyph.tile for glyph in everything if not glyph.rubbed], size, size // 8),
        rubbed=_stack([glyph.tile for glyph in everything if glyph.rubbed], size, size),
        character=np.array([numbers[glyph.char] for glyph in everything], np.int32),
        hand=np.array([hands[glyph.hand] for glyph in everything], np.int16),
        spalls=_stack(spalls, size, size // 8),
        aspect=np.array([glyph.frame.width / glyph.frame.height for glyph in everything], np.float16),
        favoured=np.array([any(part in hand for part in sources.favoured) for hand in hands]),
        sheets=_stack([sheet.tile for sheet in sheets], SHEET, SHEET),
        sheet_boxes=boxes,
        sources=np.array(sources.listed()),
    )


def _draw(font: Font, characters: Sequence[str], size: int, key: Callable[[str], str] = str) -> list[Glyph]:
    shapes = ((char, font.glyph(key(char))) for char in characters)
    glyphs = [shape_glyph(char, font.name, shape, Box.of(shape), size) for char, shape in shapes if shape is not None]
    if not glyphs:
        raise TabenError(f"the font {font.name} has none of the characters to be learnt")
    return glyphs


def _stack(tiles: list[Tile], height: int, width: int) -> Tile:
    return np.array(tiles, np.uint8).reshape(-1, height, width)
