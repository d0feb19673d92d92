"""Touching up a candidate's strokes by hand, in the rubbing's own ink and paper."""

import getpass
from dataclasses import replace

import numpy as np

from taben.app.workbench.desk import Desk
from taben.app.workbench.marking import Stroke, usual_side
from taben.app.workbench.wording import tr
from taben.engine.errors import TabenError
from taben.engine.imaging.composite import Patch, composite
from taben.engine.imaging.geometry import Box, Mask, cut, frame_around, resize
from taben.engine.imaging.tone import grey, has_light_strokes, levels_about
from taben.engine.restoring.values import Crop

SIDE = 256
"""Of the plane of strokes that the compositor is given."""


def touch_up(desk: Desk, number: int, stroke: Stroke, *, erase: bool) -> int:
    """Returns a new candidate, which says who touched it up. Only the model's own area can change."""
    base, proposal = desk.candidate(number), desk.proposals[number]
    if not proposal.model:
        raise TabenError(tr("What another rubbing attests cannot be touched up."))
    patch, side = base.patch, usual_side(desk)
    if not (brushed := stroke.within(patch.box) & patch.area).any():
        raise TabenError(tr("Strokes can be touched up only where the candidate was drawn."))
    box = proposal.subject_box
    if proposal.character is None:
        box = (Box.around(brushed).moved(*patch.box[:2]).grown(side // 4)) & desk.bounds
    crop = Crop.about(desk.scan.pixels, desk.state.damage, box, patch.box)
    frame, moved = frame_around(crop.box), patch.moved(-crop.region.x0, -crop.region.y0)
    light = has_light_strokes(desk.scan.pixels, desk.state.damage, [c.box for c in desk.state.characters.values()])
    levels = levels_about(crop.pixels, crop.damage, crop.box, light_strokes=light)

    def on_crop(mask: Mask) -> Mask:
        return cut(mask, Box.of(crop.damage).within(moved.box))

    strokes = patch.strokes & ~brushed if erase else patch.strokes | brushed
    shape = np.where(on_crop(patch.area), on_crop(strokes), levels.normalise(grey(crop.pixels)))
    softened = replace(stroke, widths=[width + side / 20 for width in stroke.widths])  # An edge needs room to fade.
    area = on_crop(softened.within(patch.box) & patch.area)
    plane = resize(cut(shape, frame), SIDE, SIDE)
    drawn = composite(crop.pixels, crop.damage | area, area, frame, plane, levels, number)
    drawn.moved(-moved.box.x0, -moved.box.y0).paste(pixels := patch.pixels.copy())

    earlier = base.provenance.get("touched_up", {"original": number, "strokes": 0})
    touched = earlier | {"from": number, "strokes": earlier["strokes"] + 1, "by": getpass.getuser()}
    provenance = base.provenance | {"touched_up": touched}
    candidate = replace(base, patch=Patch(patch.box, pixels, patch.area, strokes), provenance=provenance)
    [new] = desk.project.add_candidates(desk.rubbing.id, [candidate])
    desk.reload()
    return new
