"""Options that more than one command takes."""

from pathlib import Path
from typing import Annotated

from typer import Option

Device = Annotated[str, Option(help="auto, cpu, cuda, cuda:N or mps.")]
Weights = Annotated[Path | None, Option(help="Weights from `taben train`, in place of the shipped ones.")]
GuideFont = Annotated[Path | None, Option(help="A font whose glyphs guide the strokes, in place of Noto.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
