"""`taben export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
from taben.projects.choices import Choices, Format, HouseStyle, Product
lazy from taben.app.workbench.publishing import publish
lazy from taben.engine.restoring.values import Settings


def export(
    project: Annotated[Path, Argument(help="A project.")],
    *,
    out: options.Out,
    what: Annotated[list[Product] | None, Option(help="A plate or an edition. Repeatable.  [default: marked]")] = None,
    rubbing: Annotated[list[str] | None, Option(help="Only the rubbing of this name. Repeatable.")] = None,
    kind: Annotated[Format, Option("--format", help="Of the plates.")] = Format.PNG,
    width: Annotated[
        float | None, Option(min=5, max=5000, help="Of the picture in print, in mm.  [default: true scale]")
    ] = None,
    dpi: Annotated[float | None, Option(min=1, max=20000, help="The scan's, if its file does not say.")] = None,
    title: Annotated[str | None, Option(help="The caption or heading.  [default: the rubbing's]")] = None,
    style: Annotated[HouseStyle, Option(help="The signs of the 釋文.")] = HouseStyle.BRACKETS,
    run_on: Annotated[bool, Option("--run-on", help="Run the columns on, each ended with 」.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files of the same name.")] = False,
    device: options.Device = "auto",
) -> None:
    """Write plates and editions of a project's rubbings."""
    choices = Choices(Product.MARKED, kind, width, dpi, title, style, run_on)
    wanted = [replace(choices, product=product) for product in dict.fromkeys(what or [Product.MARKED])]
    report_on(publish(project, rubbing or [], wanted, out, Settings("ciri", device=device), overwrite=overwrite))
