"""Time every feature, with its peak memory, on Linux: xvfb-run python -m benchmarks [PART...] [--quick]"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path
from typer import Argument, Option

from benchmarks import rubbings, speed
from benchmarks.driver import homes
from benchmarks.processes import cost
lazy from benchmarks import window

ROOT = Path(__file__).parents[1]
LONG = ("responsiveness", "large", "orpaint")
"""They have no quick size."""


@dataclass(frozen=True)
class Parts:
    """Each method is a part, and is given an empty folder."""

    quick: bool
    sizes: Sequence[str]
    only: str
    bench: Path | None
    books: Path | None

    def help(self, _: Path) -> None:
        speed.help_text(3 if self.quick else 11)

    def slab(self, folder: Path) -> None:
        speed.slab(folder)

    def pages(self, folder: Path) -> None:
        speed.pages(folder, (1, 3) if self.quick else (10, 100))

    def peer(self, folder: Path) -> None:
        if not self.bench:
            print("skipped: it needs --bench")
            return
        speed.peer(folder, self.bench, 1 if self.quick else 3)

    def character(self, _: Path) -> None:
        speed.character((100,) if self.quick else (24, 100, 300, 600, 1000))

    def commands(self, folder: Path) -> None:
        for size in self.sizes:
            print(f"-- {size}")
            speed.commands(folder / size, size, self.only)

    def window(self, folder: Path) -> None:
        for size in self.sizes:
            print(f"-- {size}")
            rubbings.carve(folder / size, size, size)
            window.apart(partial(speed.in_window, size), folder / size)

    def corpus(self, _: Path) -> None:
        if not self.books:
            print("skipped: it needs --books")
            return
        taken = cost(sys.executable, "-m", "benchmarks.corpus", self.books, folder=ROOT)
        print(f"{taken.output}\nin all: {taken}")

    def responsiveness(self, folder: Path) -> None:
        _run("window", folder)

    def large(self, folder: Path) -> None:
        _run("large", folder)

    def orpaint(self, _: Path) -> None:
        for part in ("scan", "network", "hole"):
            _run("orpaint", part)
        if self.bench:
            _run("orpaint", "sampler", self.bench / "oracle")


NAMES = [name for name, part in vars(Parts).items() if callable(part) and not name.startswith("_")]


def _run(module: str, *words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", f"benchmarks.{module}", *words], cwd=ROOT, check=True)


def main(
    parts: Annotated[list[str] | None, Argument(help=f"Of {', '.join(NAMES)}.  [default: all]")] = None,
    *,
    quick: Annotated[bool, Option("--quick", help=f"Small sizes, and not {', '.join(LONG)}.")] = False,
    size: Annotated[list[str] | None, Option(help=f"For commands and window: {', '.join(rubbings.SIZES)}.")] = None,
    only: Annotated[str, Option(help="A regular expression for the commands to time.")] = "",
    bench: Annotated[Path | None, Option(resolve_path=True, help="Has peers.py, steles and oracle.")] = None,
    books: Annotated[Path | None, Option(resolve_path=True, help="A folder of books to index and search.")] = None,
    scratch: Annotated[Path | None, Option(resolve_path=True, help="Where to work; large needs 10 GB.")] = None,
) -> None:
    if unknown := {*(parts or ())} - {*NAMES} | {*(size or ())} - {*rubbings.SIZES}:
        raise typer.BadParameter(f"there is no part or size called {', '.join(sorted(unknown))}")
    chosen = Parts(quick, size or list(rubbings.SIZES)[: 2 if quick else None], only, bench, books)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    # The user's own corpus and preferences are kept out, but PP-OCR need not be installed anew.
    os.environ.setdefault("UV_CACHE_DIR", str(user_cache_path("uv")))
    os.environ["PATH"] += f"{os.pathsep}{Path(sys.executable).parent}"  # For uv.
    for name in parts or (name for name in NAMES if not (quick and name in LONG)):
        print(f"\n== {name}")
        part: Callable[[Path], None] = getattr(chosen, name)
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            os.environ |= homes(folder)
            part(Path(folder))


if __name__ == "__main__":
    typer.run(main)
