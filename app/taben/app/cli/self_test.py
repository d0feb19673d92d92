"""`taben self-test`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
lazy from taben.app.workbench.batch import Order
lazy from taben.app.workbench.disputing import typed_box
lazy from taben.app.workbench.selftesting import SelfTestingBatch
lazy from taben.engine.restoring.values import Settings


def self_test(
    paths: options.Scans,
    *,
    out: options.Out,
    box: Annotated[str | None, Option(help="Use only this character's damage: x0,y0,x1,y1.")] = None,
    trials: Annotated[int, Option(min=1, max=1000, help="At most so many for each scan.")] = 40,
    seed: options.Seed = 0,
    project: Annotated[Path | None, Option(help="A project that holds the scans, to record the result in.")] = None,
    model: options.Model = "cinet",
    masks: options.Masks = None,
    readings: options.Readings = None,
    corpus: options.Corpus = None,
    no_corpus: options.NoCorpus = False,
    encoding: options.Encoding = "utf-8",
    weights: options.Weights = None,
    reading_weights: options.ReadingWeights = None,
    device: options.Device = "auto",
) -> None:
    """Lay a rubbing's damage over its sound characters, and report how often they are then read rightly."""
    settings = Settings(model, weights, device, reading_weights=reading_weights)
    order = Order(paths, out, settings, masks, readings, corpus or ([] if no_corpus else None), encoding=encoding)
    report_on(SelfTestingBatch(order, typed_box(box) if box else None, trials, seed, project).run())
