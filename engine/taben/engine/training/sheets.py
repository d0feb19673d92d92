"""Batches of pieces of pages, with all that real ones hold besides writing: rules, mounts, seals and strips."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.training import carving
from taben.engine.training.damage import strike
from taben.engine.training.fields import Canvas, resample, step
from taben.engine.training.pack import SHEET, SHEET_UNIT, TONE_STEPS
from taben.engine.training.synthesis import Synthesis

GLYPHS = 6
"""How many different glyphs a piece is set from."""
AWKWARD = "一一一一二三八小川中日"
"""Common characters that are easily split, merged with a neighbour or passed over."""


class Sheets(NamedTuple):
    """Planes are (n, 1, side, side)."""

    tones: Tensor
    """Ground at 0 and strokes at 1."""
    strokes: Tensor
    damage: Tensor
    boxes: Tensor
    """(n, B, 4) in pixels, padded with zeros. They may leave the piece."""


def carve_sheets(synthesis: Synthesis, canvas: Canvas, *, validation: bool = False) -> Sheets:
    """Sound pieces, each in one hand."""
    strokes, boxes, rules = _set_in_columns(synthesis, canvas, validation=validation)
    strokes = (strokes * canvas.uniform(0.9, 1.5)).clamp(max=1)
    # Grain is the paper's, so it does not grow with the characters.
    paper = Canvas(canvas.n, canvas.height, canvas.width, min(max(canvas.unit, 24), 64), canvas.device)
    tones = carving.ink(strokes.maximum(rules), paper).maximum(_seal(strokes, canvas))
    tones = tones + canvas.chance(0.2) * 0.1 * step(canvas.noise(0.8, 0.01), 8.0)
    return _mounted(Sheets(tones, strokes, torch.zeros_like(tones), boxes), canvas)


def real_sheets(synthesis: Synthesis, canvas: Canvas, *, validation: bool = False) -> Sheets:
    """Pieces of real pages, at the canvas's scale. One in sixteen is kept for validation."""
    pack = synthesis.pack
    picks = torch.multinomial(((torch.arange(len(pack.sheets)) % 16 == 0) == validation) + 1e-6, canvas.n, True)
    tiles, boxes = (torch.from_numpy(part)[picks].to(canvas.device).float() for part in (pack.sheets, pack.sheet_boxes))
    present = boxes[..., 2:3] > boxes[..., :1]
    stretch = canvas.normal(0.07).exp().view(-1, 1, 1)
    zoom = canvas.unit / SHEET_UNIT * torch.cat([stretch, 1 / stretch], -1)
    size = torch.tensor([canvas.width, canvas.height], device=canvas.device)
    corner = torch.rand(canvas.n, 1, 2, device=canvas.device) * (SHEET - size / zoom)
    x, y = (
        ((torch.arange(n, device=canvas.device) + 0.5) / zoom[..., axis] + corner[..., axis]) / SHEET - 0.5
        for axis, n in enumerate((canvas.width, canvas.height))
    )
    tones = resample(tiles[:, None] / TONE_STEPS - 0.5, x[:, None, None], y[:, None, :, None])
    boxes = (boxes - corner.repeat(1, 1, 2)) * zoom.repeat(1, 1, 2) * present
    tones = tones + canvas.uniform(0, 0.12) * torch.randn_like(tones)
    return Sheets(tones, step(tones - 0.5, 3.0), torch.zeros_like(tones), boxes)


def damage_sheets(sheets: Sheets, canvas: Canvas, outlines: Tensor, share: Tensor) -> Sheets:
    """Strike a `share` (n, 1, 1, 1) of each piece's characters, and some pieces with damage that spans several."""
    reach, boxes = math.ceil(0.8 * canvas.unit), sheets.boxes
    centres = ((boxes[..., :2] + boxes[..., 2:]) / 2).long()
    on_sheet = (boxes[..., 2] > boxes[..., 0]) & (centres >= 0).all(-1) & (centres < canvas.width).all(-1)
    sheet, box = (on_sheet & (torch.rand(on_sheet.shape, device=canvas.device) < share.view(-1, 1))).nonzero().T
    tones, damage = (functional.pad(plane, (reach,) * 4) for plane in (sheets.tones, sheets.damage))
    if len(sheet):
        places = _patch_places(sheet, centres[sheet, box], 2 * reach, tones)
        struck, where = strike(tones.take(places), outlines, canvas.unit)
        hit = where > 0
        tones.put_(places[hit], struck[hit])
        damage.view(-1).scatter_reduce_(0, places[hit], where[hit], "amax")
    tones, damage = (functional.pad(plane, (-reach,) * 4) for plane in (tones, damage))
    if (struck := canvas.chance(0.18).flatten() > 0).any():
        tones[struck], where = strike(tones[struck], outlines, 2.2 * canvas.unit)
        damage[struck] = damage[struck].maximum(where)
    return sheets._replace(tones=tones, damage=damage)


