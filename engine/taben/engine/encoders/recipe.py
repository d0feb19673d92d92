"""How the encoders are trained: CLIP's symmetric loss, in batches full of look-alikes."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.encoders.network import Encoders
from taben.engine.networks.layers import evidence
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.text.ids import UNKNOWN
from taben.engine.training.fields import Canvas
from taben.engine.training.recipe import Batch, Recipe
from taben.engine.training.synthesis import Synthesis

LOOK_ALIKES = 12


class EncodersRecipe(Recipe):
    model = "encoders"
    batch_size = 192
    learning_rate = 2.5e-3

    def __init__(self, preset: Preset, synthesis: Synthesis, start: Weights | None) -> None:
        super().__init__(preset, synthesis, start)
        self.network: Encoders = Encoders(preset, len(self.symbols))
        self.adopt(start.tensors if start else {})
        self._look_alikes = self._sharing_components()
        self._glyphs_of = self.glyphs_by(synthesis.character, len(self.tokens))

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        glyphs = self.synthesis.draw(n, validation=validation)
        if not validation:  # Telling 清 from 請 is learnt only where both stand in one batch.
            third = n // 3
            pick = torch.randint(self._look_alikes.shape[1], (third,))
            rivals = self._glyphs_of(self._look_alikes[self.synthesis.character[glyphs[:third]], pick])
            glyphs[-third:] = rivals.where(rivals >= 0, glyphs[-third:])
        rubbed = self.synthesis.batch(glyphs)
        canvas = Canvas.of(rubbed.mask)
        hurt = canvas.chance(0.6)
        tones = torch.lerp(rubbed.intact, rubbed.damaged, hurt)
        seen = evidence(tones, rubbed.mask * hurt * canvas.chance(0.8))
        character = self.synthesis.character[glyphs].to(tones.device)
        return {"evidence": seen, "tones": tones, "hurt": hurt.flatten() > 0, "character": character}

    def loss(self, batch: Batch) -> Tensor:
        character = batch["character"]
        logits = self.network(batch["evidence"], self.tokens[character], self.places[character])
        same = functional.normalize((character[:, None] == character).float(), p=1)
        return (functional.cross_entropy(logits, same) + functional.cross_entropy(logits.T, same)) / 2

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        read = self.network(batch["evidence"], self.tokens, self.places).argmax(1)
        right, hurt = (read == batch["character"]).float(), batch["hurt"]
        figures = {"top1_sound": right[~hurt].mean().item(), "top1_damaged": right[hurt].mean().item()}
        return figures, [batch["tones"], self.font_guides(read.cpu(), torch.zeros(len(read), dtype=torch.long))[0]]

    def _sharing_components(self) -> Tensor:
        """(C, LOOK_ALIKES): for each character, those with which it shares the most, rare components counting more."""
        tokens = self.tokens.cpu()
        bags = torch.zeros(len(tokens), int(tokens.max()) + 1).scatter_(1, tokens, 1)[:, UNKNOWN + 1 :]
        bags = functional.normalize(bags * (len(bags) / (1 + bags.sum(0))).log())
        count = min(LOOK_ALIKES + 1, len(bags))
        return torch.cat([(rows @ bags.T).topk(count).indices[:, 1:] for rows in torch.split(bags, 1024)])
