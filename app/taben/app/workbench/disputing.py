"""One character of a scan, named by its box, as `taben weigh` takes it."""

from pathlib import Path

from taben.app.workbench import models
from taben.engine.errors import TabenError
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Character, Settings, checked_box
from taben.engine.text.readings import Readings


def typed_box(text: str) -> Box:
    """As a readings file has it, with or without the brackets."""
    try:
        return Box(*map(int, text.strip("[] ").replace("，", ",").split(",")))
    except (ValueError, TypeError) as error:
        raise TabenError(f"--box takes four whole numbers, x0,y0,x1,y1, and not {text!r}") from error


def page_of(path: Path, page: int | None) -> Scan:
    """`page` counts from 1, and may be left out if there is only one."""
    pages = (file := ScanFile.read(path)).pages()
    if (len(pages) > 1 and not page) or (page or 1) > len(pages):
        raise TabenError(f"{path}: give a --page from 1 to {len(pages)}")
    return file.decode(pages[(page or 1) - 1])


def lone_character(path: Path, page: int | None, box: Box, mask: Path | None, settings: Settings) -> Witness:
    """With no `mask`, its damage is looked for."""
    scan = page_of(path, page)
    lines = [[Character(checked_box(box, Box.of(scan.pixels)))]]
    if mask:
        return Witness(path.stem, scan.pixels, Transcript.given(lines, [], read_mask(mask, scan)))
    return Witness(path.stem, scan.pixels, models.reader(settings).read(scan.pixels, None, Readings({}, lines)))
