"""Orpaint's speed, side by side with what it replaces: python benchmarks/orpaint.py [scan|network|hole|sampler] [BONES]

BONES is a folder with `intact`, `damaged` and `masks`. Only `sampler` needs it, and takes some minutes.
"""

import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import torch
from mambapy.mamba import MambaBlock

from taben.engine.imaging.decode import ScanFile, images_in
from taben.engine.imaging.encode import write_image, write_mask
from taben.engine.imaging.geometry import Pixels
from taben.engine.imaging.masks import read_mask
from taben.engine.networks.device import choose_device
from taben.engine.networks.presets import PRESETS
from taben.engine.orpaint.network import STATES, Mixer, Orpaint
from taben.engine.orpaint.restorer import OrpaintRestorer
from taben.engine.orpaint.scan import selective_scan
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Request, Schedule, Settings
from taben.resources import SAMPLE

HOLES = 30


def best(work: Callable[[], object], repeats: int = 3) -> float:
    """Seconds, after a run to warm up."""
    work()
    return min(timeit.repeat(work, number=1, repeat=repeats))


def scan() -> None:
    for shape in ((32, 36, 96), (4, 4096, 96)):
        for name in ("taben", "mambapy"):
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:  # So that the peak of memory is its own.
                forward, both, memory = pool.submit(_scan, name, *shape).result()
            print(f"{name:8} {shape}: forward {forward:.1f} ms, with backward {both:.1f} ms, in {memory:.0f} MB")


def _scan(name: str, n: int, length: int, width: int) -> tuple[float, float, float]:
    def inputs(length: int) -> list[torch.Tensor]:
        u, delta, b, c = (torch.rand(n, length, size) / 10 for size in (width, width, STATES, STATES))
        a = -torch.arange(1.0, STATES + 1).repeat(width, 1)
        tensors = u, delta, a, b, c, torch.ones(width)
        ours = u[:, None], delta[:, None], a[None], b[:, None], c[:, None], tensors[-1][None]
        return [tensor.requires_grad_() for tensor in (ours if name == "taben" else tensors)]

    function = selective_scan if name == "taben" else partial(MambaBlock.selective_scan, None)
    torch.autograd.backward(function(*inputs(2)).sum())
    given, before = inputs(length), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    both = best(lambda: torch.autograd.grad(function(*given).sum(), given), 7)
    with torch.no_grad():
        forward = best(lambda: function(*given), 7)
    return 1000 * forward, 1000 * both, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024


@torch.inference_mode()
def network() -> None:
    device = choose_device("cpu")
    runs: dict[Mixer, tuple[int, ...]] = {"es2d": (128, 256, 512, 1024), "full": (512,), "attention": (512,)}
    for mixer, sides in runs.items():
        device.host(model := Orpaint(PRESETS["compact"], mixer).eval())
        for side in sides:
            with device.autocast():
                taken = best(partial(model, torch.randn(1, 1, side, side), torch.ones(1, 1, 1, 1)))
            print(f"{mixer:9} {side}²: {taken:.3f} s, {1e6 * taken / side**2:.2f} µs a pixel")


def hole() -> None:
    """Four candidates for one hole in the sample, as a whole process."""
    sample = ScanFile.read(SAMPLE).decode()
    mask = cv2.circle(np.zeros(sample.pixels.shape[:2], np.uint8), (len(sample.pixels) // 3,) * 2, 24, 1, -1) > 0
    with tempfile.TemporaryDirectory() as name:
        write_image(Path(name, "bone.png"), sample, generated=False)
        write_mask(Path(name, "masks", "bone.png"), mask)
        words = ["restore", "bone.png", "--masks", "masks", "--model", "orpaint", "--candidates", "4", "--out", "out"]
        command = partial(subprocess.run, [Path(sys.executable).with_name("taben"), *words], cwd=name, check=True)
        print(f"one hole, four candidates, whole process: {best(partial(command, capture_output=True)):.2f} s")
    restorer, requests = OrpaintRestorer(Settings("orpaint")), list(Page(sample.pixels, mask, {}).holes(0))
    print(f"the same with the model loaded: {best(lambda: restorer.samples(requests, 4)):.2f} s")


def sampler() -> None:
    """One sample of each hole, so that no vote hides a difference."""
    holes = list(_holes(Path(sys.argv[2])))
    holes = list(islice(holes, 0, None, len(holes) // HOLES))[:HOLES]
    for schedule in (None, Schedule()):
        restorer = OrpaintRestorer(Settings("orpaint", repaint=schedule), samples=1)
        started = time.perf_counter()
        drawn = restorer.samples([request for request, _, _ in holes], 2)
        taken, overlaps = time.perf_counter() - started, []
        for (_, intact, level), (_, sample) in zip(holes, drawn, strict=True):
            patch = sample.patch
            true, got = (pixels[patch.area].mean(-1) > level for pixels in (intact[patch.box.slices], patch.pixels))
            overlaps.append(np.sum(true & got) / max(int(np.sum(true | got)), 1))
        print(f"{schedule or 'default'}: {taken / HOLES:.3f} s a sample, stroke_iou {np.mean(overlaps):.3f}")


def _holes(folder: Path) -> Iterator[tuple[Request, Pixels, float]]:
    for path, whole in zip(images_in(folder / "damaged"), images_in(folder / "intact"), strict=True):
        damaged, intact = (ScanFile.read(file).decode() for file in (path, whole))
        level, _ = cv2.threshold(intact.pixels.mean(-1).astype(np.uint8), 0, 255, cv2.THRESH_OTSU)
        for request in Page(damaged.pixels, read_mask(folder / "masks" / path.name, damaged), {}).holes(0):
            yield request, intact.pixels, level


if __name__ == "__main__":
    {part.__name__: part for part in (scan, network, hole, sampler)}[sys.argv[1]]()
