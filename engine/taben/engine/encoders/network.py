"""Two encoders that put a character's IDS and its picture at the same point."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.networks.device import Device
from taben.engine.networks.layers import Backbone, Fusion, Residual, TransformerLayer
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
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

    def embed(self, tokens: Tensor, places: Tensor) -> Tensor:
        """The embeddings alone. Most sequences are short, so the long ones go apart and the rest carry no padding."""
        lengths, order = (tokens != PADDING).sum(1).sort()
        alike = order.tensor_split([int((lengths <= most).sum()) for most in (4, 8)])
        parts = [part for rows in alike if len(rows) for part in torch.split(rows, 1024)]  # To bound the memory.
        longest = [int((tokens[rows[-1]] != PADDING).sum()) for rows in parts]
        embedded = [self(tokens[rows, :n], places[rows, :n])[0] for rows, n in zip(parts, longest, strict=True)]
        return torch.cat(embedded)[order.argsort()]


class Glance(NamedTuple):
    embedding: Tensor
    """(n, width)."""
    hurt: Tensor
    """(n,) logits: whether the character is damaged."""
    damage: Tensor
    """(n, 1, size, size) logits: where."""
    misfit: Tensor
    """(n, 4): by what share of itself the frame is too wide, too tall, too far right and too far down."""


class GlyphEncoder(nn.Module):
    """It finds damage too, because only what knows the characters can tell that ink has swallowed a stroke."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.backbone = Backbone(preset.backbone, deep=preset.resnet50)
        self.whole = nn.Sequential(*(Residual(preset.backbone[-1], idle=True) for _ in range(2)))
        self.out = nn.Linear(16 * preset.backbone[-1], preset.embedding)
        self.misfit = nn.Linear(16 * preset.backbone[-1], 4)
        nn.init.zeros_(self.misfit.weight)
        (c32, c16, c8, c4), (w16, w8, *_) = preset.backbone, preset.decoder
        self.damage_8, self.damage_16 = Fusion(c4, c8, w8, 1, 1), Fusion(w8, c16, w16, 1, 1)
        self.damage_32 = Fusion(w16, c32, w16 // 2, 0, preset.size // 32)

    def forward(self, evidence: Tensor, *, mapped: bool = True) -> Glance:
        """From evidence (n, 3, size, size). Unless `mapped`, the damage is left empty, which saves a fifth."""
        level_32, level_16, level_8, level_4 = self.backbone(evidence)
        whole = self.whole(level_4)
        x_8 = self.damage_8(whole, level_8)
        damage = evidence[:, :0]
        if mapped:
            damage = self.damage_32.picture(self.damage_32(self.damage_16(x_8, level_16), level_32)).float()
        return Glance(
            RADIUS * functional.normalize(self.out(whole.flatten(1)).float()),
            self.damage_8.picture(x_8).float().flatten(1).logsumexp(1) - 4,
            damage,
            0.01 * self.misfit(whole.flatten(1)).float(),
        )


class Encoders(nn.Module):
    def __init__(self, preset: Preset, symbols: int) -> None:
        super().__init__()
        self.ids, self.glyph = IdsEncoder(preset, symbols), GlyphEncoder(preset)

    @classmethod
    def loaded(cls, weights: Weights, device: Device) -> Encoders:
        return load_for_inference(lambda: cls(weights.preset, len(weights.about["symbols"])), weights, device)
