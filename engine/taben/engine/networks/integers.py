"""Convolutions in 8-bit integers, which a CPU with AVX2 does twice as fast as float32.

Batch norm keeps what every layer gives to one range, so one scale serves them all and nothing has to be calibrated.
"""

from collections.abc import Iterable
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from taben.engine.networks.layers import Backbone, Residual

STEP = 12 / 255
"""Between two levels of a feature. The few features over 12 are clipped."""
HALF = torch.tensor(0.5)
LARGEST_WEIGHT = 63
"""AVX2 sums two products in 16 bits, which larger weights could overflow."""


class _Convolution:
    """With the ReLU that follows it, from bytes to bytes."""

    def __init__(self, layer: nn.Module) -> None:
        self._floats: nn.Conv2d = layer.get_submodule("0")  # type: ignore[assignment]

    @cached_property
    def _operands(self) -> tuple[Tensor, Tensor, Tensor, Tensor | None, object, object, object, int]:
        floats = self._floats
        shape = floats.stride, floats.padding, floats.dilation, 1
        scales = floats.weight.abs().amax((1, 2, 3)).clamp(min=1e-12) / LARGEST_WEIGHT
        weights = (floats.weight / scales.view(-1, 1, 1, 1)).round().to(torch.int8).contiguous()
        packed = torch.ops.onednn.qconv_prepack(weights, scales, STEP, 0, *shape)
        return packed, scales, torch.zeros_like(scales, dtype=torch.long), floats.bias, *shape

    def __call__(self, x: Tensor) -> Tensor:
        out: Tensor = torch.ops.onednn.qconv_pointwise(x, STEP, 0, *self._operands, STEP, 0, None, "relu", [], "")
        return out

    def add_to(self, shortcut: Tensor, x: Tensor) -> Tensor:
        """In place, and before the ReLU."""
        out: Tensor = torch.ops.onednn.qconv2d_pointwise.binary(
            x, STEP, 0, *self._operands[:3], shortcut, *self._operands[3:], STEP, 0, None, STEP, 0,
            "sum", 1.0, "relu", [], "",
        )  # fmt: skip
        return out


class InIntegers(nn.Module):
    """A run of `conv_relu` and `Residual` layers whose batch norms are merged in. Its input must not be negative."""

    def __init__(self, layers: Iterable[nn.Module]) -> None:
        super().__init__()
        self._steps = [
            tuple(map(_Convolution, (layer.first, layer.second) if isinstance(layer, Residual) else (layer,)))
            for layer in layers
        ]

    def forward(self, floats: Tensor) -> Tensor:
        x = torch.add(HALF, floats, alpha=1 / STEP).clamp_(max=255).to(torch.uint8, memory_format=torch.channels_last)
        for first, *second in self._steps:
            x = second[0].add_to(x, first(x)) if second else first(x)
        return x.float().mul_(STEP)


class _Pointwise(nn.Module):
    """In floats. As a convolution it would sum in another order on one thread, and rounding would make that show."""

    def __init__(self, floats: nn.Conv2d) -> None:
        super().__init__()
        self._weights = floats.weight.flatten(1), floats.bias

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x.movedim(1, -1), *self._weights).movedim(-1, 1)


def make_integer(network: nn.Module) -> None:
    """Its runs of layers. The first convolution sees negative tones, and stays as it is."""
    for name, child in list(network.named_children()):
        if isinstance(child, Backbone):
            stem, *others = (list(level.children()) for level in child.levels)
            child.levels = nn.ModuleList([nn.Sequential(*stem[:2], InIntegers(stem[2:])), *map(InIntegers, others)])
        elif isinstance(child, Residual):
            setattr(network, name, InIntegers([child]))
        elif isinstance(child, nn.Sequential) and child and all(map(_is_step, child)):
            setattr(network, name, InIntegers(child))
        elif isinstance(child, nn.Conv2d) and child.kernel_size == (1, 1):
            setattr(network, name, _Pointwise(child))
        else:
            make_integer(child)


def _is_step(layer: nn.Module) -> bool:
    return isinstance(layer, Residual) or (isinstance(layer, nn.Sequential) and isinstance(layer[-1], nn.ReLU))
