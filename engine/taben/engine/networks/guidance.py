"""The kinds of glyph that can guide a restoration."""

from enum import IntEnum


class GuideKind(IntEnum):
    NONE = 0
    FONT = 1
    SAME_HAND = 2
