"""The libraries that Qt needs from a Linux system. The installer runs this before anything else is installed."""

from __future__ import annotations

import ctypes
import shutil

PACKAGES = {
    "libEGL.so.1": ("libegl1", "libglvnd-egl", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd-glx", "libglvnd"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus-libs", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2", "glib2"),
    "libX11-xcb.so.1": ("libx11-xcb1", "libX11-xcb", "libx11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm", "xcb-util-wm"),
    "libxcb-image.so.0": ("libxcb-image0", "xcb-util-image", "xcb-util-image"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms", "xcb-util-keysyms"),
    "libxcb-randr.so.0": ("libxcb-randr0", "libxcb", "libxcb"),
    "libxcb-render-util.so.0": ("libxcb-render-util0", "xcb-util-renderutil", "xcb-util-renderutil"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb", "libxcb"),
    "libxcb-sync.so.1": ("libxcb-sync1", "libxcb", "libxcb"),
    "libxcb-xfixes.so.0": ("libxcb-xfixes0", "libxcb", "libxcb"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"),
}
"""Each library, and its package for each of `INSTALLERS`."""
INSTALLERS = (("apt-get", "install", "-y"), ("dnf", "install", "-y"), ("pacman", "-S", "--needed", "--noconfirm"))


def missing_libraries() -> list[str]:
    return [library for library in PACKAGES if not _loads(library)]


def install_command(libraries: list[str]) -> list[str] | None:
    """None on a system whose package manager is not one of the three known."""
    for column, command in enumerate(INSTALLERS):
        if shutil.which(command[0]):
            return [*command, *sorted({PACKAGES[library][column] for library in libraries})]
    return None


def missing_libraries_message() -> str | None:
    if not (libraries := missing_libraries()):
        return None
    if command := install_command(libraries):
        return f"the window needs system libraries that are missing; run: sudo {' '.join(command)}"
    return f"the window needs system libraries that are missing; install the packages that hold {', '.join(libraries)}"


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True
