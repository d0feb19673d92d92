"""Two encoders that put a character's IDS and its picture at the same point."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.networks.layers import Backbone, TransformerLayer
from taben.engine.networks.presets import Preset
from taben.engine.text.ids import PADDING, UNKNOWN

RADIUS = math.sqrt(24)
"""The length of an embedding, so that a dot product of two is a logit: their cosine over a temperature of 1/24."""


class IdsEncoder(nn.Module):
    def __init__(self, preset: Preset, symbols: int) -> None:
        super().__init__()
        width = preset.embedding
        self.symbol = nn.Embedding(symbols + UNKNOWN + 1, width)
        nn.init.normal_(self.symbol.weight, std=0.3)
        self.place = nn.Sequential(nn.Linear(4, width), nn.GELU(), nn.Linear(width, width))
        self.layers = nn.ModuleList(TransformerLayer(width) for _ in range(preset.ids_layers))
        self.norm, self.out = nn.LayerNorm(width), nn.Linear(width, width)

    def forward(self, tokens: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens (n, L) and places (n, L, 4) to embeddings (n, width) and token features (n, L, width)."""
        present = tokens != PADDING
        x = self.symbol(tokens) + self.place(6 * places - 3)
        for layer in self.layers:
            x = layer(x, x, present)
        x = self.norm(x)
        pooled = (x * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        return RADIUS * functional.normalize(self.out(pooled).float()), x


class GlyphEncoder(nn.Module):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.backbone = Backbone(preset)
        self.out = nn.Linear(16 * preset.backbone[-1], preset.embedding)

    def forward(self, evidence: Tensor) -> Tensor:
        """Evidence (n, 3, size, size) to embeddings (n, width)."""
        return RADIUS * functional.normalize(self.out(self.backbone(evidence)[-1].flatten(1)).float())


class Encoders(nn.Module):
    def __init__(self, preset: Preset, symbols: int) -> None:
        super().__init__()
        self.ids, self.glyph = IdsEncoder(preset, symbols), GlyphEncoder(preset)

    def forward(self, evidence: Tensor, tokens: Tensor, places: Tensor) -> Tensor:
        """(pictures, sequences) logits."""
        longest = int((tokens != PADDING).sum(1).max())
        pictures, sequences = self.glyph(evidence), self.ids(tokens[:, :longest], places[:, :longest])[0]
        with torch.autocast(evidence.device.type, enabled=False):
            return torch.mm(pictures, sequences.T)
