"""CINet (Liu et al. 2025), with a guide glyph that it bends onto the surviving strokes."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.encoders.network import IdsEncoder
from taben.engine.networks.device import Device
from taben.engine.networks.guidance import GuideKind
from taben.engine.networks.layers import (
    Attention,
    Backbone,
    Fusion,
    TransformerLayer,
    conv,
    conv_relu,
)
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.presets import Preset
from taben.engine.networks.weights import Weights
from taben.engine.text.ids import UNKNOWN

DEEPEST = 4
"""Cells across the deepest level."""


class Reading(NamedTuple):
    """A character as the frozen IDS encoder gives it."""

    embedding: Tensor
    """(n, width): E[y]."""
    tokens: Tensor
    """(n, L, width)."""
    present: Tensor
    """(n, L). A row with nothing present means that the character is not given."""


class Seen(NamedTuple):
    """What the network makes of the damaged character alone."""

    levels: list[Tensor]
    image: Tensor
    """(n, cells, width): F_img after attending to F_fus."""
    structure: Tensor
    """(n, embedding): T."""
    style: Tensor
    """(n, styles) logits."""


class Drawn(NamedTuple):
    strokes: list[Tensor]
    """Logits (n, 1, side, side) from each level, finest first; the first has the frame's size."""
    guides: list[Tensor]
    """The guide after each bending, (n, 1, size, size), coarsest first."""
    flows: list[Tensor]
    """What each bending added, (n, 2, cells, cells), in half frames."""


