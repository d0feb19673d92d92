"""`taben restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from taben.app.cli.options import Device, GuideFont, Seed, Weights
lazy from taben.app.workbench.batch import Batch
lazy from taben.engine.restoring.models import open_restorer
lazy from taben.engine.restoring.values import Settings


def restore(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Scans, or folders of them.")],
    *,
    out: Annotated[Path, Option(help="The folder to write to.")],
    masks: Annotated[Path, Option(help="A folder with NAME.png for each scan; white is damage.")],
    readings: Annotated[Path, Option(help="A folder with NAME.json for each scan: characters and boxes.")],
    project: Annotated[Path | None, Option(help="The project to record in.  [default: OUT/restorations.taben]")] = None,
    model: Annotated[str, Option(help="The restorer.")] = "cinet",
    weights: Weights = None,
    guide_font: GuideFont = None,
    device: Device = "auto",
    seed: Seed = 0,
) -> None:
    """Restore the masked damage on scans whose text is known."""
    settings = Settings(model, weights, device, guide_font)
    batch = Batch(paths, out, masks, readings, project, settings, seed)
    failed = False
    for report in batch.run(lambda: open_restorer(settings)):
        failed |= report.failed
        echo(
            f"taben: {report.text}" if report.failed or report.notice else report.text,
            err=report.failed or report.notice,
        )
    raise Exit(int(failed))
