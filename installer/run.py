"""Set Taben up in `.venv`, if that is not done yet, and run it.

python installer/run.py              open the window on the sample
python installer/run.py test         run the tests; further arguments go to pytest
python installer/run.py restore ...  run any `taben` command
"""

from __future__ import annotations

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if sys.platform == "win32" else "bin")
PYTHON = (3, 15)


def main(arguments: list[str]) -> int:
    testing = arguments[:1] == ["test"]
    if sys.platform == "linux" and (testing or arguments[:1] in ([], ["open"])):
        install_system_libraries()
    try:
        install(tools=testing)
    except subprocess.CalledProcessError:
        sys.exit("taben: set-up failed for the reason above; run this command again to go on")
    if testing:
        # A process for each core does nearly twice as much as threads do.
        spread = ["--numprocesses=auto", "--maxprocesses=4", "--dist=worksteal"]
        command = [str(BIN / "python"), "-m", "pytest", *spread, *arguments[1:]]
        return subprocess.call(
            command, cwd=ROOT, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", **os.environ}
        )
    return subprocess.call([BIN / "taben", *(arguments or ["open", "--sample"])])


def install(*, tools: bool) -> None:
    """Does nothing, and needs no network, while `pyproject.toml` is as it was at the last set-up."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    stamps = [VENV / "taben-installed", *([VENV / "taben-tools-installed"] if tools else [])]
    if all(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    if sys.version_info < PYTHON:
        sys.exit(f"taben: needs Python {PYTHON[0]}.{PYTHON[1]} or newer, and this is {sys.version.split()[0]}")
    print("Setting up Taben. The first time, this downloads up to 3 GB.", flush=True)
    if not shutil.which("pip", path=BIN):
        venv.create(VENV, with_pip=True, symlinks=sys.platform != "win32")
    python = str(BIN / ("python.exe" if sys.platform == "win32" else "python"))
    subprocess.run([python, "-m", "pip", "install", "--quiet", "uv"], check=True)
    options = [
        *torch_options(sys.platform, nvidia=bool(shutil.which("nvidia-smi"))),
        *(["--group", "dev"] if tools else []),
    ]
    subprocess.run(
        [python, "-m", "uv", "pip", "install", "--python", python, "--compile-bytecode", "--editable", ".", *options],
        check=True,
        cwd=ROOT,
    )
    for stamp in stamps:
        stamp.write_text(wanted)


def torch_options(platform: str, *, nvidia: bool) -> list[str]:
    """With an NVIDIA card, uv fetches the CUDA build that suits its driver: PyPI's torch for Windows has no CUDA."""
    return ["--torch-backend", "auto"] if nvidia and platform != "darwin" else []


def install_system_libraries() -> None:
    """Install what Qt lacks where that needs no password; otherwise stop with the command to run."""
    system = runpy.run_path(str(ROOT / "app" / "taben" / "app" / "gui" / "system.py"))
    missing = system["missing_libraries"]()
    if missing and (command := system["install_command"](missing)) and (os.geteuid() == 0 or shutil.which("sudo")):
        as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
        if command[0] == "apt-get":
            subprocess.call([*as_root, "apt-get", "update", "-qq"])
        subprocess.call([*as_root, *command])
    if message := system["missing_libraries_message"]():
        sys.exit(f"taben: {message}")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
