"""`taben import`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
lazy from taben.app.workbench.batch import ImportingBatch, Order


def import_scans(
    paths: options.Scans,
    *,
    project: Annotated[Path, Option(help="The project to add to; made if missing.")],
    masks: options.Masks = None,
    readings: options.Readings = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Put scans in a project, with any masks and transcriptions that you have for them."""
    report_on(
        ImportingBatch(Order(paths, project.parent, masks=masks, readings=readings, encoding=encoding), project).run()
    )
