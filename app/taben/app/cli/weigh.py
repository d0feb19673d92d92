"""`taben weigh`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from taben.app.cli import options
from taben.engine.errors import TabenError
lazy from taben.app.workbench.disputing import lone_character, typed_box
lazy from taben.app.workbench.models import examiner
lazy from taben.app.workbench.printing import claim_plate, write_plate
lazy from taben.engine.evidence import rivals
lazy from taben.engine.restoring.values import Crop, Settings
lazy from taben.engine.text.readings import typed_reading
lazy from taben.projects.plates.rivals import rivals as plate_of


def weigh(
    scan: Annotated[Path, Argument(help="A scan.")],
    readings: Annotated[list[str], Argument(help="The rival readings, each a character or an IDS.")],
    *,
    box: Annotated[str, Option(help="The character, as x0,y0,x1,y1.")],
    mask: Annotated[Path | None, Option(help="White for damage, in place of what is detected.")] = None,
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
    typed, settings = rivals.checked_rivals(typed), Settings(device=device, reading_weights=reading_weights)
    if plate:
        claim_plate(plate, filter(None, (scan, mask)), overwrite=overwrite)
    witness = lone_character(scan, page, typed_box(box), mask, settings)
    crop = Crop.about(witness.pixels, witness.damage, witness.characters[0].box)
    weighing = rivals.weigh(crop, typed, examiner(settings), light_strokes=witness.light_strokes, font=guide_font)
    if plate:
        write_plate(plate, plate_of(witness.pixels, weighing), f"{witness.name} {list(crop.box_on_page)}")
    found = [rival.described() for rival in weighing.rivals]
    echo(json.dumps(found, ensure_ascii=False, indent=1) if as_json else "\n".join(map(_line, found)))


def _line(rival: dict[str, Any]) -> str:
    return (
        "{reading}: {verdict} ({lead:+.1f} against {against}); "
        "strokes: {agreeing:.0%} agree, {missing:.0%} missing, {hidden:.0%} under damage"
    ).format(**rival)
