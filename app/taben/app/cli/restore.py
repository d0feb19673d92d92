"""`taben restore`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
from taben.engine.errors import TabenError
lazy from taben.app.workbench.batch import Order
lazy from taben.app.workbench.restoring import Place, Restoring, RestoringBatch
lazy from taben.engine.restoring.values import Schedule, Settings

MOST_STEPS = 1000


def restore(
    paths: options.Scans,
    *,
    out: options.Out,
    masks: options.Masks = None,
    readings: options.Readings = None,
    corpus: options.Corpus = None,
    no_corpus: options.NoCorpus = False,
    text: options.Text = None,
    encoding: options.Encoding = "utf-8",
    left_to_right: options.LeftToRight = False,
    project: Annotated[Path | None, Option(help="The project to record in.  [default: OUT/restorations.taben]")] = None,
    stone: Annotated[str | None, Option(help="All the scans are of this stone, and lend each other exemplars.")] = None,
    exemplar: Annotated[
        list[str] | None,
        Option(metavar="RUBBING:LINE.PLACE", help="This sound character guides all of its reading. Repeatable."),
    ] = None,
    model: options.Model = "cinet",
    candidates: Annotated[int, Option(min=1, max=16, help="How many different results.")] = 1,
    clean_plate: Annotated[
        bool, Option("--clean-plate", help="Also redraw every character, white on black. Needs --model ciri.")
    ] = False,
    repaint: Annotated[
        tuple[int, int, int] | None,
        Option(metavar="STEPS JUMP RESAMPLES", help="Sample Orpaint by RePaint's schedule. Its own is 250 10 10."),
    ] = None,
    weights: options.Weights = None,
    reading_weights: options.ReadingWeights = None,
    guide_font: options.GuideFont = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Restore the damaged characters on scans. Masks and readings that are not given are worked out."""
    if clean_plate and model != "ciri":
        raise TabenError("the clean plate is CIRI's; add --model ciri")
    if model == "orpaint" and not masks:
        raise TabenError("Orpaint fills what is masked; add --masks")
    if model == "orpaint" and exemplar:
        raise TabenError("Orpaint takes no guide; leave out --exemplar, or choose another --model")
    if repaint and (model != "orpaint" or not all(1 <= number <= MOST_STEPS for number in repaint)):
        raise TabenError(f"--repaint needs --model orpaint, and three numbers from 1 to {MOST_STEPS:,}")
    settings = Settings(model, weights, device, guide_font, reading_weights, Schedule(*repaint) if repaint else None)
    corpora = corpus or ([] if no_corpus else None)
    order = Order(paths, out, settings, masks, readings, corpora, text, encoding, left_to_right, stone)
    exemplars = [Place.typed(text) for text in exemplar or ()]
    report_on(RestoringBatch(order, Restoring(project, seed, candidates, clean_plate, exemplars)).run())
