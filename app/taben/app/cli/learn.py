"""`taben learn`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
lazy from taben.app.workbench.hands import learn_all
lazy from taben.engine.restoring.values import Settings


def learn(
    project: Annotated[Path, Argument(help="A project.")],
    *,
    stone: Annotated[list[str] | None, Option(help="Only this stone, or this rubbing's. Repeatable.")] = None,
    weights: options.Weights = None,
    reading_weights: options.ReadingWeights = None,
    guide_font: options.GuideFont = None,
    device: options.Device = "auto",
) -> None:
    """Learn each stone's hand from its confirmed characters. What does better is kept in the project, and used."""
    report_on(learn_all(project, stone or [], Settings("cinet", weights, device, guide_font, reading_weights)))
