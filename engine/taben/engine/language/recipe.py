"""How the language model is trained: on passages with gaps and misreadings, as a rubbing gives them."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from taben.engine.errors import TabenError
from taben.engine.language.network import Language
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.training.pack import TextPack
from taben.engine.training.recipe import Batch, Recipe

PASSAGE = 48
HELD_OUT_EVERY = 200
"""One passage in so many is kept for validation."""
UNREAD_SHARE, MISREAD_SHARE = 0.06, 0.015


class LanguageRecipe(Recipe):
    model = "language"
    batch_size = 96
    learning_rate = 4e-3
    validation_size = 256

    def __init__(self, preset: Preset, pack: TextPack, start: Weights | None, device: torch.device) -> None:
        super().__init__(preset, start)
        if len(pack.text) < 3 * PASSAGE:
            raise TabenError(f"the language model needs at least {3 * PASSAGE} characters of --text")
        self._characters = start.about["characters"] if start else "".join(pack.characters)
        numbers = {char: number for number, char in enumerate(self._characters)}
        renumbered = np.array([numbers.get(char, len(numbers)) for char in [*pack.characters.tolist(), ""]], np.int32)
        text = torch.from_numpy(renumbered[pack.text[: len(pack.text) // PASSAGE * PASSAGE]]).to(device)
        passages = text.view(-1, PASSAGE)
        self._held_out = passages[::HELD_OUT_EVERY]
        self._text = passages[torch.arange(len(passages), device=device) % HELD_OUT_EVERY > 0].flatten()
        self.network: Language = Language(preset, len(numbers))
        self.network.bias.data = (torch.bincount(text, minlength=len(numbers) + 1).cpu() + 1.0).log()
        self.adopt(start.tensors if start else {})

    @classmethod
    def open(cls, preset: Preset, pack: Path, start: Weights | None, device: torch.device) -> Self:
        return cls(preset, TextPack.load(pack), start, device)

    def vocabularies(self) -> dict[str, Any]:
        return {"characters": self._characters}

    def material(self) -> dict[str, Any]:
        return {"text": len(self._text)}

    def batch(self, n: int, *, validation: bool = False) -> Batch:
        if validation:
            text = self._held_out[torch.randint(len(self._held_out), (n,))].long()
            return {"text": text, "seen": text, "read": torch.ones_like(text)}
        text = self._text[torch.randint(len(self._text) - PASSAGE, (n, 1)) + torch.arange(PASSAGE)].long()
        luck = torch.rand(text.shape, device=text.device)
        # Squared, so that most passages are nearly whole and a few are full of gaps.
        unread = 3 * UNREAD_SHARE * torch.rand(n, 1, device=text.device).square()
        return {"text": text, "seen": text.where(luck < 1 - MISREAD_SHARE, text.roll(1, 0)), "read": luck > unread}

    def loss(self, batch: Batch) -> Tensor:
        return functional.cross_entropy(self._logits(batch), batch["text"].flatten())

    def review(self, batch: Batch) -> tuple[dict[str, float], list[Tensor]]:
        logits, text = self._logits(batch), batch["text"].flatten()
        top = logits.topk(min(5, logits.shape[1])).indices == text[:, None]
        figures = {"perplexity": functional.cross_entropy(logits, text).exp(), "top1": top[:, 0], "top5": top.any(1)}
        return {name: value.float().mean().item() for name, value in figures.items()}, []

    def _logits(self, batch: Batch) -> Tensor:
        embedded = functional.embedding(batch["seen"], self.network.character) * batch["read"][..., None]
        logits: Tensor = self.network(embedded).flatten(0, 1)
        return logits
