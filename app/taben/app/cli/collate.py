"""`taben collate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
lazy from taben.app.workbench.batch import Order
lazy from taben.app.workbench.collating import CollatingBatch
lazy from taben.engine.restoring.values import Settings


def collate(
    rubbing: Annotated[Path, Argument(help="The scan to fill.")],
    others: Annotated[list[str], Argument(help="Other rubbings of its stone: scans, folders or IIIF manifests.")],
    *,
    out: options.Out,
    mask: Annotated[Path | None, Option(help="Fill exactly what is white in this, whichever looks better.")] = None,
    project: Annotated[Path | None, Option(help="A project that has read the scans, to record in.")] = None,
    readings: options.Readings = None,
    reading_weights: options.ReadingWeights = None,
    device: options.Device = "auto",
) -> None:
    """Compare rubbings of one stone, and fill the first from the others."""
    settings = Settings(device=device, reading_weights=reading_weights)
    order = Order([rubbing, *others], out, settings, readings=readings, corpora=[])
    report_on(CollatingBatch(order, mask, project).run())
