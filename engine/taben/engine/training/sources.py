"""Reading labelled glyphs and pages into tiles."""

import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from taben.engine.errors import TabenError
from taben.engine.files import naming
from taben.engine.imaging.decode import ScanFile, images_in
from taben.engine.imaging.geometry import Box, Plane, cut, frame_around, framed, marks_of, resize
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.tone import grey, has_light_strokes
from taben.engine.text.characters import is_han
from taben.engine.text.readings import read_readings
from taben.engine.training.pack import SHEET, SHEET_UNIT, TONE_STEPS, UNKNOWN_HAND

MOST_HANDS = 50
"""A file of glyphs with more hands than this has too little of each to learn its style, and counts as one."""

type Tile = NDArray[np.uint8]


class Glyph(NamedTuple):
    char: str
    hand: str
    tile: Tile
    rubbed: bool
    """Has its own ink, where a bare shape will be given some."""
    frame: Box


class Sheet(NamedTuple):
    tile: Tile
    boxes: list[Box]


def shape_glyph(char: str, hand: str, shape: Plane, box: Box, size: int) -> Glyph:
    return Glyph(char, hand, np.packbits(framed(shape, box, size) > 0.5, axis=-1), False, frame_around(box))


def read_glyphs(path: Path, size: int, relabel: Callable[[str], str] = str) -> list[Glyph]:
    """From an `.npz` of `images`, `chars` and `hands`, or a folder of images whose names start with their character."""
    labelled = labelled_images(path)
    found = (_loose_glyph(relabel(char), hand, tones, size) for char, hand, tones in labelled if is_han(char))
    if not (glyphs := [glyph for glyph in found if glyph]):
        raise TabenError(f"{path}: holds no labelled glyphs; name each image after its character, as in 德-2.png")
    return glyphs


def labelled_images(path: Path) -> Iterator[tuple[str, str, Plane]]:
    """Each glyph's label, hand and tones, light on dark."""
    return _folder_of_glyphs(path) if path.is_dir() else _archive_of_glyphs(path)


