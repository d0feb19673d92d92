"""Packs: everything that a training run needs, in one small file that needs only numpy to read."""

from __future__ import annotations

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from taben.engine.errors import TabenError
from taben.engine.files import naming, replacing

TONE_STEPS = 8
"""Rubbed tiles are stored in steps of an eighth of the contrast, from -0.5 to 1.5."""
SHEET, SHEET_UNIT = 176, 34
"""The side of a piece of a real page, and of a character on it."""
SCRAP, SCRAP_CORE, SCRAP_STEPS = 88, 24, 15
"""A scrap of a rubbing: its side, the side of the middle that it stands for, and its steps from ground to stroke."""
SIGN, SIGN_STEPS = 48, 5
UNKNOWN_HAND = "unknown"
"""Ends the name of a hand that stands for many calligraphers."""


@dataclass(frozen=True)
class Stored:
    sources: NDArray[np.str_]
    """() what the pack was made from."""

    def save(self, path: Path) -> None:
        """Write an `.npz`. With `numpy.savez_compressed` it would be a third larger."""
        with replacing(path) as part, zipfile.ZipFile(part, "w", zipfile.ZIP_LZMA) as archive:
            for field in fields(self):
                with archive.open(f"{field.name}.npy", "w", force_zip64=True) as member:
                    np.save(member, getattr(self, field.name))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with naming(path), np.load(path) as archive:
                arrays: dict[str, Any] = {field.name: archive[field.name] for field in fields(cls)}
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
            raise TabenError(
                f"{path}: not a training pack for this model and release; delete it to have it made anew"
            ) from error
        return cls(**arrays)


@dataclass(frozen=True)
class Pack(Stored):
    """Glyphs are numbered `shapes` first, then `rubbed`. Every tile is a frame, as in `imaging.geometry`."""

    characters: NDArray[np.str_]
    """(C,) the characters that are learnt, commonest first."""
    symbols: NDArray[np.str_]
    """(V,) the IDS vocabulary."""
    tokens: NDArray[np.int16]
    """(C, L) each character's IDS."""
    places: NDArray[np.float16]
    """(C, L, 4) where each token lies in its character."""
    hands: NDArray[np.str_]
    """(H,) a name for each font or calligrapher. The first two are the bundled guide fonts."""
    hand_is_font: NDArray[np.bool_]
    """(H,)"""
    shapes: NDArray[np.uint8]
    """(N, T, T / 8) bare stroke shapes, a bit a pixel."""
    rubbed: NDArray[np.uint8]
    """(M, T, T) characters on real rubbings, with their ink."""
    character: NDArray[np.int32]
    """(N + M,) each glyph's place in `characters`."""
    hand: NDArray[np.int16]
    """(N + M,) each glyph's place in `hands`."""
    spalls: NDArray[np.uint8]
    """(S, T, T / 8) outlines of spalls cut from real rubbings, a bit a pixel."""
    aspect: NDArray[np.float16]
    """(N + M,) each frame's width over its height, before it was stretched square."""
    favoured: NDArray[np.bool_]
    """(H,) the hands to draw more often."""
    sheets: NDArray[np.uint8]
    """(K, SHEET, SHEET) pieces of real pages, stored as `rubbed` is."""
    sheet_boxes: NDArray[np.float16]
    """(K, B, 4) their characters, padded with zeros."""


@dataclass(frozen=True)
class TextPack(Stored):
    """The language model's material."""

    characters: NDArray[np.str_]
    """(C,) folded characters, commonest first."""
    text: NDArray[np.uint16]
    """(n,) each character's place in `characters`, or C for any other."""


@dataclass(frozen=True)
class BonePack(Stored):
    """Orpaint's material, at the scale of `imaging.strokes.KEEN_WIDTH`."""

    signs: NDArray[np.uint8]
    """(N, SIGN, SIGN) hand copies."""
    scraps: NDArray[np.uint8]
    """(K, SCRAP, SCRAP) of real rubbings."""
    written: NDArray[np.float64]
    """(K,) how much clean writing each has."""
    bare: NDArray[np.float64]
    """(K,) how well it would serve as a ground for signs."""
    stele: NDArray[np.bool_]
    held_out: NDArray[np.bool_]
