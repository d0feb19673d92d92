"""CINet's structure branch, used by itself as a reader."""

from collections.abc import Sequence

import torch
from torch import Tensor

from taben.engine.cinet.network import Cinet
from taben.engine.imaging.geometry import Plane
from taben.engine.networks.device import Device
from taben.engine.networks.layers import load_for_inference
from taben.engine.networks.weights import Weights
from taben.engine.text import ids


class Structure:
    def __init__(self, weights: Weights, device: Device) -> None:
        self._device, self._symbols, self.size = device, weights.about["symbols"], weights.preset.size
        network = Cinet(weights.preset, len(self._symbols), len(weights.about["styles"]))
        self._network = load_for_inference(network, weights, device)

    def see(self, evidence: Plane) -> Plane:
        """From (n, 3, size, size) to (n, width). Its product with an embedding is a logit."""
        with self._device.autocast():
            seen: Plane = self._network.see(self._tensor(evidence)).structure.cpu().numpy()
        return seen

    def embed(self, readings: Sequence[str]) -> Plane:
        """(readings, width)."""
        embedded: Plane = self._network.ids.embed(*map(self._tensor, ids.encode(readings, self._symbols))).cpu().numpy()
        return embedded

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self._device.place)
