"""How the encoders are trained: CLIP's symmetric loss, against the characters that each batch is most mistaken for."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.encoders.network import Encoders
from taben.engine.networks.layers import evidence
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.training.carving import OVERSCAN, levels, misfits
from taben.engine.training.fields import Canvas, resample, step
from taben.engine.training.recipe import Batch, IdsRecipe
from taben.engine.training.synthesis import Synthesis

RIVALS = 2.5
"""How many characters a batch is scored against, its own among them, for each of its samples."""
STALEST = 40
"""Steps between embeddings of every character. They serve only to choose the rivals."""


class EncodersRecipe(IdsRecipe):
    model = "encoders"
    batch_size = 256
    learning_rate = 2.5e-3

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, synthesis, start)
        self.network: Encoders = Encoders(preset, len(self.symbols))
        self.adopt(start.tensors if start else {})
        drawn = torch.zeros(len(self.tokens)).index_add_(0, synthesis.character, synthesis.weight)
        # With how often each character is drawn added to its logit, what is learnt is a likelihood, free of that.
        self._prior = (drawn + 1e-7).log().to(synthesis.device)
        self._embeddings, self._age = torch.empty(0), 0

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        glyphs = self.synthesis.draw(n, validation=validation)
        canvas = Canvas(n, self.preset.size, self.preset.size, self.preset.size, self.synthesis.device)
        rubbed = self.synthesis.batch(glyphs, misfit := misfits(canvas))
        hurt, masked = canvas.chance(0.55), canvas.chance(0.25)
        planes = torch.cat([torch.lerp(rubbed.intact, rubbed.damaged, hurt), rubbed.mask, rubbed.exact], 1)
        shrunk = hurt * canvas.chance(0.6) * canvas.uniform(0.4, 1)
        planes, misfit = _boxed_by_what_is_left(planes, rubbed.strokes, misfit, shrunk)
        tones, mask, exact = planes.chunk(3, 1)
        tones = _among_neighbours(tones, canvas)
        tones = canvas.blur(tones, 0.002 + canvas.chance(0.2) * canvas.uniform(0, 0.018))
        # With no mask to keep it out, the damage has its say in the levels, unless it has left no contrast.
        ground, contrast = levels(tones)
        tones = torch.lerp(tones, (tones - ground) / contrast, (1 - hurt * masked) * (contrast > 0.35)).clamp(-0.5, 1.5)
        return {
            "evidence": evidence(tones, mask * hurt * masked),
            "tones": tones,
            "damage": exact * hurt,
            "hurt": hurt.flatten() > 0,
            "misfit": misfit,
            "unmasked": 1 - hurt * masked,
            "character": self.synthesis.character[glyphs].to(tones.device),
        }

    def loss(self, batch: Batch) -> Tensor:
        glance, unmasked = self.network.glyph(batch["evidence"]), batch["unmasked"]
        whether = functional.binary_cross_entropy_with_logits(glance.hurt, batch["hurt"].float(), unmasked.flatten())
        where = functional.binary_cross_entropy_with_logits(glance.damage, batch["damage"], unmasked)
        reading: Tensor = self._contrast(glance.embedding, batch["character"])
        loss: Tensor = reading + 0.7 * whether + 5 * where + 25 * (glance.misfit - batch["misfit"]).abs().mean()
        return loss

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        everyone = self.network.ids.embed(self.tokens, self.places)
        glance = self.network.glyph(batch["evidence"])
        read = (glance.embedding @ everyone.T + self._prior).argmax(1)
        right, hurt = (read == batch["character"]).float(), batch["hurt"]
        figures = {"top1_sound": right[~hurt].mean().item(), "top1_damaged": right[hurt].mean().item()}
        unmasked, found, truth = batch["unmasked"].flatten() > 0, glance.damage > 0, batch["damage"] > 0.5
        figures |= {
            "damage_found": (glance.hurt[hurt & unmasked] > 0).float().mean().item(),
            "sound_not_flagged": (glance.hurt[~hurt] <= 0).float().mean().item(),
            "misfit_left": ((glance.misfit - batch["misfit"]).abs().mean() / batch["misfit"].abs().mean()).item(),
            "damage_iou": ((found & truth)[unmasked].sum() / (found | truth)[unmasked].sum()).item(),
        }
        font = self.synthesis.font_guides(read.cpu(), torch.zeros(len(read), dtype=torch.long))[0]
        return figures, [batch["tones"], glance.damage.sigmoid(), font]

    @torch.compiler.disable  # type: ignore[untyped-decorator]
    def _contrast(self, pictures: Tensor, character: Tensor) -> Tensor:
        with torch.no_grad():
            if self._age % STALEST == 0:
                self._embeddings = self.network.ids.embed(self.tokens, self.places)
            self._age += 1
            mistaken = (pictures @ self._embeddings.T + self._prior).softmax(1).sum(0)
            count = min(round(RIVALS * len(character)), len(mistaken))
            rivals = mistaken.index_fill(0, character, torch.inf).topk(count).indices
        sequences = self.network.ids.embed(self.tokens[rivals], self.places[rivals])
        self._embeddings[rivals] = sequences.detach()
        with torch.autocast(pictures.device.type, enabled=False):
            logits, own = pictures @ sequences.T, (character[:, None] == rivals).int().argmax(1)
            same = functional.normalize((character[:, None] == character).float(), p=1)
            reading = functional.cross_entropy(logits + self._prior[rivals], own)
            return 0.8 * reading + 0.2 * functional.cross_entropy(logits[:, own].T, same)


def _boxed_by_what_is_left(planes: Tensor, strokes: Tensor, misfit: Tensor, share: Tensor) -> tuple[Tensor, Tensor]:
    """Where ink hides one side of a character, its box falls short. Draw each frame in by `share` of that.

    The first of `planes` has the tones, and the last the damage. Returns them, and the misfit of the new frames.
    """
    canvas = Canvas.of(strokes)
    carved = strokes > 0.5
    shown = carved & ((planes[:, -1:] < 0.5) | (canvas.blur(planes[:, :1], 0.03) > 0.4))
    spans = []
    for axis, across in zip(canvas.coordinates(), (2, 3), strict=True):
        left, whole = (marks.any(across, keepdim=True) for marks in (shown, carved))
        low, high = (
            share * (_reach(sign * axis, whole) - _reach(sign * axis, left)).clamp(max=0.3) for sign in (-1, 1)
        )
        spans.append((axis, 1 - low - high, (low - high) / 2))
    zoom, shift = (torch.cat([span[part] for span in spans], 1).flatten(1) for part in (1, 2))
    stretch = OVERSCAN + misfit[:, :2]
    reframed = resample(planes, *(axis * scale + offset for axis, scale, offset in spans))
    return reframed, torch.cat([zoom * stretch - OVERSCAN, misfit[:, 2:] + shift * stretch], 1)


def _reach(axis: Tensor, marked: Tensor) -> Tensor:
    return axis.where(marked, 0).amax((2, 3), keepdim=True).clamp(min=0)


def _among_neighbours(tones: Tensor, canvas: Canvas) -> Tensor:
    """Let another character, or a ruled line, reach in over one edge of some frames."""
    x, y = canvas.coordinates()
    upright, sign = canvas.chance(0.35), 2 * canvas.chance(0.5) - 1
    apart, aside = sign * canvas.uniform(0.8, 0.93), canvas.normal(0.1)
    neighbour = resample(tones.roll(1, 0), x - torch.lerp(aside, apart, upright), y - torch.lerp(apart, aside, upright))
    outward = sign * torch.where(canvas.chance(0.6) > 0, x, y) - canvas.uniform(0.4, 0.5)
    rule = step(canvas.uniform(0.006, 0.02) - outward.abs(), canvas.unit) * canvas.uniform(0.3, 1)
    clutter = (neighbour * canvas.chance(0.3)).maximum(rule * canvas.chance(0.15))
    return torch.where(clutter > 0.2, tones.maximum(clutter), tones)
