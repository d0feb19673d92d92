"""`taben verify`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
lazy from taben.app.workbench import verifying
lazy from taben.engine.restoring.values import Settings


def verify(
    project: Annotated[Path, Argument(help="A project.")],
    *,
    hashes_only: Annotated[bool, Option("--hashes-only", help="Do not rerun the restorations.")] = False,
    weights: Annotated[list[Path] | None, Option(help="Other weights that it may have used. Repeatable.")] = None,
    guide_font: options.GuideFont = None,
    device: options.Device = "auto",
) -> None:
    """Check a project's hashes, and rerun its restorations. Only a hash that does not match is a failure."""
    settings = Settings(device=device, guide_font=guide_font)
    report_on(verifying.verify(project, weights or [], settings, rerun=not hashes_only))
