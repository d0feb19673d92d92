"""A hand as bytes: a safetensors file in which each part's tensors are named after the weights that they fit."""

from collections.abc import Mapping

import safetensors.torch
from torch import Tensor

from taben.engine.errors import TabenError
from taben.engine.learning.values import name_of
from taben.engine.networks.weights import Weights

type Part = dict[str, Tensor]


def packed(parts: Mapping[str, Part]) -> bytes:
    """`parts` go by `fitting`."""
    return safetensors.torch.save(
        {f"{fits}/{name}": t.cpu().contiguous() for fits, part in parts.items() for name, t in part.items()}
    )


def fitting(*weights: Weights) -> str:
    return "+".join(one.sha256 for one in weights)


def part_for(hand: bytes | None, *weights: Weights) -> tuple[Part, dict[str, str]]:
    """What `hand` has for `weights`, and what a provenance then says. Both are empty if it has nothing."""
    if hand is None:
        return {}, {}
    try:
        tensors, prefix = safetensors.torch.load(hand), f"{fitting(*weights)}/"
    except safetensors.SafetensorError as error:
        raise TabenError("the learnt hand cannot be read; learn it again") from error
    part = {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
    return part, {"hand_sha256": name_of(hand)} if part else {}
