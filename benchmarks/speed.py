"""Time restoring, through the engine, the window's worker and the command: python benchmarks/speed.py"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from taben import resources
from taben.app.workbench import drawing, tasks
from taben.app.workbench.worker import Worker
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Character, Settings
from taben.engine.text.readings import read_readings

SCAN = ScanFile.read(resources.SAMPLE).decode()
DAMAGE = read_mask(resources.SAMPLE_MASKS / "sample.png", SCAN)
CHARACTERS = read_readings(resources.SAMPLE_READINGS / "sample.json", Box.of(DAMAGE)).characters


def seconds[**P](work: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> float:
    started = time.perf_counter()
    work(*args, **kwargs)
    return time.perf_counter() - started


def one_character(worker: Worker, side: int) -> list[float]:
    """From the click to the candidate, for each damaged character of the sample scaled to `side`."""
    scale = side / median(character.box.side for character in CHARACTERS.values())
    pixels = cv2.resize(SCAN.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    damage = cv2.resize(DAMAGE.astype(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
    characters = {key: Character(Box(*(round(n * scale) for n in c.box)), c.reading) for key, c in CHARACTERS.items()}

    def click(key: int) -> None:
        if request := Page(pixels, damage, characters).request(key, 0):
            worker.call(drawing.draw, request, Settings())

    damaged = [key for key, character in characters.items() if damage[character.box.slices].mean() > 0.1]
    click(damaged[0])
    return [seconds(click, key) for key in damaged]


def command(across: int, options: str) -> str:
    """The whole process, on the sample repeated `across` times each way."""
    height, width = DAMAGE.shape
    lines = [
        [{"char": c.reading, "box": c.box.moved(x * width, y * height)} for c in CHARACTERS.values()]
        for x, y in np.ndindex(across, across)
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_image(folder / "slab.png", Scan(np.tile(SCAN.pixels, (across, across, 1))), generated=False)
        write_mask(folder / "masks" / "slab.png", np.tile(DAMAGE, (across, across)))
        (folder / "slab.json").write_text(json.dumps({"lines": lines}))
        words = [str(Path(sys.executable).with_name("taben")), "restore", "slab.png"]
        words += [*options.split(), "--no-corpus", "--out", "out"]
        taken = seconds(lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True))
        restored = (folder / "out" / "slab.json").read_text("utf-8").count('"restored"')
    return f"taben restore {options}: {restored} of {len(CHARACTERS) * across**2:,} characters: {taken:.1f} s"


def main() -> None:
    worker = Worker()
    print(f"starting the worker: {seconds(worker.call, tasks.warm_up, Settings()):.1f} s")
    for side in (24, 100, 300, 600, 1000):
        times = one_character(worker, side)
        print(f"one character of {side:,} px, warm: median {median(times):.3f} s, slowest {max(times):.3f} s")
    worker.close()
    for across, options in (*product((1, 5), ("--masks masks --readings .", "")), (5, "--model ciri")):
        print(command(across, options))


if __name__ == "__main__":
    main()
