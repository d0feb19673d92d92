import json
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from taben.app.gui import system

ROOT = Path(__file__).parents[2]


def test_the_wheel_restores_a_page_away_from_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0].split("-")[0] for name in wheel.namelist()} == {"taben"}
        wheel.extractall(tmp_path / "site")
    sample = tmp_path / "site/taben/resources/sample"
    # -S skips the .pth file through which the checkout is installed.
    command = [sys.executable, "-S", "-c", "from taben.app.cli import main; main()", "restore", sample, "--out", "out"]
    command += ["--masks", sample / "masks", "--readings", sample / "readings"]
    paths = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": paths}, check=True)
    lines = json.loads((tmp_path / "out/sample.json").read_text("utf-8"))["lines"]
    assert sum("restored" in character for line in lines for character in line) >= 5


def test_an_nvidia_card_gets_a_cuda_build():
    options = runpy.run_path(str(ROOT / "installer/run.py"))["torch_options"]
    assert options("win32", nvidia=True) == options("linux", nvidia=True) == ["--torch-backend", "auto"]
    assert options("win32", nvidia=False) == []


def test_a_missing_library_is_answered_with_the_exact_command(monkeypatch):
    monkeypatch.setattr(system, "PACKAGES", {"libabsent.so.0": ("libabsent0", "absent-libs", "absent")})
    monkeypatch.setattr(shutil, "which", lambda name: name == "dnf")
    assert system.missing_libraries_message().endswith("run: sudo dnf install -y absent-libs")
