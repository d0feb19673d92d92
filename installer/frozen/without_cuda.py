"""A CPU build from PyPI's torch for Linux, which will not load without NVIDIA's libraries, 3 GB that it never uses.

Each is replaced by a few kilobytes whose functions all answer that there is no device.
"""

import re
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

NVIDIA = re.compile(r"lib(cu(blas|da|dnn|fft|file|pti|rand|solver|sparse)|nv|nccl)[\w.]*\.so(\.\d+)?")
FUNCTION = re.compile(r"^ +[Uw] (_*(?:cu|nv|nccl)\w+)(?:@(\S+))?$", re.MULTILINE)
NO_DEVICE = 100
"""`cudaErrorNoDevice`."""


def is_nvidias(path: Path) -> bool:
    return bool(NVIDIA.match(path.name))


def write_stand_ins(binaries: list[Path], folder: Path) -> None:
    """For the libraries that `binaries` link against: none, with a CPU build of torch. This needs `cc` and binutils."""
    needed = {found[0] for found in NVIDIA.finditer(_output("readelf", "--dynamic", *binaries))}
    versions = defaultdict[str, set[str]](set)
    for function, version in FUNCTION.findall(_output("nm", "--dynamic", "--undefined-only", *binaries)):
        versions[version].add(function)
    for library in needed:
        # A function's version is as a rule the name of its library. The rest may be found in any.
        own = {version: names for version, names in versions.items() if version == library or version not in needed}
        source = "".join(f"long {name}(void) {{ return {NO_DEVICE}; }}\n" for name in set().union(*own.values()))
        script = "".join(f"{v} {{ {'; '.join(names)}; }};" for v, names in own.items() if v) or "{ *; };"
        with TemporaryDirectory() as work:
            (code := Path(work, "stand-in.c")).write_text(source)
            (linking := Path(work, "versions")).write_text(script)
            _output("cc", "-shared", f"-Wl,-soname,{library},--version-script,{linking}", "-o", folder / library, code)


def _output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
