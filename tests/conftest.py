import os
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import settings

from taben.app.cli import main
from taben.engine.cinet.restorer import CinetRestorer
from taben.engine.imaging.geometry import Box, resize
from taben.engine.reading.reader import Reader
from taben.engine.restoring.values import Character, Settings
from taben.engine.text.fonts import Font, bundled_font_paths

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("taben", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("taben")

INKS = {
    "black": ((25, 24, 22), (215, 210, 195)),
    "pale": ((150, 155, 160), (215, 225, 230)),
    "vermilion": ((190, 55, 40), (240, 230, 215)),
    "dark-on-light": ((228, 222, 205), (35, 32, 30)),
}


@pytest.fixture(autouse=True)
def documents(tmp_path, monkeypatch):
    """The window keeps projects in the user's documents, which tests must not touch."""
    folder = tmp_path / "Documents"
    monkeypatch.setattr("taben.app.workbench.opening.user_documents_path", lambda: folder)
    return folder


@pytest.fixture(autouse=True)
def own_corpus(tmp_path, monkeypatch):
    """Nor may they consult the user's corpus, in this process or in a worker."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setattr("taben.projects.corpus.consulting.user_data_path", lambda *_, **__: tmp_path / "data/Taben")


@pytest.fixture
def taben(tmp_path, monkeypatch, capfd):
    """Runs the command in `tmp_path`, and gives its exit status and the lines of its standard error."""
    monkeypatch.chdir(tmp_path)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["taben", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        run.output, errors = capfd.readouterr()
        code, errors = stop.value.code or 0, errors.splitlines()
        return (1, [*errors, code]) if isinstance(code, str) else (code, errors)

    return run


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "bench").is_dir():
        pytest.skip("the real rubbings are not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def restorer():
    return CinetRestorer(Settings(device="cpu"))


@pytest.fixture(scope="session")
def reader():
    return Reader(Settings(device="cpu"))


@pytest.fixture(scope="session")
def stele():
    """Columns of text from the right. A space is a blank. `spalls` maps a place in the text to a spall's radius."""
    serif, sans = map(Font, bundled_font_paths())

    def stele(columns, spalls=(), side=64):
        pitch, random = round(1.3 * side), np.random.default_rng(0)
        strokes = np.zeros((pitch * (max(map(len, columns)) + 1), pitch * (len(columns) + 1)), np.float32)
        damage, boxes = np.zeros(strokes.shape, np.uint8), []
        for number, column in enumerate(columns):
            for row, char in enumerate(column):
                x, y = pitch * (len(columns) - number), pitch * (row + 1)
                if char != " ":
                    glyph = serif.glyph(char)
                    glyph = sans.glyph(char) if glyph is None else cv2.dilate(np.pad(glyph, 2), np.ones((5, 4)))
                    height, width = (max(2, round(n * side / 155)) for n in glyph.shape)
                    boxes.append(Box(0, 0, width, height).moved(x - width // 2, y - height // 2))
                    strokes[boxes[-1].slices] = resize(glyph, width, height).clip(0, 1)
                    if radius := dict(spalls).get(len(boxes) - 1):
                        aside = round(side * 0.2 * (radius < 0.5))
                        cv2.circle(damage, (x + aside, y + aside), round(radius * side), 1, -1)
        grain = cv2.GaussianBlur(random.normal(0, 0.12, strokes.shape), (0, 0), 0.4 + side / 100)
        intact, pixels = (
            (35 + 170 * (tones + grain)).clip(0, 255).astype(np.uint8)[..., None]
            for tones in (strokes, np.where(damage, 1 + 2 * grain, strokes))
        )
        text = "".join(columns).replace(" ", "")
        return SimpleNamespace(pixels=pixels, intact=intact, damage=damage > 0, boxes=boxes, text=text)

    return stele


@pytest.fixture(scope="session")
def carve():
    """A row of characters on a grainy ground, with a spall over the lower right of the first."""
    font = Font(bundled_font_paths()[1])

    def carve(text="德", side=96, ink="black", dtype=np.uint8):
        margin = side // 2
        strokes = np.zeros((2 * side, margin + len(text) * (side + margin)), np.float32)
        characters = {}
        for key, char in enumerate(text):
            box = Box(0, 0, side, side).moved(margin + key * (side + margin), margin)
            strokes[box.slices] = resize(font.glyph(char), side, side).clip(0, 1)
            characters[key] = Character(box, char)
        damage = np.zeros(strokes.shape, np.uint8)
        cv2.circle(damage, (margin + side * 2 // 3,) * 2, max(2, side * 3 // 10), 1, -1)
        damage = damage > 0
        ground, paper = np.array(INKS[ink], np.float32)
        grain = np.random.default_rng(0).normal(0, 0.04, strokes.shape).astype(np.float32)

        def rub(light):
            colour = ground + (light + grain)[..., None] * (paper - ground)
            return (colour.clip(0, 255) * (np.iinfo(dtype).max / 255)).astype(dtype)

        def tones(pixels):
            return (pixels.mean(2) * 255 / np.iinfo(dtype).max - ground.mean()) / (paper.mean() - ground.mean())

        def overlap(pixels):
            drawn, true = (tones(pixels) > 0.5) & damage, (strokes > 0.5) & damage
            return (drawn & true).sum() / (drawn | true).sum()

        return SimpleNamespace(
            strokes=strokes,
            intact=rub(strokes),
            pixels=rub(np.maximum(strokes, damage)),
            damage=damage,
            characters=characters,
            tones=tones,
            overlap=overlap,
        )

    return carve
