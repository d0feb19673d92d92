"""Layers that more than one network uses."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

EVIDENCE = 3


def evidence(tones: Tensor, mask: Tensor) -> Tensor:
    """(n, 3, size, size): what is sound, the traces under the mask, and the mask."""
    return torch.cat([tones * (1 - mask), tones * mask, mask], 1)


def conv(inputs: int, outputs: int, kernel: int = 3, *, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    """Convolution and batch norm, with no activation."""
    padding = dilation * (kernel - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False), nn.BatchNorm2d(outputs)
    )


def conv_relu(inputs: int, outputs: int, kernel: int = 3, *, stride: int = 1) -> nn.Sequential:
    return conv(inputs, outputs, kernel, stride=stride).append(nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1, *, idle: bool = False) -> None:
        """An `idle` block begins by changing nothing, so weights that were trained without it still work."""
        super().__init__()
        self.first, self.second = conv_relu(width, width), conv(width, width, dilation=dilation)
        if idle:
            nn.init.zeros_(self.second.get_parameter("1.weight"))

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.second(self.first(x))).relu_()


class Fusion(nn.Module):
    """One level of a decoder: joins the deeper level to this one's features, mixes them, and predicts a picture.

    Each block has a plain convolution, for the stroke, and a dilated one, for its neighbours.
    """

    def __init__(self, deeper: int, beside: int, width: int, blocks: int, enlarge: int) -> None:
        super().__init__()
        self.deeper, self.beside = conv(deeper, width, 1), conv(beside, width, 1)
        self.blocks = nn.Sequential(*(Residual(width, dilation=2) for _ in range(blocks)))
        self.picture = nn.Sequential(nn.Conv2d(width, enlarge**2, 1), nn.PixelShuffle(enlarge))

    def forward(self, deeper: Tensor, first: Tensor, *more: Tensor) -> Tensor:
        joined = self.beside(torch.cat([part.to(first.dtype) for part in (first, *more)], 1) if more else first)
        above = functional.interpolate(self.deeper(deeper).to(joined.dtype), joined.shape[-2:])
        x: Tensor = self.blocks(joined.add_(above).relu_())
        return x


class Attention(nn.Module):
    """Residual attention of `queries` (n, q, width) on `memory` (n, m, width), of which `present` (n, m) counts."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = width // 32
        self.query_norm, self.memory_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query, self.key_value = nn.Linear(width, width), nn.Linear(width, 2 * width)
        self.out = nn.Linear(width, width)

    def forward(self, queries: Tensor, memory: Tensor, present: Tensor | None = None) -> Tensor:
        projected = self.query(self.query_norm(queries)), *self.key_value(self.memory_norm(memory)).chunk(2, -1)
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in projected)
        # On so few tokens, the plain products train several times faster on a CPU than the fused kernel.
        scores = query @ key.mT / 32**0.5
        if present is not None:
            scores = scores.masked_fill(~present[:, None, None], -torch.inf)
        attended = scores.softmax(-1) @ value
        out: Tensor = queries + self.out(attended.transpose(1, 2).flatten(2))
        return out


class TransformerLayer(nn.Module):
    """Attention and a feed-forward layer: an encoder layer where `memory` is `queries`, else a decoder layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend = Attention(width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, queries: Tensor, memory: Tensor, present: Tensor | None = None) -> Tensor:
        x: Tensor = self.attend(queries, memory, present)
        return x.add(self.feed(x))


class Backbone(nn.Module):
    """A ResNet from (n, inputs, height, width) to four levels of features, each half as wide as the last."""

    def __init__(self, widths: tuple[int, int, int, int], *, inputs: int = EVIDENCE, deep: bool = False) -> None:
        """`deep` makes it ResNet-50, whose first level is a quarter of the input's width, not a half."""
        super().__init__()
        if deep:
            from torchvision.models import resnet50  # Takes a second to import, and only this preset needs it.

            net = resnet50()
            stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1)
            self.levels = nn.ModuleList([stem, net.layer2, net.layer3, net.layer4])
        else:
            first, second, third, fourth = widths
            self.levels = nn.ModuleList(
                [
                    nn.Sequential(nn.PixelUnshuffle(2), conv_relu(4 * inputs, first), conv_relu(first, first)),
                    nn.Sequential(conv_relu(first, second, stride=2), Residual(second)),
                    nn.Sequential(conv_relu(second, third, stride=2), Residual(third)),
                    nn.Sequential(conv_relu(third, fourth, stride=2), conv_relu(fourth, fourth)),
                ]
            )

    def forward(self, x: Tensor) -> list[Tensor]:
        x = x.contiguous(memory_format=torch.channels_last)
        return [x := level(x) for level in self.levels]
