"""Make dist/taben, which runs without Python: python -m installer.freeze [--cuda]. See docs/installing.md.

cx_Freeze gives the interpreter and the standard library. Packages go in whole, as their wheels had them, since
following imports would miss what torch, numba and Alembic find by name or read as source.
"""

import argparse
import compileall
import plistlib
import py_compile
import shutil
import sys
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

from cx_Freeze import Executable, Freezer

from installer.frozen import contents, without_cuda
from installer.frozen.icon import write_icon
from installer.frozen.notices import notices

HERE, DIST = Path(__file__).parent, contents.ROOT / "dist"
ICONS = {"linux": "taben.png", "win32": "taben.ico", "darwin": "taben.icns"}


def freeze(*, cuda: bool) -> Path:
    DIST.mkdir(exist_ok=True)
    build, icon = DIST / "taben", write_icon(DIST / ICONS[sys.platform])
    names = {"taben": "console"} | ({} if sys.platform == "linux" else {"taben-window": "gui"})
    programs = [Executable(HERE / "frozen/start.py", base=base, target_name=n, icon=icon) for n, base in names.items()]
    Freezer(
        programs,
        packages=contents.standard_library(),
        excludes=["taben", *contents.UNUSED, *packages_distributions()],
        replace_paths=[("*", "")],
        target_dir=build,
        include_msvcr=True,
        silent=3,
    ).freeze()
    icon.move_into(build)

    packages, lib = contents.required(cuda=cuda), build / "lib"
    for source, place in contents.files(packages.values()):
        if cuda or not without_cuda.is_nvidias(place):
            (lib / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, lib / place)
    if sys.platform == "linux" and not cuda:
        without_cuda.write_stand_ins(list(lib.glob("torch*/**/*.so")), lib / "torch/lib")
    # By hash and unchecked, since copying the folder may change every file's date.
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(lib, quiet=2, workers=0, invalidation_mode=unchecked, stripdir=lib)

    (build / "NOTICES.txt").write_text(notices([*packages.values(), distribution("freeze-core")]), "utf-8")
    for path in (contents.ROOT / "LICENSE", contents.ROOT / "docs/licences.md"):
        shutil.copy(path, build)
    if sys.platform == "linux":
        shutil.copytree(HERE / "linux", build, dirs_exist_ok=True)
    return _bundled(build, icon.name) if sys.platform == "darwin" else build


def _bundled(build: Path, icon: str) -> Path:
    shutil.rmtree(bundle := DIST / "Taben.app", ignore_errors=True)
    (resources := bundle / "Contents/Resources").mkdir(parents=True)
    (build / icon).move_into(resources)
    build.move(bundle / "Contents/MacOS")
    project = {"CFBundleTypeName": "Taben project", "CFBundleTypeExtensions": ["taben"], "CFBundleTypeRole": "Editor"}
    about = {
        "CFBundleName": "Taben",
        "CFBundleIdentifier": "taben",
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": contents.PROJECT["version"],
        "CFBundleExecutable": "taben-window",
        "CFBundleIconFile": icon,
        "CFBundleDocumentTypes": [project],
    }
    (bundle / "Contents/Info.plist").write_bytes(plistlib.dumps(about))
    return bundle


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Make a build that runs without Python.")
    parser.add_argument("--cuda", action="store_true", help="keep NVIDIA's libraries")
    print(f"Wrote {freeze(cuda=parser.parse_args().cuda)}")
