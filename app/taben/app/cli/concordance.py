"""`taben concordance`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
lazy from taben.app.workbench.batch import Order
lazy from taben.app.workbench.concording import ConcordingBatch, Query
lazy from taben.engine.restoring.values import Settings


def concordance(
    paths: options.Scans,
    *,
    char: Annotated[str | None, Option(help="Only this character or IDS, in any variant.")] = None,
    component: Annotated[str | None, Option(help="Only characters that contain this one, or this IDS.")] = None,
    shape: Annotated[Path | None, Option(help="A picture of one sign: list those most like it.")] = None,
    most: Annotated[int, Option(min=1, help="How many, with --shape.")] = 20,
    no_guesses: Annotated[bool, Option("--no-guesses", help="Leave unread what your readings leave unread.")] = False,
    plate: Annotated[Path | None, Option(help="Draw what is listed, as PNG, TIFF, JPEG or PDF.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a plate of that name.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with the boxes.")] = False,
    readings: options.Readings = None,
    masks: options.Masks = None,
    text: options.Text = None,
    encoding: options.Encoding = "utf-8",
    device: options.Device = "auto",
    reading_weights: options.ReadingWeights = None,
) -> None:
    """List and search the sound characters on a stone's rubbings."""
    order = Order(
        paths, Path(), Settings(device=device, reading_weights=reading_weights), masks, readings, None, text, encoding
    )
    batch = ConcordingBatch(order, Query(char, component, shape, most, not no_guesses))
    report_on(batch.listed(plate, overwrite=overwrite, as_json=as_json))
