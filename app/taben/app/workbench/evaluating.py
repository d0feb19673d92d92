"""`taben evaluate`: restoring a folder of pairs, and scoring the result against the intact pictures."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from taben.app.workbench import models
from taben.app.workbench.batch import Order
from taben.app.workbench.printing import write_plate
from taben.app.workbench.reports import Report, guarded
from taben.app.workbench.restoring import Restoring, RestoringBatch
from taben.engine.errors import TabenError
from taben.engine.evaluation.backbones import BACKBONES
from taben.engine.evaluation.figures import OF_CHARACTERS, Figure, Scores
from taben.engine.evaluation.values import DAMAGED, INTACT, RESTORED, VERSIONS, Pair, Summary
from taben.engine.files import write_atomically
from taben.engine.imaging import decode
from taben.engine.imaging.geometry import Box, Pixels
from taben.engine.imaging.large import shrunk
from taben.engine.imaging.masks import read_mask
from taben.engine.imaging.scan import Scan
from taben.engine.restoring.values import Character, Settings
from taben.engine.text.books import Book, carved
from taben.engine.text.ids import UNREAD
from taben.projects.imports import transcriptions
from taben.projects.imports.inputs import Companions
from taben.projects.plates.tables import Row, table

FIGURES, SHEET = "figures.json", "contact-sheet.png"
SHEET_ROWS, CELL = 24, 256
RANKED_BY = (Figure.STROKE_IOU, Figure.PSNR, Figure.SSIM)


@dataclass(frozen=True)
class Evaluation:
    folder: Path
    out: Path
    settings: Settings
    figures: Sequence[Figure] = tuple(Figure)
    seed: int = 0
    restored: Path | None = None
    """Results to score, in place of restoring."""
    backbones: Path | None = None
    download: bool = False


class EvaluatingBatch:
    def __init__(self, order: Evaluation) -> None:
        self._order, folder = order, order.folder
        for version in (INTACT, DAMAGED):
            if not ((folder / version).is_dir() and decode.images_in(folder / version)):
                raise TabenError(f"{folder}: has no folder {version!r} with pictures in it")
        if order.out.is_file():
            raise TabenError(f"{order.out}: is a file, and --out takes a folder")
        for name in (FIGURES, SHEET, *[RESTORED] * (not order.restored)):
            if (order.out / name).exists():
                raise TabenError(f"{order.out / name}: exists, and would be overwritten; choose another --out")
        if order.backbones and not order.download and not order.backbones.is_dir():
            raise TabenError(f"{order.backbones}: no such folder; give --download to fill it")
        self._masks, self._readings = (path if (path := folder / n).is_dir() else None for n in ("masks", "readings"))
        if order.settings.model == "orpaint" and not (self._masks or order.restored):
            raise TabenError(f"Orpaint fills what is masked; {folder} has no folder 'masks'")
        self._pictures = {version: _pictures(folder / version, version) for version in (DAMAGED, INTACT)}
        self._mask_files = self._masks and Companions(self._masks, (".png", ".json"), "mask")
        self._reading_files = self._readings and Companions(self._readings, transcriptions.SUFFIXES, "readings file")
        self._pairs: dict[str, dict[str, Scores]] = {}
        self._backbones: dict[Figure, Path] = {}
        self._missing: dict[Figure, str] = {}

    def run(self) -> Iterator[Report]:
        order, names = self._order, sorted(self._pictures[DAMAGED].paths)
        if order.restored:
            self._pictures[RESTORED] = _pictures(order.restored, RESTORED)
        for figure in (figure for figure in order.figures if figure in BACKBONES):
            yield from guarded(figure.heading, self._find_backbone(figure))
        wanted = [figure for figure in order.figures if figure not in self._missing]
        self._judge = models.judge(wanted, self._backbones, order.settings.device)
        # Oracle signs have no readings, so what a reader makes of them is no truth.
        self._guessing = bool({Figure.NED, *OF_CHARACTERS} & {*wanted}) and not self._readings
        self._guessing &= order.settings.model != "orpaint"
        if unpaired := sorted(self._pictures[INTACT].paths.keys() - names):
            yield Report(f"{len(unpaired)} intact pictures have no damaged one, such as {unpaired[0]}", notice=True)
        if not order.restored:
            yield from self._restore([self._pictures[DAMAGED].of(name) for name in names])
        for name in names:
            yield from guarded(name, self._score(name))
        if not self._pairs:
            raise TabenError(f"{order.folder}: no pair could be scored")
        yield from self._conclude(self._judge.summary())

    def _find_backbone(self, figure: Figure) -> Iterator[Report]:
        backbone, folder = BACKBONES[figure], self._order.backbones
        what = f"{backbone.repository} ({backbone.megabytes} MB)"
        self._missing[figure] = f"it needs {what}; --download fetches that from the Hugging Face Hub"
        if not (path := backbone.found(folder)) and self._order.download:
            yield Report(f"fetching {what} from the Hugging Face Hub", notice=True)
            path = backbone.download(folder)
        if path:
            self._backbones[figure] = backbone.checked(path)
            del self._missing[figure]

    def _restore(self, paths: list[Path]) -> Iterator[Report]:
        order, folder = self._order, self._order.out / RESTORED
        work = Order(paths, folder, order.settings, self._masks, self._readings, corpora=[])
        for report in RestoringBatch(work, Restoring(seed=order.seed)).run():
            if report.failed or report.notice:
                yield report
        if not folder.is_dir():
            raise TabenError(f"{order.folder}: no picture could be restored")
        self._pictures[RESTORED] = _pictures(folder, RESTORED)

    def _score(self, name: str) -> Iterator[Report]:
        if not self._order.restored and name not in self._pictures[RESTORED].paths:
            return  # Why is reported already.
        pair = self._pair(name)
        try:
            self._pairs[name] = self._judge.see(self._with_text(pair) if self._guessing else pair)
        except TabenError as error:
            raise TabenError(f"{name}: {error}") from error
        yield from ()

    def _pair(self, name: str) -> Pair:
        """Its style is its name without the number at the end, unless its readings name one."""
        pixels = self._decoded(name)
        mask = read_mask(self._mask_files.of(name), Scan(pixels[INTACT])) if self._mask_files else None
        pair = Pair(pixels, re.sub(r"[-_ ]p?\d+$", "", name), mask)
        if not self._reading_files:
            return pair
        known = transcriptions.read_transcription(self._reading_files.of(name), Box.of(pixels[INTACT]), "utf-8")
        if isinstance(known, Book):
            return replace(pair, text="".join(text for _, text in known.pages))
        characters = [replace(c, reading=c.taken_for(0)) for c in known.characters.values()]
        text = "".join(carved(c.reading or UNREAD) for c in characters)
        return replace(pair, style=str(known.document.get("style", pair.style)), characters=characters, text=text)

    def _with_text(self, pair: Pair) -> Pair:
        read = self._judge.read(pair.pixels[INTACT])
        characters = [Character(box, None if char == UNREAD else char) for box, char in read]
        return replace(pair, characters=characters, text="".join(char for _, char in read))

    def _decoded(self, name: str) -> dict[str, Pixels]:
        found: dict[str, Pixels] = {}
        for version in reversed(VERSIONS):
            file = decode.ScanFile.read(self._pictures[version].of(name))
            if len(pages := file.pages()) > 1:
                raise TabenError(f"{file.name}: has {len(pages)} pages; give each page as a file of its own")
            found[version] = file.decode(pages[0]).pixels
            if (size := Box.of(found[version])) != (true := Box.of(found[INTACT])):
                sizes = f"is {size.width} × {size.height}, but its intact picture is {true.width} × {true.height}"
                raise TabenError(f"{file.name}: {sizes}")
        return found

    def _conclude(self, summary: Summary) -> Iterator[Report]:
        order, missing = self._order, self._missing | summary.missing
        by = (
            {"from": str(order.restored)}
            if order.restored
            else models.restorer(order.settings).about | {"seed": order.seed}
        )
        document = {
            "restoration": by,
            "backbones": {figure: BACKBONES[figure].repository for figure in self._backbones},
            "readings_from": "model" if self._guessing else "user" if self._readings else None,
            "characters": summary.characters,
            "figures": summary.scores,
            "missing": missing,
            "pairs": self._pairs,
        }
        write_atomically(order.out / FIGURES, json.dumps(document, indent=1).encode())
        self._write_sheet()
        notices = [f"no {figure.heading}: {why}" for figure, why in missing.items()]
        if summary.identical:
            notices.append(f"PSNR leaves out {summary.identical} pictures that are identical to their intact ones")
        if self._guessing:
            notices.append("there are no readings, so Taben's reading of each intact picture is taken as the truth")
        yield from (Report(notice, notice=True) for notice in notices)
        heading = f"{order.out / FIGURES}: {len(self._pairs)} pairs, {summary.characters} characters"
        yield Report("\n".join([heading, *_table(summary.scores)]))

    def _write_sheet(self) -> None:
        """Evenly spaced from the worst to the best, so that the sheet is no selection of successes."""
        names = sorted(self._pairs, key=lambda n: [self._pairs[n][RESTORED].get(f, np.inf) for f in RANKED_BY])
        shown = [names[at] for at in np.linspace(0, len(names) - 1, min(len(names), SHEET_ROWS)).round().astype(int)]

        def row(name: str) -> Row:
            pixels, scores = self._decoded(name), self._pairs[name]
            factor = max(1, Box.of(pixels[INTACT]).side // (2 * CELL))
            lines = (
                f"{figure.heading} {_cell(scores[DAMAGED], figure)} → {figure.shown(value)}"
                for figure, value in scores[RESTORED].items()
            )
            return [(shrunk(pixels[version], factor), version) for version in VERSIONS], "\n".join([name, *lines])

        picture = table(shown, row, "", columns=len(VERSIONS), cell=CELL, words=2 * CELL)
        caption = f"{len(shown)} of {len(names)} pairs, from the worst to the best"
        write_plate(self._order.out / SHEET, replace(picture, generated=True), caption)


def _pictures(folder: Path, version: str) -> Companions:
    return Companions(folder, decode.SUFFIXES, f"{version} picture")


def _cell(scores: Scores, figure: Figure) -> str:
    return figure.shown(scores[figure]) if figure in scores else "–"


def _table(scores: dict[str, Scores]) -> Iterator[str]:
    yield " " * 18 + "".join(f"{version:>10}" for version in scores)
    for figure in Figure:
        if any(figure in row for row in scores.values()):
            yield f"{figure.heading:18}" + "".join(f"{_cell(row, figure):>10}" for row in scores.values())
