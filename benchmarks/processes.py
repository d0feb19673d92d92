"""The time and the peak memory of a whole process, on Linux."""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

TABEN = Path(sys.executable).with_name("taben")
# A process's peak begins at that of the one that started it, so a small one stands between.
STARTER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss * 1024}")
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    seconds: float
    peak: float
    """Bytes."""
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak / 1e6:,.0f} MB"


def cost(*words: str | Path, folder: Path | None = None) -> Cost:
    """A failure has no time, so it raises."""
    run = subprocess.run([sys.executable, "-S", "-c", STARTER, *words], cwd=folder, capture_output=True, text=True)
    if run.returncode:
        raise ChildProcessError(f"{shlex.join(map(str, words))} failed: {run.stderr.strip()}")
    output, _, last = run.stdout.rstrip().rpartition("\n")
    seconds, peak = map(float, last.split())
    return Cost(seconds, peak, output.strip())


def timed(command: str, folder: Path | None = None) -> Cost:
    """Runs `taben`, and prints what it cost."""
    taken = cost(TABEN, *shlex.split(command), folder=folder)
    print(f"taben {command}: {taken}", flush=True)
    return taken
