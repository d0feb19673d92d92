"""Time and memory on a 600-megapixel 16-bit TIFF: python -m benchmarks.large FOLDER [rgb]

The scan is the sample, repeated and enlarged, with new grain. FOLDER needs 10 GB free, or 25 GB with `rgb`.
"""

import os
import sys
import tempfile
from pathlib import Path

import pyvips

from benchmarks.processes import timed
from taben import resources

ACROSS, DOWN, PIXELS = 5, 5, 600e6


def make(path: Path, *, colour: bool = False) -> None:
    page = pyvips.Image.new_from_file(str(resources.SAMPLE)).replicate(ACROSS, DOWN)
    page = (page if colour else page[1]).resize((PIXELS / page.width / page.height) ** 0.5, kernel="linear")
    grain = pyvips.Image.gaussnoise(2003, 1999, mean=0, sigma=600).copy_memory().replicate(20, 20)
    deep = (page * 250 + grain.crop(0, 0, page.width, page.height)).cast("ushort")
    deep.copy(interpretation="rgb16" if colour else "grey16", xres=600 / 25.4, yres=600 / 25.4).tiffsave(
        path, bigtiff=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=Path(sys.argv[1]).absolute()) as folder:
        os.chdir(folder)
        make(Path("slab.tif"), colour="rgb" in sys.argv[2:])
        timed("import slab.tif --project imported.taben")
        timed("restore slab.tif --no-corpus --out restored")
        for kind in ("tif", "png", "pdf"):
            timed(f"export restored/restorations.taben --out plates --format {kind}")
