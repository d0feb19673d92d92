"""The parts of the benchmark that time features at each size. `python -m benchmarks` runs them."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from timeit import timeit

import cv2
import numpy as np

from benchmarks import rubbings
from benchmarks.pairs import Lines
from benchmarks.processes import TABEN, cost, timed
from taben import resources
from taben.app.workbench import drawing, tasks
from taben.app.workbench.worker import Worker
from taben.engine.imaging.decode import ScanFile, images_in
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.masks import read_mask
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Character, Settings
from taben.engine.text.readings import read_readings
from taben.projects.choices import Choices, Format, Product
lazy from benchmarks import window
lazy from benchmarks.driver import Driver

RESTORE = "restore damaged --no-corpus --out restored"
EDITIONS = (Product.TEXT, Product.DOCX, Product.LEIDEN, Product.EPIDOC, Product.PAGE, Product.SPREADSHEET)


def help_text(runs: int) -> None:
    costs = [cost(TABEN, "--help") for _ in range(runs)]
    print(f"taben --help, the median of {runs}: {sorted(costs)[runs // 2]}")


def slab(folder: Path) -> None:
    """The scan alone, so all is worked out."""
    rubbings.carve(folder, "slab", "slab")
    print("500 characters, 100 of them damaged")
    print(f"  {timed(RESTORE, folder).output}")


def pages(folder: Path, counts: Sequence[int]) -> None:
    for count in counts:
        for number in range(count):
            rubbings.carve(folder / str(count), f"page-{number:03}", "page", seed=number)
        print(f"{count} pages of 40 characters")
        for command in ("read damaged --out read", RESTORE):
            print(f"  {timed(command, folder / str(count)).seconds / count:.2f} s a page")


def peer(folder: Path, bench: Path, runs: int) -> None:
    """By turns, after a run of each that installs PP-OCR and warms the disk's cache."""
    scans = bench / "steles/intact"
    commands = {"taben read": (TABEN, "read", scans), "PP-OCR": (bench / "peers.py", "read")}
    rounds = [
        {name: cost(*words, "--out", folder / f"{name}-{number}") for name, words in commands.items()}
        for number in range(runs + 1)
    ]
    ours, theirs = medians = [sorted(costs[name] for costs in rounds[1:])[runs // 2] for name in commands]
    for name, taken in zip(commands, medians, strict=True):
        print(f"{name}, {len(images_in(scans))} pages, the median of {runs}: {taken}")
    print(f"Taben takes {ours.seconds / theirs.seconds:.2f} times as long")


def commands(folder: Path, size: str, only: str) -> None:
    """`only` is a pattern for the commands to run. Those that take a project need the `restore` that makes it."""
    for command in _commands(rubbings.carve(folder, size, size), size):
        if re.search(only, command):
            try:
                timed(command, folder)
            except ChildProcessError as error:
                print(f"FAILED: {error}", flush=True)


def _commands(lines: Lines, name: str) -> Iterator[str]:
    char, box = lines[0][0]
    project, given = "restored/restorations.taben", "--masks masks --readings readings"
    yield "import damaged --project imported.taben"
    yield "read damaged --out read"
    yield RESTORE
    for model in ("cinet", "ciri"):
        yield f"restore damaged {given} --model {model} --out {model}"
    yield "restore damaged --masks masks --model orpaint --out orpaint"
    yield f"export {project} --out plates --format pdf"
    yield f"export {project} --out clean --what clean"
    yield f"export {project} --out editions {shlex.join(f'--what={product}' for product in EDITIONS)}"
    yield f"log {project}"
    yield f"verify {project}"
    yield f"weigh damaged/{name}.png {char} 大 --box {','.join(map(str, box))}"
    yield "evaluate . --restored cinet --out scores --figure psnr --figure ssim --figure top-1"
    if len(lines) > 1:  # These need sound characters.
        yield "self-test damaged --out self-test"
        yield "concordance damaged --plate concordance.png"
        yield f"collate damaged/{name}.png intact/{name}.png --out collated"
        yield "learn cinet/restorations.taben"


def in_window(size: str, folder: Path) -> None:
    """A rubbing's whole way through the real window. It needs a process of its own."""
    driver = Driver(Settings())

    def accept_all() -> None:
        driver.press("Ctrl+G")
        driver.window.review.confidence.setValue(50)
        driver.click(driver.window.review.accept_all)

    files = driver.window.files
    steps: dict[str, Callable[[], object]] = {
        "opening": partial(files.open, [folder / f"damaged/{size}.png"]),
        "reading": partial(driver.press, "Ctrl+D"),
        "restoring the page": partial(driver.press, "Ctrl+Shift+R"),
        "accepting all": accept_all,
        "undoing and redoing": partial(driver.press, "Ctrl+Z", "Ctrl+Y"),
        "exporting a plate": partial(files.export, folder / "plate.pdf", Choices(Product.MARKED, Format.PDF)),
    }
    for doing, step in steps.items():
        with window.stalls(doing):
            step()
            driver.settle()
    assert driver.message.startswith("Wrote"), driver.message
    print(f"{len(driver.sheet.patches)} of {len(driver.sheet.order)} characters restored")
    driver.window.close()


def character(sides: Sequence[int]) -> None:
    """From the click to the candidate, for each damaged character of the sample scaled to each of `sides`."""
    scan = ScanFile.read(resources.SAMPLE).decode()
    mask = read_mask(resources.SAMPLE_MASKS / "sample.png", scan)
    known = read_readings(resources.SAMPLE_READINGS / "sample.json", Box.of(mask)).characters
    worker = Worker()
    print(f"starting the worker: {timeit(partial(worker.call, tasks.warm_up, Settings()), number=1):.1f} s")

    def clicks(scale: float) -> list[float]:
        pixels = cv2.resize(scan.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
        damage = cv2.resize(mask.astype(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_NEAREST) > 0
        characters = {key: Character(Box(*(round(n * scale) for n in c.box)), c.reading) for key, c in known.items()}

        def click(key: int) -> None:
            if request := Page(pixels, damage, characters).request(key, 0):
                worker.call(drawing.draw, request, Settings())

        damaged = [key for key, c in characters.items() if damage[c.box.slices].mean() > 0.1]
        click(damaged[0])
        return [timeit(partial(click, key), number=1) for key in damaged]

    for side in sides:
        times = clicks(side / median(c.box.side for c in known.values()))
        print(f"one character of {side:,} px, warm: median {median(times):.3f} s, slowest {max(times):.3f} s")
    worker.close()
