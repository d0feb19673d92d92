"""Rebuild each paper's test set, as folders for `taben evaluate`: python -m benchmarks.papers OUT PAPER

The fonts are Debian's, and none was trained on: fonts-arphic-uming fonts-cwtex-fs fonts-cwtex-heib fonts-cwtex-yen
fonts-hanazono fonts-wqy-zenhei.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched, cycle
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
import torch
import typer
from numpy.random import Generator

from benchmarks.pairs import Lines, set_in_columns, write_pair
from taben.engine.imaging.decode import ScanFile, images_in
from taben.engine.imaging.geometry import Box, Mask, Pixels, marks_of
from taben.engine.imaging.masks import read_mask
from taben.engine.text.books import read_book
from taben.engine.text.fonts import Font
from taben.engine.training import damage
from taben.engine.training.fields import Canvas

DEBIAN = Path("/usr/share/fonts/truetype")
FONTS = (
    "arphic/uming.ttc",
    "cwtex/cwfs.ttf",
    "cwtex/cwheib.ttf",
    "cwtex/cwyen.ttf",
    "hanazono/HanaMinA.ttf",
    "wqy/wqy-zenhei.ttc",
)
FIRST_LEVEL = [bytes([0xB0 + n // 94, 0xA1 + n % 94]).decode("gb2312") for n in range(3755)]
"""The 3,755 common characters of GB 2312."""
GLYPH, GLYPH_EM, PERCENTS = 128, 112, (10, 20, 30, 40)
PITCH, BLOCK_EM, ACROSS = 72, 62, 4
LEVELS = {"easy": (0.03, 0.10), "medium": (0.10, 0.25), "hard": (0.25, 0.35)}
"""The share of a block's pixels that are changed."""
HARMS = (damage.scatter, damage.spall, damage.grid, damage.missing_strokes)
SIGN, SIGN_EM = 96, 90


def cinet(out: Path, fonts: Sequence[Font], count: int) -> None:
    """The same characters at every level, partly erased by circles, squares and rectangles."""
    for percent in PERCENTS:
        dice = np.random.default_rng(percent)
        for name, intact, lines in _glyphs(fonts, count, GLYPH, GLYPH_EM):
            mask = shapes(percent / 100, dice)
            write_pair(out / f"cinet-{percent}", name, intact, intact * ~mask[..., None], mask, lines)


def shapes(share: float, dice: Generator) -> Mask:
    """Up to three of one kind, grown together until they cover `share` of the picture."""
    y, x = np.mgrid[:GLYPH, :GLYPH]
    kind, distances = dice.choice(["circle", "square", "rectangle"]), []
    for middle in dice.uniform(0.2 * GLYPH, 0.8 * GLYPH, (dice.integers(1, 4), 2)):
        stretch = dice.uniform(1.2, 1.8) ** dice.choice([-1, 1]) if kind == "rectangle" else 1
        across, down = abs(x - middle[0]) * stretch, abs(y - middle[1]) / stretch
        distances.append(np.hypot(across, down) if kind == "circle" else np.maximum(across, down))
    nearest = np.min(distances, 0)
    return np.asarray(nearest <= np.quantile(nearest, share))


def ciri(out: Path, fonts: Sequence[Font], count: int, text: str) -> None:
    """Binary blocks of 288 pixels with 16 characters of running text. No mask is written, since CIRI takes none."""
    for seed, (level, bounds) in enumerate(LEVELS.items()):
        dice, _ = np.random.default_rng(seed), torch.manual_seed(seed)
        for number, font in zip(range(count), cycle(fonts), strict=False):
            passages = (text[at : at + ACROSS**2] for at in dice.permutation(len(text) - ACROSS**2 + 1))
            passage = next(one for one in passages if "□" not in one and all(map(font.has, one)))
            columns = ["".join(column) for column in batched(passage, ACROSS, strict=True)]
            page, lines = set_in_columns(font, columns, PITCH, BLOCK_EM)
            strokes = page[..., 0] > 127
            intact, damaged = (plane[..., None] * np.uint8(255) for plane in (strokes, struck(strokes, *bounds, dice)))
            write_pair(out / f"ciri-{level}", f"{font.name}-{number:04}", intact, damaged, None, lines)