def _set_in_columns(synthesis: Synthesis, canvas: Canvas, *, validation: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Strokes, their boxes, and the lines that are ruled between them."""
    n, unit, device = canvas.n, canvas.unit, canvas.device
    shapes, extents = _glyph_pool(synthesis, canvas, validation=validation)
    count = math.ceil(1.3 * canvas.width / unit) + 2
    picks = torch.randint(GLYPHS, (n, 1, count, count), device=device)
    picks += GLYPHS * torch.arange(n, device=device).view(-1, 1, 1, 1)
    free = canvas.chance(0.45)  # Running script keeps to columns, but to no rows.

    def jitter(spread: Tensor) -> Tensor:
        return spread * torch.randn(picks.shape, device=device)

    flat = (canvas.normal(0.09) + canvas.chance(0.15) * canvas.uniform(0, 0.25)).exp()
    size = jitter(0.035 + free * canvas.uniform(0, 0.14)).exp()
    width, height = extents[picks, 0] * size * flat, extents[picks, 1] * size / flat
    usual_width, usual_height = (length.mean((2, 3), keepdim=True) for length in (width, height))
    across, down = usual_width * canvas.log_uniform(0.95, 1.8), usual_height * canvas.log_uniform(0.95, 1.8)
    advance = torch.lerp(
        down.expand_as(height),
        extents[picks, 2] * size / flat + (0.12 + (down - usual_height) / 2) * jitter(free / 2).exp(),
        free,
    )
    shift_x, shift_y = canvas.uniform(-0.5, 0.5), canvas.uniform(-0.5, 0.5)
    x = (torch.arange(count, device=device) - count // 2 + shift_x) * across + jitter(0.025 + 0.05 * free)
    y = (
        advance.cumsum(2)
        - advance / 2
        - advance[:, :, : count // 2].sum(2, True)
        + shift_y * down
        + jitter(0.02 + 0 * x)
    )
    angle = canvas.normal(0.012) + canvas.chance(0.15) * canvas.normal(0.08)
    x, y = x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()

    short = torch.rand(n, 1, 1, count, device=device) < canvas.chance(0.4) * 0.4
    ended = short & (y > torch.randn(n, 1, 1, count, device=device) * canvas.height / unit / 2)
    written = (torch.rand(picks.shape, device=device) > 0.03) & ~ended & (canvas.chance(0.96) > 0)
    written &= x.abs().maximum(y.abs()) < canvas.width / unit / 2 + 0.5
    chosen = written.nonzero(as_tuple=True)
    placed = torch.stack([x, y, width, height, angle + jitter(0.02 + 0.03 * free)], -1)[chosen]
    strokes, boxes = _stamp(shapes[picks[chosen]], chosen[0], placed, canvas)

    u, v = canvas.coordinates()
    u, v = u * angle.cos() + v * angle.sin(), v * angle.cos() - u * angle.sin()
    upright, level = (
        ((u / across - shift_x) % 1 - 0.5).abs() * across,
        ((v / down - shift_y + 0.5) % 1 - 0.5).abs() * down,
    )
    distance = upright.minimum(level + free + canvas.chance(0.35))
    rules = step(canvas.uniform(0.004, 0.025) * (1 + 0.4 * canvas.noise(3)) - distance, unit)
    return strokes, boxes, rules * canvas.chance(0.35) * canvas.uniform(0.3, 1)


def _glyph_pool(synthesis: Synthesis, canvas: Canvas, *, validation: bool) -> tuple[Tensor, Tensor]:
    """`GLYPHS` chiselled shapes for each piece, and in characters their frames' sides and their own height."""
    glyphs = synthesis.shapes_of_one_hand(canvas.n, GLYPHS, validation=validation).flatten()
    awkward = synthesis.shapes_of(AWKWARD, len(glyphs))
    glyphs = awkward.where((awkward >= 0) & (torch.rand(len(glyphs)) < 0.08), glyphs)
    side = min(max(round(1.3 * canvas.unit), 40), 96)
    cells = Canvas(len(glyphs), side, side, side, canvas.device)
    shapes = carving.chisel(carving.distort(synthesis.tiles(glyphs), cells, cells.uniform(0.3, 1)), cells)
    # A scribe gives a character of few strokes less room.
    edges = (shapes.diff(dim=2).abs().sum((1, 2, 3)) + shapes.diff(dim=3).abs().sum((1, 2, 3))) / side
    size = 1.1 * ((edges / 11) ** 0.3).clamp(0.6, 1.05)
    aspect = torch.from_numpy(synthesis.pack.aspect)[glyphs].to(canvas.device).float() ** 0.75
    size = torch.where(aspect > 1.4, size.clamp(min=0.95), size)  # But 一 spans its column.
    height = size * (1 / aspect).clamp(max=1)
    extents = torch.stack([size * aspect.clamp(max=1), height, height * (shapes.amax(3) > 0.5).float().mean((1, 2))], 1)
    if canvas.unit < side / 1.3:
        shapes = functional.interpolate(shapes, max(4, round(1.3 * canvas.unit)), mode="bilinear", antialias=True)
    return shapes, extents


def _stamp(shapes: Tensor, sheet: Tensor, placed: Tensor, canvas: Canvas) -> tuple[Tensor, Tensor]:
    """Lay (m, 1, s, s) shapes on their `sheet`s at `placed` (m, 5): centre and size in characters, and angle."""
    reach, device = math.ceil(0.8 * canvas.unit), canvas.device
    strokes = torch.zeros(canvas.n, 1, canvas.height + 4 * reach, canvas.width + 4 * reach, device=device)
    if not len(shapes):
        return functional.pad(strokes, (-2 * reach,) * 4), torch.zeros(canvas.n, 1, 4, device=device)
    centres = (placed[:, :2] * canvas.unit + canvas.width / 2).long()
    _, _, width, height, angle = placed.T[..., None, None, None]
    x, y = Canvas(len(shapes), 2 * reach, 2 * reach, canvas.unit, device).coordinates()
    patches = resample(
        shapes, (x * angle.cos() + y * angle.sin()) / width, (y * angle.cos() - x * angle.sin()) / height
    )
    strokes.put_(_patch_places(sheet, centres + reach, 2 * reach, strokes), patches, accumulate=True)

    inked = patches[:, 0] > 0.35 * patches.amax((1, 2, 3))[:, None, None]
    spans = torch.stack([inked.any(1), inked.any(2)], 1).byte()
    found = torch.cat([centres - reach + spans.argmax(2), centres + reach - spans.flip(2).argmax(2)], 1)
    counts = torch.bincount(sheet, minlength=canvas.n)
    boxes = torch.zeros(canvas.n, int(counts.max()), 4, device=device)
    boxes[sheet, torch.arange(len(sheet), device=device) - (counts.cumsum(0) - counts)[sheet]] = found.float()
    return functional.pad(strokes, (-2 * reach,) * 4), boxes


def _patch_places(sheet: Tensor, corners: Tensor, side: int, planes: Tensor) -> Tensor:
    """(m, 1, side, side) flat places in `planes` of the squares whose top left `corners` are (m, 2)."""
    height, width = planes.shape[2:]
    steps = torch.arange(side, device=planes.device)
    first = (sheet * height + corners[:, 1]) * width + corners[:, 0]
    return first.view(-1, 1, 1, 1) + steps[:, None] * width + steps


def _seal(strokes: Tensor, canvas: Canvas) -> Tensor:
    """A collector's seal: a frame about small writing, and dimmer than what is carved."""
    x, y = canvas.coordinates()
    half, spread = canvas.uniform(0.35, 0.9), canvas.width / canvas.unit / 2
    x, y = x - canvas.uniform(-spread, spread), y - canvas.uniform(-spread, spread)
    inward = half - x.abs().maximum(y.abs() * canvas.uniform(0.6, 1))
    zoom = canvas.uniform(1.8, 3) / (2 * spread)
    writing = resample(strokes.roll(1, 0), (x * zoom + 0.5) % 1 - 0.5, (y * zoom + 0.5) % 1 - 0.5)
    cut = writing.maximum(step(canvas.uniform(0.02, 0.06) - inward, canvas.unit))
    cut = torch.lerp(cut, 1 - writing, canvas.chance(0.3))
    return cut * step(inward, canvas.unit) * canvas.chance(0.3) * canvas.uniform(0.2, 0.85) - 0.5 * (inward < 0)


def _mounted(sheets: Sheets, canvas: Canvas) -> Sheets:
    """Cut some pieces by the edge of the paper, straight or torn, with a mount and at times a caption beyond."""
    x, y = canvas.coordinates()
    spread, torn = canvas.width / canvas.unit / 2, canvas.chance(0.35)
    angle = (canvas.uniform(0, 4).floor() + torn * canvas.normal(0.3)) * math.pi / 2
    edge = canvas.uniform(-0.3, 0.9) * spread + 99 * canvas.chance(0.7)
    ragged, island = torn * (0.15 * canvas.noise(1) + 0.04 * canvas.noise(6)), canvas.chance(0.12)
    beyond = x * angle.cos() + y * angle.sin() - edge + ragged
    outside = step(beyond, canvas.unit) * step(canvas.log_uniform(0.1, 20) - beyond, canvas.unit)
    # A scrap that has mount on all sides: one character, or, of tiny writing, a whole slab.
    nearest = (sheets.boxes - canvas.width / 2).abs().sum(-1).argmin(1)
    x0, y0, x1, y1 = ((sheets.boxes[torch.arange(canvas.n), nearest] - canvas.width / 2) / canvas.unit).T[
        ..., None, None, None
    ]
    margin = canvas.uniform(0, 0.3) + (canvas.chance(0.3) + (canvas.unit < 10)) * canvas.uniform(0.1, 0.4) * spread
    off_scrap = (x0 - x).maximum(x - x1).maximum((y0 - y).maximum(y - y1)) - margin + ragged
    outside = torch.lerp(outside, step(off_scrap, canvas.unit), island.maximum(canvas.chance(0.5 * (canvas.unit < 10))))
    caption = functional.avg_pool2d(sheets.strokes.roll(1, 0), 2).repeat(1, 1, 2, 2) * canvas.chance(0.3)
    mount = canvas.uniform(0.2, 2).clamp(max=1.5) * (1 - caption) * (
        1 - island * canvas.chance(0.6)
    ) + canvas.log_uniform(0.005, 0.1) * canvas.noise(16)
    kept = covered_share(outside, sheets.boxes) < 0.45
    return sheets._replace(
        tones=torch.lerp(sheets.tones, mount, outside),
        strokes=sheets.strokes * (1 - outside),
        boxes=sheets.boxes * kept[..., None],
    )


def scenery(canvas: Canvas) -> Tensor:
    """Tones from 0 to 1 with no writing in them: clouds, cells, stalks and blocks, as in any other photograph."""
    bumps = canvas.unit / canvas.width * 3 * 5 ** torch.rand(()).item()
    field = canvas.noise(bumps, bumps * 3 ** torch.empty(()).uniform_(-1, 1).item())
    for octave in (3, 9):
        field = field + canvas.uniform(0, 1.5) / octave**0.8 * canvas.noise(bumps * octave)
    blocks = functional.interpolate(torch.randn(canvas.n, 1, *torch.randint(2, 14, (2,)).tolist()), field.shape[2:])
    field = torch.lerp(field, 0.5 - field.abs() * 2, canvas.chance(0.4))
    field = torch.lerp(field, blocks.to(canvas.device), canvas.chance(0.3) * canvas.uniform(0.5, 1))
    return ((field + canvas.normal(0.5)) * canvas.log_uniform(0.5, 8)).sigmoid()


def covered_share(planes: Tensor, boxes: Tensor) -> Tensor:
    """(n, B): the mean of `planes` in the part of each box that lies on them."""
    x0, y0, x1, y1 = boxes.clamp(0, planes.shape[-1]).long().unbind(-1)
    sums, sheet = functional.pad(planes[:, 0].cumsum(1).cumsum(2), (1, 0, 1, 0)), torch.arange(len(boxes))[:, None]
    total = sums[sheet, y1, x1] - sums[sheet, y0, x1] - sums[sheet, y1, x0] + sums[sheet, y0, x0]
    return total / ((x1 - x0) * (y1 - y0)).clamp(min=1)
