"""Weighing readings of one character of a scan, named by its box, as `taben weigh` does."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from taben.app.workbench import models
from taben.app.workbench.boxes import matcher
from taben.app.workbench.checking import weighed, weighing_of
from taben.app.workbench.recording import desk_of
from taben.engine.errors import TabenError
from taben.engine.evidence.rivals import Weighing, weigh
from taben.engine.evidence.witness import Witness
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.masks import read_mask
from taben.engine.reading.values import Transcript
from taben.engine.restoring.values import Character, Crop, Settings, checked_box
from taben.engine.text.readings import Readings
from taben.projects.store.project import Project


def typed_box(text: str) -> Box:
    """As a readings file has it, with or without the brackets."""
    try:
        return Box(*map(int, text.strip("[] ").replace("，", ",").split(",")))
    except (ValueError, TypeError) as error:
        raise TabenError(f"--box takes four whole numbers, x0,y0,x1,y1, and not {text!r}") from error


class Dispute(NamedTuple):
    scan: Path
    page: int | None
    """From 1. It may be left out if there is only one."""
    box: Box
    readings: Sequence[str]
    settings: Settings

    def weighed(self, mask: Path | None) -> tuple[Pixels, Weighing]:
        """With no `mask`, its damage is looked for."""
        file, number = self._leaf()
        pixels = (scan := file.decode(number)).pixels
        lines = [[Character(box := checked_box(self.box, Box.of(pixels)))]]
        if mask:
            transcript = Transcript.given(lines, [], read_mask(mask, scan))
        else:
            transcript = models.reader(self.settings).read(pixels, None, Readings({}, lines))
        crop, light = Crop.about(pixels, transcript.damage, box), Witness(file.name, pixels, transcript).light_strokes
        eyes = models.examiner(self.settings)
        return pixels, weigh(crop, self.readings, eyes, light_strokes=light, font=self.settings.guide_font)

    def recorded(self, path: Path) -> tuple[Pixels, Weighing]:
        """In a project, with the box and the mask that it has."""
        desk = desk_of(project := Project(path), *self._leaf())
        if (key := matcher(desk.state.characters)(self.box)) is None:
            raise TabenError(f"{path}: has no character in box {list(self.box)} of {desk.rubbing.name}")
        project.record(desk.rubbing.id, step := weighed(desk, key, self.readings, self.settings))
        return desk.scan.pixels, weighing_of(step)

    def _leaf(self) -> tuple[ScanFile, int]:
        pages = (file := ScanFile.read(self.scan)).pages()
        if (len(pages) > 1 and not self.page) or (self.page or 1) > len(pages):
            raise TabenError(f"{self.scan}: give a --page from 1 to {len(pages)}")
        return file, pages[(self.page or 1) - 1]