def struck(strokes: Mask, least: float, most: float, dice: Generator) -> Mask:
    """Struck again and again, anywhere, until between `least` and `most` of the pixels differ."""
    tones, wanted = strokes, dice.uniform(least, (least + 3 * most) / 4)
    canvas = Canvas(1, len(strokes), len(strokes), PITCH, torch.device("cpu"))
    while np.mean(tones != strokes) < wanted:
        shift = dice.integers(-(ACROSS - 1) * PITCH // 2, (ACROSS - 1) * PITCH // 2, 2)
        moved = torch.from_numpy(np.roll(tones, shift, (0, 1))).float()[None, None]
        look, where = dice.choice(np.array(HARMS), p=(0.05, 0.6, 0.05, 0.3))(moved, canvas, torch.empty(0))
        harmed = np.roll((torch.lerp(moved, look, where) > 0.5)[0, 0].numpy(), -shift, (0, 1))
        tones = harmed if np.mean(harmed != strokes) <= most else tones
    return tones


def orpaint(out: Path, fonts: Sequence[Font], count: int, bones: Path | None) -> None:
    """What is masked is painted grey. There are no readings."""
    pictures = list(_signs(bones) if bones else ((n, p) for n, p, _ in _glyphs(fonts, count, SIGN, SIGN_EM)))
    for kind, draw in REPAINT.items():
        dice = np.random.default_rng(0)
        for name, intact in pictures[:: max(1, len(pictures) // count)][:count]:
            mask = draw(dice)
            damaged = np.where(mask[..., None], np.uint8(128), intact)
            write_pair(out / f"{'bones' if bones else 'orpaint'}-{kind}", name, intact, damaged, mask, [])


def _scribble(dice: Generator, strokes: int, width: float) -> Mask:
    mask = np.zeros((SIGN, SIGN), np.uint8)
    for _ in range(strokes):
        points = dice.uniform(0.2, 0.8, 2) + np.cumsum([(0, 0), *dice.uniform(-0.25, 0.25, (3, 2))], 0)
        cv2.polylines(mask, [(SIGN * points).astype(np.int32)], False, (1,), round(width * SIGN))
    return mask > 0


REPAINT: dict[str, Callable[[Generator], Mask]] = {
    "thin": lambda dice: _scribble(dice, 6, 0.03),
    "thick": lambda dice: _scribble(dice, 2, 0.2),
    "lines": lambda _: np.indices((SIGN, SIGN))[0] % 2 == 1,
    "half": lambda _: np.indices((SIGN, SIGN))[1] >= SIGN // 2,
    # RePaint keeps less, but Taben refuses so large a mask as inverted.
    "expand": lambda _: np.pad(np.zeros((SIGN * 2 // 3,) * 2, bool), SIGN // 6, constant_values=True),
}


def _glyphs(fonts: Sequence[Font], count: int, side: int, em: int) -> Iterator[tuple[str, Pixels, Lines]]:
    characters = cycle(np.random.default_rng(0).permutation(FIRST_LEVEL).tolist())
    for number, font in zip(range(count), cycle(fonts), strict=False):
        yield f"{font.name}-{number:04}", *set_in_columns(font, [next(filter(font.has, characters))], side, em)


def _signs(bones: Path) -> Iterator[tuple[str, Pixels]]:
    """The intact picture about each hole, since holes were put on signs."""
    for path in images_in(bones / "intact"):
        scan = ScanFile.read(path).decode()
        for number, (x, y, wide, tall, _) in enumerate(
            marks_of(read_mask(bones / f"masks/{path.stem}.png", scan))[1][1:]
        ):
            box = Box(0, 0, SIGN, SIGN).moved(x + (wide - SIGN) // 2, y + (tall - SIGN) // 2)
            if box & Box.of(scan.pixels) == box:
                yield f"{path.stem}-{number}", scan.pixels[box.slices]


def main(
    out: Path,
    paper: Literal["cinet", "ciri", "orpaint"],
    count: Annotated[int, typer.Option(min=1, help="Pairs in each folder.")] = 30,
    book: Annotated[Path | None, typer.Option(help="For CIRI: a text file or a Kanripo zip.")] = None,
    bones: Annotated[Path | None, typer.Option(help="For Orpaint, in place of fonts: has intact and masks.")] = None,
    font: Annotated[list[Path] | None, typer.Option(help="In place of Debian's. Repeatable.")] = None,
) -> None:
    fonts = [Font(path) for path in font or (DEBIAN / name for name in FONTS)]
    if paper == "cinet":
        cinet(out, fonts, count)
    elif paper == "orpaint":
        orpaint(out, fonts, count, bones)
    elif book:
        ciri(out, fonts, count, "".join(text for _, text in read_book([book]).pages))
    else:
        raise typer.BadParameter("CIRI's blocks need a --book")


if __name__ == "__main__":
    typer.run(main)
