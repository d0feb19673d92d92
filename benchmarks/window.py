"""The window's speed and memory, on Linux: python -m benchmarks.window FOLDER [start] [project] [jobs] [slab]

Run it on a display, or under `xvfb-run`, so that frames include the copy to the screen. FOLDER needs 10 GB free.
Each part runs in a process of its own.
"""

import math
import multiprocessing
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks import large
from benchmarks.driver import LEFT, PLAIN, Driver, homes, pause
from taben import resources
from taben.app.workbench import opening
from taben.engine.imaging.geometry import Box
from taben.engine.restoring.values import Character, Settings
from taben.projects.choices import Choices, Format, Product
from taben.projects.store import steps
from taben.projects.store.project import Project

RUNS, FRAMES, JOBS, RUBBINGS, STEPS = 7, 300, 200, 200, 20_000
FIRST_PAINT = """
import os, sys
from taben.app.cli import main
from taben.app.gui.window import Window
from PySide6.QtCore import QTimer
Window.paintEvent = lambda *_: QTimer.singleShot(0, lambda: os._exit(0))
main()
"""


def start(folder: Path) -> None:
    """From starting the interpreter until the first frame is on screen."""
    seconds = [_timed(partial(subprocess.run, [sys.executable, "-c", FIRST_PAINT], check=True)) for _ in range(RUNS)]
    print(f"the window shows: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")


def project(folder: Path) -> None:
    """From the command to open it until the list, the transcription and every tile in view are drawn."""
    apart(_make_project, folder)
    paths = [(folder / "large.taben").copy(folder / f"copy-{number}.taben") for number in range(RUNS)]
    driver = _waiting_window()

    def shown(path: Path) -> None:
        driver.window.files.open([path])
        driver.until(lambda: (open_now := driver.session.now.project) and open_now.path == path)
        driver.until(lambda: driver.canvas.tiles.overview() and driver.canvas.tiles.complete)

    with stalls("opening"):
        seconds = [(_timed(partial(shown, path)), driver.settle())[0] for path in paths]
    print(f"{RUBBINGS} rubbings, {STEPS:,} steps: first {seconds[0]:.2f} s, slowest {max(seconds):.2f} s")
    with stalls("brushing, undoing and turning pages"):
        for _ in range(10):
            driver.press("B")
            driver.drag((100, 100), (300, 300))
            driver.press("Ctrl+Z", "PgUp")
    driver.window.close()


def jobs(folder: Path) -> None:
    """Each job restores one character of the sample, and its candidate is looked at, and accepted or rejected."""
    driver = Driver(Settings())
    driver.window.files.open_sample()
    damaged = driver.settle().sheet.doubtful
    for number in range(1, JOBS + 1):
        driver.focus.select(damaged[number % len(damaged)])
        driver.press("Ctrl+R", "X" if number % 3 else "Ctrl+Return")
        if number in {20, 50, 100, 150, JOBS}:
            assert len(driver.sheet.proposals) == number
            print(f"after {number} jobs: {_memory('VmRSS')}")
    driver.window.close()


def slab(folder: Path) -> None:
    """An epitaph's whole way, on a 600-megapixel 16-bit scan."""
    apart(large.make, folder / "slab.tif")
    driver = _waiting_window()
    with stalls("opening the scan"):
        driver.window.files.open([folder / "slab.tif"])
        driver.settle()
    with stalls("reading"):
        driver.press("Ctrl+D")
    print(f"{len(driver.sheet.order)} characters, {len(driver.sheet.doubtful)} doubtful")
    with stalls("reviewing 40, while the rest are restored"):
        driver.press("Ctrl+G", jobs=False)
        for _ in range(40):
            driver.until(lambda: driver.focus.proposal or not driver.sheet.lacks_candidates(driver.focus.key or 0))
            driver.press("Return", jobs=False)
        driver.settle()
    with stalls("accepting all, undoing and redoing"):
        driver.window.review.confidence.setValue(50)
        driver.click(driver.window.review.accept_all)
        driver.press("Ctrl+Z", "Ctrl+Y", "Esc", "Ctrl+0")
    print(f"{len(driver.sheet.patches)} restored; the canvas is {driver.canvas.width()} × {driver.canvas.height()}")
    with stalls("panning, zooming and brushing"):
        _frames(driver)
    with stalls("exporting a plate"):
        driver.window.files.export(folder / "plate.pdf", Choices(Product.MARKED, Format.PDF))
        assert driver.settle().message.startswith("Wrote"), driver.message
    driver.window.close()


def _waiting_window() -> Driver:
    driver = Driver(Settings())
    with stalls("the first second"):
        pause(1000)
    return driver


def apart(work: Callable[[Path], None], path: Path) -> None:
    (process := multiprocessing.get_context("spawn").Process(target=work, args=[path])).start()
    process.join()
    assert process.exitcode == 0


