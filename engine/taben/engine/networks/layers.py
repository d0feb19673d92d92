"""Layers that more than one network uses."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from taben.engine.networks.presets import Preset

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


def fold_batch_norms(network: nn.Module) -> None:
    """For inference: merge the batch norm of each `conv` into its convolution."""
    for module in network.modules():
        if isinstance(module, nn.Sequential):
            match list(module):
                case [nn.Conv2d() as convolution, nn.BatchNorm2d() as norm, *_]:
                    module[0], module[1] = nn.utils.fuse_conv_bn_eval(convolution, norm), nn.Identity()


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int = 1) -> None:
        super().__init__()
        self.first, self.second = conv_relu(width, width), conv(width, width, dilation=dilation)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(x + self.second(self.first(x)))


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
    """A ResNet from evidence (n, 3, size, size) to four levels of features, 32, 16, 8 and 4 cells wide."""

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        if preset.resnet50:
            from torchvision.models import resnet50  # Takes a second to import, and only this preset needs it.

            net = resnet50()
            stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool, net.layer1)
            self.levels = nn.ModuleList([stem, net.layer2, net.layer3, net.layer4])
        else:
            first, second, third, fourth = preset.backbone
            self.levels = nn.ModuleList(
                [
                    nn.Sequential(nn.PixelUnshuffle(2), conv_relu(4 * EVIDENCE, first), conv_relu(first, first)),
                    nn.Sequential(conv_relu(first, second, stride=2), Residual(second)),
                    nn.Sequential(conv_relu(second, third, stride=2), Residual(third)),
                    nn.Sequential(conv_relu(third, fourth, stride=2), conv_relu(fourth, fourth)),
                ]
            )

    def forward(self, x: Tensor) -> list[Tensor]:
        x = x.contiguous(memory_format=torch.channels_last)
        return [x := level(x) for level in self.levels]
