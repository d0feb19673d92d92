"""`taben read`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
lazy from taben.app.workbench.batch import Batch, Order
lazy from taben.engine.restoring.values import Settings


def read(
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
    project: Annotated[Path | None, Option(help="A project to record in, for the window or `taben export`.")] = None,
    reading_weights: options.ReadingWeights = None,
    device: options.Device = "auto",
) -> None:
    """Find the characters and the damage on scans, and read them."""
    settings, corpora = Settings(device=device, reading_weights=reading_weights), corpus or ([] if no_corpus else None)
    report_on(
        Batch(Order(paths, out, settings, masks, readings, corpora, text, encoding, left_to_right), project).run()
    )
