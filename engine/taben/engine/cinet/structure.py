"""CINet's structure branch, used by itself as a reader."""

import torch

from taben.engine.cinet.network import Cinet
from taben.engine.encoders.lexicon import Lexicon
from taben.engine.imaging.geometry import Plane
from taben.engine.networks.device import Device
from taben.engine.networks.weights import Weights


class Structure:
    def __init__(self, weights: Weights, device: Device) -> None:
        self._device, self.size = device, weights.preset.size
        self._network = Cinet.loaded(weights, device)
        self.lexicon = Lexicon(self._network.ids, weights, device)

    def see(self, evidence: Plane) -> Plane:
        """From (n, 3, size, size) to (n, width). Its product with an embedding is a logit."""
        with self._device.autocast():
            seen: Plane = self._network.see(torch.from_numpy(evidence).to(self._device.place)).structure.cpu().numpy()
        return seen