def _frames(driver: Driver) -> None:
    canvas, middle = driver.canvas, driver.canvas.rect().center()

    def wheel(by: int) -> None:
        at, phase = QPointF(middle), Qt.ScrollPhase.NoScrollPhase
        turned = QWheelEvent(at, at, QPoint(), QPoint(0, by), Qt.MouseButton.NoButton, PLAIN, phase, False)
        QApplication.sendEvent(canvas, turned)

    def strokes(number: int) -> int:
        """Of half a second each, at 20 screen pixels a frame. The rest after each is 30 ms longer."""
        turn, share = divmod(number, 30)
        at = middle + QPoint(round(math.cos(turn) * 20 * (share - 15)), round(math.sin(turn) * 10 * (share - 15)))
        if share == 0:
            QTest.mousePress(canvas, LEFT, PLAIN, at)
        elif share == 29:
            QTest.mouseRelease(canvas, LEFT, PLAIN, at)
        else:
            QTest.mouseMove(canvas, at)
        return 30 * turn * (share == 29)

    _report("zoom", _paced(lambda number: wheel(40 if number // 75 % 2 == 0 else -40)))
    for view, keys in (("whole", ["Ctrl+0"]), ("at 30%", ["Ctrl+1", *3 * ["Ctrl+-"]]), ("at 100%", ["Ctrl+1"])):
        for tool, key in (("pan", "H"), ("brush", "B")):
            driver.press(*keys, key)
            _report(f"{tool}, {view}", _paced(strokes))
            driver.settle()


def _paced(event: Callable[[int], int | None]) -> list[tuple[float, float]]:
    """Sixty events a second, but each may ask for some milliseconds' rest.

    A frame lasts from when its event is due until it is painted, whatever holds it up. With each goes the processor
    time that the window's thread has had since the last, which other programs affect less.
    """
    frames, due, worked = [], time.perf_counter(), time.thread_time()
    for number in range(FRAMES):
        asked = event(number) or 0
        QApplication.processEvents()
        now, before, worked = time.perf_counter(), worked, time.thread_time()
        frames.append((1000 * (now - due), 1000 * (worked - before)))
        rest = max(1, round(1000 / 60 - frames[-1][0])) + asked
        due = now + rest / 1000
        pause(rest)
        worked = time.thread_time() if asked else worked
    return frames


def _report(name: str, frames: Sequence[tuple[float, float]]) -> None:
    ranked = np.sort(frames, 0)[[len(frames) // 2, len(frames) * 99 // 100, -1]]
    lasted, worked = (" / ".join(f"{n:.1f}" for n in row) for row in ranked.T)
    print(f"  {name}, median / 99% / slowest: {lasted} ms; processor {worked} ms")


@contextmanager
def stalls(doing: str) -> Iterator[None]:
    """The longest that a timer of 2 ms is kept waiting, and each process's peak of resident memory."""
    ticks, timer = [time.perf_counter()], QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    for process in _processes():
        Path(f"/proc/{process}/clear_refs").write_text("5")  # Its peak starts afresh.
    timer.start()
    yield
    timer.stop()
    longest = 1000 * np.diff([*ticks, time.perf_counter()]).max()
    print(f"{doing}: {ticks[-1] - ticks[0]:.1f} s, blocked for at most {longest:.0f} ms; peak {_memory('VmHWM')}")


def _timed(*work: Callable[[], object]) -> float:
    started = time.perf_counter()
    for part in work:
        part()
    return time.perf_counter() - started


def _memory(kind: str) -> str:
    def of(process: int | None) -> float:
        lines = Path(f"/proc/{process}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(kind)) * 1024 / 1e6

    window, *workers = map(of, _processes())
    return f"window {window:,.0f} + workers {sum(workers):,.0f} = {window + sum(workers):,.0f} MB"


def _processes() -> list[int | None]:
    return [os.getpid(), *(child.pid for child in multiprocessing.active_children())]


def _make_project(folder: Path) -> None:
    """Each rubbing is a scan of its own, the size of the sample. Its steps box, read and brush, by turns."""
    sample, dice = np.asarray(Image.open(resources.SAMPLE)), random.Random(0)
    for number in range(RUBBINGS):
        Image.fromarray(np.roll(sample, number, 1)).save(folder / f"stone{number // 20}-p{number:03}.jpg")
    made = opening.add_paths(Project(folder / "large.taben", create=True), sorted(folder.glob("*.jpg")))
    for rubbing in made.rubbings():
        new = []
        for key in range(STEPS // RUBBINGS // 2):
            box = Box(0, 0, 60, 60).moved(key // 8 * 100, key % 8 * 80)
            new += [steps.set_characters({key: Character(box, chr(dice.randrange(0x4E00, 0x9FA5)))})]
            new += [steps.paint(box, np.tri(60, k=-30, dtype=bool))]
        made.record(rubbing.id, *new[:-1], via=steps.WINDOW)


PARTS = {part.__name__: part for part in (start, project, jobs, slab)}

if __name__ == "__main__":
    for name in sys.argv[2:] or PARTS:
        with tempfile.TemporaryDirectory(dir=Path(sys.argv[1]).absolute()) as scratch:
            os.environ |= homes(scratch)
            apart(PARTS[name], Path(scratch))