class Cinet(nn.Module):
    def __init__(self, preset: Preset, symbols: int, styles: int) -> None:
        super().__init__()
        self.preset = preset
        backbone, (w32, w16, w8, width), fold = preset.backbone, preset.decoder, preset.size // 32
        self.ids = IdsEncoder(preset, symbols).requires_grad_(False)
        self.backbone = Backbone(preset.backbone, deep=preset.resnet50)

        self.to_image, self.to_text = (
            nn.Sequential(conv_relu(backbone[3], width), conv_relu(width, width), conv_relu(width, width))
            for _ in range(2)
        )
        self.share = conv_relu(2 * width, width)
        self.position = nn.Parameter(0.2 * torch.randn(DEEPEST**2, width))

        self.text_attends, self.image_attends = Attention(width), Attention(width)
        self.text_decoder = nn.ModuleList(TransformerLayer(width) for _ in range(2))
        self.to_structure = nn.Linear(DEEPEST**2 * width, preset.embedding)

        self.style_embedding = nn.Parameter(0.1 * torch.randn(styles, width))
        self.to_style = nn.Linear(styles, styles)

        self.from_structure, self.from_tokens = nn.Linear(preset.embedding, width), nn.Linear(preset.embedding, width)
        self.attend_structure = TransformerLayer(width)

        self.guide_kind = nn.Parameter(torch.zeros(len(GuideKind), w16, 1, 1))
        self.guide_16 = conv_relu((2 * fold) ** 2, w16 // 2)
        self.compare_16 = conv(w16 // 2 + backbone[1], w16, 1)
        self.compare_8 = nn.Sequential(conv_relu(w16, w8, stride=2), conv_relu(w8, w8))
        self.compare_4 = conv_relu(w8, width, stride=2)

        self.fuse_4 = Fusion(width, backbone[3], width, 1, 2)
        self.fuse_8 = Fusion(width, backbone[2] + w8, w8, 2, 2)
        self.fuse_16 = Fusion(w8, backbone[1] + w16 + (2 * fold) ** 2, w16, 2, 2)
        self.guide_32 = conv_relu(4 * fold**2, w32 // 2)
        self.fuse_32 = Fusion(w16, backbone[0] + w32 // 2, w32, 2, fold)
        self.bend_8, self.bend_16 = (nn.Conv2d(channels, 2, 1) for channels in (w8, w16))
        for bend in (self.bend_8, self.bend_16):
            for parameter in bend.parameters():
                nn.init.zeros_(parameter)

    @classmethod
    def loaded(cls, weights: Weights, device: Device) -> Cinet:
        sizes = len(weights.about["symbols"]), len(weights.about["styles"])
        return load_for_inference(lambda: cls(weights.preset, *sizes), weights, device)

    def read(self, tokens: Tensor, places: Tensor) -> Reading:
        """Embed IDS tokens (n, L) with their places (n, L, 4). Components that it never learnt are left out."""
        embedding, features = self.ids(tokens, places)
        return Reading(embedding, features, tokens > UNKNOWN)

    def see(self, evidence: Tensor) -> Seen:
        """Encode evidence (n, 3, size, size): the sharing module, the structure branch and the style."""
        levels = self.backbone(evidence)
        image, text = self.to_image(levels[3]), self.to_text(levels[3])
        image, text, for_image, for_text = (
            cells.flatten(2).mT + self.position for cells in (image, text, *self.shared(image, text))
        )
        text = self.text_attends(text, for_text)
        text = self.text_decoder[1](self.text_decoder[0](text, text), for_text)
        image = self.image_attends(image, for_image)
        style = self.to_style((image.sigmoid().mean(1) - 0.5) @ self.style_embedding.T)
        return Seen(levels, image, self.to_structure(text.flatten(1)).float(), style.float())

    def shared(self, image: Tensor, text: Tensor) -> tuple[Tensor, Tensor]:
        """The sharing module: what the inpainting branch attends to, and what the structure branch does."""
        fused = self.share(torch.cat([image, text], 1))
        return fused, fused

    def draw(self, evidence: Tensor, seen: Seen, reading: Reading, guide: Tensor, kind: Tensor) -> Drawn:
        """The inpainting branch. `guide` is (n, 1, size, size), and `kind` (n,) holds a `GuideKind` for each."""
        level_32, level_16, level_8, level_4 = seen.levels
        fold = self.preset.size // 32

        compared_16 = self.compare_16(torch.cat([self.guide_16(_fold(guide, 2 * fold)), level_16], 1))
        compared_16 = torch.relu(compared_16 + self.guide_kind[kind].to(compared_16.dtype))
        compared_8 = self.compare_8(compared_16)

        given = reading.present.any(1, keepdim=True)
        structure = self.from_structure(torch.where(given, reading.embedding, seen.structure.detach()))[:, None]
        memory = torch.cat([structure, self.from_tokens(reading.tokens)], 1)
        x = seen.image + structure + self.compare_4(compared_8).flatten(2).mT
        x = self.attend_structure(x, memory, functional.pad(reading.present, (1, 0), value=True))
        x = x + (seen.style.detach().softmax(1) @ self.style_embedding)[:, None]

        x_4 = self.fuse_4(x.mT.unflatten(2, (DEEPEST, DEEPEST)), level_4)
        x_8 = self.fuse_8(x_4, level_8, compared_8)
        flow_8 = 0.1 * self.bend_8(x_8).float()
        flow = _enlarge(flow_8, 16)
        guide_8 = _bend(guide, flow)
        x_16 = self.fuse_16(x_8, level_16, compared_16, _fold(guide_8, 2 * fold))
        flow_16 = 0.05 * self.bend_16(x_16).float()
        guide_16 = _bend(guide, flow + flow_16)
        x_32 = self.fuse_32(x_16, level_32, self.guide_32(_fold(torch.cat([guide_16, evidence], 1), fold)))

        levels = ((self.fuse_32, x_32), (self.fuse_16, x_16), (self.fuse_8, x_8), (self.fuse_4, x_4))
        return Drawn([fusion.picture(x).float() for fusion, x in levels], [guide_8, guide_16], [flow_8, flow_16])


def _fold(planes: Tensor, factor: int) -> Tensor:
    """Trade pixels for channels, losing nothing."""
    return functional.pixel_unshuffle(planes, factor).contiguous(memory_format=torch.channels_last)


def _enlarge(flow: Tensor, side: int) -> Tensor:
    return functional.interpolate(flow, side, mode="bilinear")


def _bend(guide: Tensor, flow: Tensor) -> Tensor:
    size = guide.shape[-1]
    axis = (2 * torch.arange(size, device=guide.device) + 1) / size - 1
    grid = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1) + _enlarge(flow, size).permute(0, 2, 3, 1)
    return functional.grid_sample(guide, grid, align_corners=False)
