"""From weights to a network that is ready to run."""

from __future__ import annotations

from collections.abc import Callable
from typing import cast
from weakref import WeakValueDictionary

import torch
from torch import nn

from taben.engine.errors import TabenError
from taben.engine.networks.device import Device
from taben.engine.networks.integers import make_integer
from taben.engine.networks.weights import Weights

_LOADED = WeakValueDictionary[tuple[str, Device], nn.Module]()


def load_for_inference[N: nn.Module](build: Callable[[], N], weights: Weights, device: Device) -> N:
    """A network on `device`, with each `conv`'s batch norm merged in. All who use one file share one network."""
    if (network := _LOADED.get((weights.sha256, device))) is None:
        with torch.inference_mode(False):  # Grad-CAM may be among them.
            network = _filled(build(), weights)
            device.host(network.requires_grad_(False))
            if device.precision == torch.int8 and not weights.preset.resnet50:
                make_integer(network)
        if weights.sha256:
            _LOADED[weights.sha256, device] = network
    return cast("N", network)


def _filled(network: nn.Module, weights: Weights) -> nn.Module:
    try:
        network.load_state_dict(weights.tensors)
    except RuntimeError as error:
        raise TabenError(
            f"these {weights.about['model']} weights are for another release; go on training from them with --start"
        ) from error
    for module in network.eval().modules():
        if isinstance(module, nn.Sequential):
            match list(module):
                case [nn.Conv2d() as convolution, nn.BatchNorm2d() as norm, *_]:
                    module[0], module[1] = nn.utils.fuse_conv_bn_eval(convolution, norm), nn.Identity()
    return network
