"""`taben open`."""

from typing import Annotated

from typer import Argument, Exit, Option

from taben.app.cli.options import Device, GuideFont, Model, ReadingWeights, Weights
lazy from taben.app.gui.launch import launch
lazy from taben.engine.restoring.values import Settings


def open_window(
    path: Annotated[str | None, Argument(help="A scan, a folder, a project or a IIIF manifest.")] = None,
    *,
    sample: Annotated[bool, Option("--sample", help="Open the synthetic sample.")] = False,
    model: Model = "cinet",
    weights: Weights = None,
    reading_weights: ReadingWeights = None,
    guide_font: GuideFont = None,
    device: Device = "auto",
) -> None:
    """Open the window."""
    raise Exit(launch(path, Settings(model, weights, device, guide_font, reading_weights), sample=sample))
