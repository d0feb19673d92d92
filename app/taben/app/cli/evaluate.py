"""`taben evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taben.app.cli import options
from taben.app.cli.reporting import report_on
from taben.engine.errors import TabenError
from taben.engine.evaluation.figures import Figure
lazy from taben.app.workbench.evaluating import EvaluatingBatch, Evaluation
lazy from taben.engine.restoring.values import Settings


def evaluate(
    folder: Annotated[Path, Argument(help="Holds the folders intact and damaged, and maybe masks and readings.")],
    *,
    out: options.Out,
    model: options.Model = "cinet",
    restored: Annotated[Path | None, Option(help="A folder of results to score, in place of restoring.")] = None,
    figure: Annotated[list[Figure] | None, Option(help="Only this figure. Repeatable.")] = None,
    backbones: Annotated[
        Path | None, Option(help="A folder for the networks of LPIPS and FID.  [default: the Hugging Face cache]")
    ] = None,
    download: Annotated[
        bool, Option("--download", help="Fetch those networks (650 MB) from the Hugging Face Hub, if they are missing.")
    ] = False,
    weights: options.Weights = None,
    guide_font: options.GuideFont = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Restore damaged pictures, and score the results against the intact ones."""
    if restored and (weights or guide_font):
        raise TabenError("with --restored nothing is restored, so --weights and --guide-font would do nothing")
    figures = [one for one in Figure if one in (figure or Figure)]
    settings = Settings(model, weights, device, guide_font)
    report_on(EvaluatingBatch(Evaluation(folder, out, settings, figures, seed, restored, backbones, download)).run())