def read_pages(folder: Path, size: int) -> tuple[list[Glyph], list[Tile], list[Sheet]]:
    """Of each scan that has a readings file beside it: the sound characters, the spalls' outlines, and pieces."""
    glyphs: list[Glyph] = []
    spalls: list[Tile] = []
    sheets: list[Sheet] = []
    for path in images_in(folder):
        pixels = ScanFile.read(path).decode().pixels
        readings = read_readings(path.with_suffix(".json"), Box.of(pixels))
        boxes = [character.box for character in readings.characters.values()]
        tones = grey(pixels) * (1 if has_light_strokes(pixels, np.zeros(pixels.shape[:2], bool), boxes) else -1)
        work = str(readings.document.get("work", UNKNOWN_HAND))
        for character in readings.characters.values():
            if character.reading and is_han(character.reading) and not character.damaged:
                near = character.box.grown(character.box.side // 2) & Box.of(tones)
                hand = path.stem if work == UNKNOWN_HAND else work
                glyphs.append(
                    _rubbed_glyph(character.reading, hand, tones[near.slices], character.box.within(near), size)
                )
        spalls += _spalls(Levels.of(tones).normalise(tones), boxes, size)
        sheets += _sheets(tones, boxes)
    if not glyphs:
        raise TabenError(f"{folder}: holds no scans with readings")
    return glyphs, spalls, sheets


def _folder_of_glyphs(folder: Path) -> Iterator[tuple[str, str, Plane]]:
    for path in images_in(folder):
        pixels = ScanFile.read(path).decode().pixels
        light = has_light_strokes(pixels, np.zeros(pixels.shape[:2], bool), [Box.of(pixels)])
        yield path.name[0], folder.absolute().name, grey(pixels) if light else 1 - grey(pixels)


def _archive_of_glyphs(path: Path) -> Iterator[tuple[str, str, Plane]]:
    try:
        with naming(path), np.load(path) as archive:
            images, chars, hands = (archive[key] for key in ("images", "chars", "hands"))
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise TabenError(f"{path}: not an .npz of `images`, `chars` and `hands`") from error
    if images.ndim != 3 or not len(images) == len(chars) == len(hands):
        raise TabenError(f"{path}: `images` must be (n, height, width), with n `chars` and n `hands`")
    too_many = len(set(hands)) > MOST_HANDS
    for image, char, hand in zip(images, chars, hands, strict=True):
        yield str(char), f"{path.stem}/{UNKNOWN_HAND if too_many else hand}", image.astype(np.float32)


def _rubbed_glyph(char: str, hand: str, tones: Plane, box: Box, size: int) -> Glyph:
    tile = framed(Levels.of(tones[box.slices]).normalise(tones), box, size)
    return Glyph(char, hand, _stepped(tile), True, frame_around(box))


def _stepped(tones: Plane) -> Tile:
    return np.asarray(np.rint((tones.clip(-0.5, 1.5) + 0.5) * TONE_STEPS), np.uint8)


def _sheets(tones: Plane, boxes: list[Box]) -> Iterator[Sheet]:
    scale = SHEET_UNIT / float(np.median([box.side for box in boxes]))
    small = resize(tones, *(max(1, round(length * scale)) for length in tones.shape[::-1]))
    small = Levels.of(np.concatenate([tones[box.slices].ravel() for box in boxes])).normalise(small)
    boxes = [Box(*(round(n * scale) for n in box)) for box in boxes]
    down, across = (np.linspace(0, max(n - SHEET, 0), -(-n // SHEET), dtype=int).tolist() for n in small.shape)
    for piece in (Box(x, y, x + SHEET, y + SHEET) for y in down for x in across):
        yield Sheet(_stepped(cut(small, piece)), [box.within(piece) for box in boxes if not (box & piece).empty])


def _loose_glyph(char: str, hand: str, image: Plane, size: int) -> Glyph | None:
    """A light glyph anywhere in `image`: a bare shape if its ground is black, else a rubbing."""
    scale = max(1, round(2 * size / max(image.shape)))
    image = resize(image, image.shape[1] * scale, image.shape[0] * scale).clip(image.min(), image.max())
    if not (levels := Levels.of(image)).contrast:
        return None
    tones = levels.normalise(image)
    bare = np.median(image[tones < 0.5]) < 0.1 * levels.stroke
    marks, stats = marks_of(tones > 0.5)
    areas = stats[:, cv2.CC_STAT_AREA]
    written = (marks > 0) & (areas > (0.004 if bare else 0.03) * areas[1:].sum())[marks]
    if not written.any():
        return None
    if not bare:
        return _rubbed_glyph(char, hand, image, Box.around(written), size)
    # The faint hairlines of a small image survive a cut that follows the local peak.
    peak = cv2.dilate(tones, np.ones((2 * scale + 1,) * 2, np.uint8)).clip(0.6, 1.1)
    return shape_glyph(char, hand, tones / peak, Box.around(written), size)


def _spalls(tones: Plane, boxes: list[Box], size: int) -> Iterator[Tile]:
    """Light marks that lie mostly between the characters, and are neither lines nor the edge of a mount."""
    smooth = cv2.GaussianBlur(tones, (0, 0), max(0.6, float(np.median([box.side for box in boxes])) / 100))
    marks, stats = marks_of(smooth > 0.45)
    boxed = np.zeros(tones.shape, bool)
    for box in boxes:
        boxed[box.slices] = True
    written = np.bincount(marks[boxed], minlength=len(stats))
    for mark, (x, y, width, height, area) in enumerate(stats[1:], 1):
        compact = max(width, height) < 3 * min(width, height) and 0.3 < area / (width * height) < 0.8
        if compact and area >= 80 and written[mark] < 0.3 * area:
            outline = np.pad(marks[y : y + height, x : x + width] == mark, 1)
            yield np.packbits(resize(outline, size, size) > 0.5, axis=-1)
