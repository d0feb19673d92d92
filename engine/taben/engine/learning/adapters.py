"""Changes of low rank to a network's weights (LoRA), which are small to keep and cost nothing once they are merged."""

from collections.abc import Iterator
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from taben.engine.learning.hand import Part
from taben.engine.networks.weights import Weights

RANK = 4


class Adapter(nn.Module):
    """For a weight of any shape. It starts as no change, and a step changes each weight by a like share."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        rank = min(RANK, inputs := weight[0].numel())
        self.up = nn.Parameter(weight.new_zeros(len(weight), rank))
        self.down = nn.Parameter(
            torch.randn(rank, inputs, device=weight.device) if inputs > 1 else weight.new_ones(1, 1)
        )
        self.scale = weight.square().mean().sqrt().item() / rank**0.5

    def forward(self, weight: Tensor) -> Tensor:
        return weight.add((self.up @ self.down).view_as(weight), alpha=self.scale)


def attach(network: nn.Module, modules: tuple[str, ...]) -> dict[str, Adapter]:
    """Freeze `network`, and give an adapter to each parameter of those `modules` of it."""
    adapters = {}
    for name, weight in list(network.requires_grad_(False).named_parameters()):
        if name.startswith(modules):
            owner, _, own = name.rpartition(".")
            adapters[name] = Adapter(weight)
            parametrize.register_parametrization(network.get_submodule(owner), own, adapters[name])
    return adapters


def kept(adapters: dict[str, Adapter]) -> Part:
    def halves() -> Iterator[tuple[str, Tensor]]:
        for name, adapter in adapters.items():
            yield f"{name}/up", adapter.scale * adapter.up
            yield f"{name}/down", adapter.down

    return {name: tensor.detach().half() for name, tensor in halves()}


def adapted(weights: Weights, part: Part) -> Weights:
    changes = {
        name: tensor.float() + (part[f"{name}/up"].float() @ part[f"{name}/down"].float()).view_as(tensor)
        for name, tensor in weights.tensors.items()
        if f"{name}/up" in part
    }
    return replace(weights, tensors=weights.tensors | changes, sha256="") if changes else weights
