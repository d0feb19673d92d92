"""How CINet is trained."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.cinet.network import Cinet, Drawn, Reading, Seen
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.layers import evidence
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.training.fields import Canvas, overlap
from taben.engine.training.guides import GuideSource
from taben.engine.training.recipe import Batch, IdsRecipe
from taben.engine.training.synthesis import Synthesis

LEVEL_WEIGHTS = (0.5, 0.3, 0.2, 0.1)
STRUCTURE_WEIGHT, STYLE_WEIGHT, BEND_WEIGHT = 0.025, 0.01, 1.5
SOUND_WEIGHT = 0.1
"""How much a pixel outside the mask counts. It is never used, but teaches what a stroke is."""
UNREAD, UNGUIDED = 0.05, 0.04
"""The shares of a batch with no reading at all, and with a reading but no guide."""


class CinetRecipe(IdsRecipe):
    model = "cinet"
    batch_size = 48
    learning_rate = 1.5e-3
    architecture: type[Cinet] = Cinet

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, synthesis, start)
        pack = synthesis.pack
        self._styles, self._style_of = self.extended("styles", pack.hands.tolist())
        self.network: Cinet = self.architecture(preset, len(self.symbols), len(self._styles))
        # The encoders give the IDS encoder, which stays frozen, and a start for the backbone.
        self.adopt({name.removeprefix("glyph."): tensor for name, tensor in (start.tensors if start else {}).items()})
        self._guides = GuideSource(synthesis)
        self._readings: Reading | None = None

    def vocabularies(self) -> dict[str, Any]:
        return super().vocabularies() | {"styles": self._styles}

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        synthesis, device = self.synthesis, self.synthesis.device
        glyphs = synthesis.draw(n, validation=validation)
        rubbed, character = synthesis.batch(glyphs), synthesis.character[glyphs].to(device)

        luck = torch.rand(n)
        guide, kind = self._guides.draw(glyphs, luck >= UNREAD + UNGUIDED)
        known = self._known()
        return {
            "evidence": evidence(rubbed.damaged, rubbed.mask),
            "intact": rubbed.intact,
            "strokes": rubbed.strokes,
            "guide": guide,
            "kind": kind,
            "character": character,
            "style": self._style_of[synthesis.hand[glyphs]].to(device),
            "embeddings": known.embedding,
            "tokens": known.tokens[character],
            "present": known.present[character] & (luck >= UNREAD)[:, None].to(device),
        }

    def loss(self, batch: Batch) -> Tensor:
        seen, drawn = self._run(batch)
        with torch.autocast(self.synthesis.device.type, enabled=False):
            embeddings, character = batch["embeddings"], batch["character"]
            structure = functional.cross_entropy(seen.structure @ embeddings.T, character)
            structure = structure + 0.01 * (seen.structure - embeddings[character]).square().sum(1).mean()
            style = functional.cross_entropy(seen.style, batch["style"])
            pictures = _picture_loss(drawn, batch["strokes"], batch["evidence"][:, 2:])
            return (
                pictures + BEND_WEIGHT * _bend_loss(drawn, batch) + STRUCTURE_WEIGHT * structure + STYLE_WEIGHT * style
            )

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        seen, drawn = self._run(batch)
        known, traces, mask = batch["evidence"].chunk(3, 1)
        strokes = drawn.strokes[0].sigmoid()
        right = overlap((strokes > 0.5).float(), (batch["strokes"] > 0.5).float(), (mask > 0.5).float())
        figures = {f"iou_guide_{kind.name.lower()}": right[batch["kind"] == kind].mean().item() for kind in GuideKind}
        figures["top1"] = (
            ((seen.structure @ batch["embeddings"].T).argmax(1) == batch["character"]).float().mean().item()
        )
        figures["style_top1"] = (seen.style.argmax(1) == batch["style"]).float().mean().item()
        return figures, [known + traces, batch["guide"], drawn.guides[-1], known + mask * strokes, batch["intact"]]

    def _run(self, batch: Batch) -> tuple[Seen, Drawn]:
        seen = self.network.see(batch["evidence"])
        reading = Reading(batch["embeddings"][batch["character"]], batch["tokens"], batch["present"])
        return seen, self.network.draw(batch["evidence"], seen, reading, batch["guide"], batch["kind"])

    @torch.no_grad()
    def _known(self) -> Reading:
        """Every character, embedded once: the IDS encoder is frozen."""
        if self._readings is None:
            self._readings = self.network.read(self.tokens, self.places)
        return self._readings


def _picture_loss(drawn: Drawn, truth: Tensor, mask: Tensor) -> Tensor:
    """L1 at every level; cross-entropy, which keeps doubtful strokes alive; and the overlap that is scored."""
    weight = SOUND_WEIGHT + mask
    loss = 0.5 * (1 - overlap(drawn.strokes[0].sigmoid(), truth, mask).mean())
    for logits, share in zip(drawn.strokes, LEVEL_WEIGHTS, strict=True):
        target, counts = (
            functional.avg_pool2d(planes, truth.shape[-1] // logits.shape[-1]) for planes in (truth, weight)
        )
        error = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        loss = loss + share * ((2 * error + (logits.sigmoid() - target).abs()) * counts).sum() / counts.sum()
    return loss


def _bend_loss(drawn: Drawn, batch: Batch) -> Tensor:
    """The bent guide should lie on the true strokes, and be bent smoothly enough to stay a character."""
    truth = functional.avg_pool2d(batch["strokes"], 2)
    canvas, guided = Canvas.of(truth), (batch["kind"] != GuideKind.NONE).view(-1, 1, 1, 1)
    loss = truth.new_zeros(())
    for guide, flow, sigma in zip(drawn.guides, drawn.flows, (0.03, 0.015), strict=True):
        guide = functional.avg_pool2d(guide, 2)
        # Scaled to the same amount of ink, a thin guide has no reason to swell.
        balance = (truth.mean((2, 3), keepdim=True) / (guide.mean((2, 3), keepdim=True) + 0.01)).detach().clamp(max=1.5)
        loss = loss + (canvas.blur(guide * balance - truth, sigma).square() * guided).mean()
        loss = loss + 0.02 * flow.shape[-1] * (flow.diff(dim=2).square().mean() + flow.diff(dim=3).square().mean())
    return loss
