"""`taben weigh`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from taben.app.cli import options
from taben.engine.errors import TabenError
lazy from taben.app.workbench.disputing import Dispute, typed_box
lazy from taben.app.workbench.printing import claim_plate, write_plate
lazy from taben.engine.evidence import rivals
lazy from taben.engine.restoring.values import Settings
lazy from taben.engine.text.readings import typed_reading
lazy from taben.projects.plates.rivals import rivals as plate_of


def weigh(
    scan: Annotated[Path, Argument(help="A scan.")],
    readings: Annotated[list[str], Argument(help="The rival readings, each a character or an IDS.")],
    *,
    box: Annotated[str, Option(help="The character, as x0,y0,x1,y1.")],
    mask: Annotated[Path | None, Option(help="White for damage, in place of what is detected.")] = None,
    project: Annotated[Path | None, Option(help="A project that has read the scan, to record in.")] = None,
    page: Annotated[int | None, Option(min=1, help="Of a file that has several.")] = None,
    plate: Annotated[Path | None, Option(help="Draw each reading on the traces, as PNG, TIFF, JPEG or PDF.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a plate of the same name.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    guide_font: options.GuideFont = None,
    reading_weights: options.ReadingWeights = None,
    device: options.Device = "auto",
) -> None:
    """Test rival readings of one character against its traces."""
    typed = [reading for text in readings if (reading := typed_reading(text))]
    if len(typed) < len(readings):
        raise TabenError("□ or an empty reading cannot be weighed")
    if project and mask:
        raise TabenError("--project has its own mask, so give it without --mask")
    settings = Settings(device=device, guide_font=guide_font, reading_weights=reading_weights)
    dispute = Dispute(scan, page, typed_box(box), rivals.checked_rivals(typed), settings)
    if plate:
        claim_plate(plate, filter(None, (scan, mask, project)), overwrite=overwrite)
    pixels, weighing = dispute.recorded(project) if project else dispute.weighed(mask)
    if plate:
        write_plate(plate, plate_of(pixels, weighing), f"{scan.stem} {list(dispute.box)}")
    found = [rival.described() for rival in weighing.rivals]
    echo(json.dumps(found, ensure_ascii=False, indent=1) if as_json else "\n".join(map(_line, found)))


def _line(rival: dict[str, Any]) -> str:
    return (
        "{reading}: {verdict} ({lead:+.1f} against {against}); "
        "strokes: {agreeing:.0%} agree, {missing:.0%} missing, {hidden:.0%} under damage"
    ).format(**rival)
