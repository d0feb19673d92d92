"""Figures that compare whole pictures: PSNR, SSIM, LPIPS, FID, and the overlap of strokes."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchmetrics.functional.image import structural_similarity_index_measure
from torchmetrics.image import PeakSignalNoiseRatio
from torchmetrics.image.fid import FrechetInceptionDistance
lazy import lpips
lazy from torchvision.models import inception_v3

from taben.engine.imaging.geometry import Box, Mask, Pixels
from taben.engine.imaging.large import shrunk, taken
from taben.engine.imaging.levels import Levels
from taben.engine.imaging.scan import colours
from taben.engine.imaging.tone import grey
from taben.engine.progress import advance

SMALLEST = 16
"""VGG halves a picture four times."""
LONGEST_PART = 512
INCEPTION_SIDE = 299


def psnr(shown: Pixels, intact: Pixels) -> float:
    """Infinite where they are identical."""
    metric = PeakSignalNoiseRatio(data_range=1.0)
    for part in _parts(intact):
        metric.update(_rgb(taken(shown, part)), _rgb(taken(intact, part)))
    return metric.compute().item()


def ssim(shown: Pixels, intact: Pixels) -> float:
    return _by_parts(partial(structural_similarity_index_measure, data_range=1.0), shown, intact)


def stroke_iou(shown: Pixels, intact: Pixels, mask: Mask, *, light_strokes: bool) -> float:
    """Inside the mask, with both cut halfway between the intact picture's ground and strokes."""
    levels = Levels.of(grey(_reduced(intact, 4 * LONGEST_PART)), light_strokes=light_strokes)
    both = either = 0
    for part in _parts(intact):
        drawn, true = (levels.normalise(grey(taken(p, part)))[mask[part.slices]] > 0.5 for p in (shown, intact))
        both, either = both + int(np.sum(drawn & true)), either + int(np.sum(drawn | true))
    return both / either if either else 1.0


class Lpips:
    def __init__(self, vgg: Path, device: torch.device) -> None:
        # Asked for a pretrained trunk, the package would fetch one by itself. It uses torchvision's old arguments.
        with warnings.catch_warnings(action="ignore"):
            self._network = lpips.LPIPS(pretrained=False, net="vgg", pnet_rand=True, verbose=False)
        # Its learnt layers are in a format that torch loads only on trust. The file is installed with its code.
        learnt = torch.load(Path(lpips.__file__).parent / "weights/v0.1/vgg.pth", "cpu", weights_only=False)
        for name, tensor in learnt.items():
            self._network.get_parameter(name).data = tensor
        trunk, self._device = self._network.net, device
        with safetensors.safe_open(vgg, "pt") as file:
            trunk.load_state_dict({n: file.get_tensor(f"features.{n.split('.', 1)[1]}") for n in trunk.state_dict()})
        self._network.to(device, memory_format=torch.channels_last)

    def __call__(self, shown: Pixels, intact: Pixels) -> float:
        return _by_parts(self._distance, shown, intact)

    def _distance(self, shown: Tensor, intact: Tensor) -> Any:
        if torch.equal(shown, intact):  # As most of a slab is, and VGG is slow.
            return torch.zeros(())
        return self._network(shown.to(self._device), intact.to(self._device), normalize=True)


class Inception:
    def __init__(self, weights: Path, device: torch.device) -> None:
        self._network, self._device = inception_v3(aux_logits=False, init_weights=False), device
        self._network.load_state_dict(safetensors.torch.load_file(weights))
        self._network.fc = nn.Identity()
        self._network.eval().to(device)

    def __call__(self, pixels: Pixels) -> Tensor:
        """(2048,) pooled features."""
        picture = _rgb(_reduced(pixels, 2 * INCEPTION_SIDE)).to(self._device)
        picture = functional.interpolate(picture, INCEPTION_SIDE, mode="bilinear", antialias=True)
        features: Tensor = self._network(2 * picture - 1)[0].cpu()
        return features


def fid(shown: Sequence[Tensor], intact: Sequence[Tensor]) -> float:
    """From the features of at least two pictures each."""
    features = torch.stack([*shown, *intact]).double()
    # The distance is the same in the space that the features span, which for a small set is far quicker.
    features = torch.linalg.qr(features.T, mode="r").R.T
    metric = FrechetInceptionDistance(nn.Identity(), normalize=True, input_img_size=features.shape[1:])
    metric.update(features[: len(shown)], real=False)
    metric.update(features[len(shown) :], real=True)
    return max(0.0, metric.compute().item())


def _parts(pixels: Pixels) -> Iterator[Box]:
    """Of nearly equal size, so that memory does not grow with the picture."""
    down, across = (np.linspace(0, n, ceil(n / LONGEST_PART) + 1, dtype=int).tolist() for n in pixels.shape[:2])
    for (y0, y1), (x0, x1) in product(pairwise(down), pairwise(across)):
        advance("Comparing", y0 / len(pixels))
        yield Box(x0, y0, x1, y1)


def _by_parts(measure: Callable[[Tensor, Tensor], Any], shown: Pixels, intact: Pixels) -> float:
    sums = (part.area * measure(_rgb(taken(shown, part)), _rgb(taken(intact, part))).item() for part in _parts(intact))
    return float(sum(sums)) / Box.of(intact).area


def _reduced(pixels: Pixels, least: int) -> Pixels:
    return shrunk(pixels, max(1, min(pixels.shape[:2]) // least))


def _rgb(pixels: Pixels) -> Tensor:
    """(1, 3, height, width), from 0 to 1."""
    planes = np.divide(colours(pixels), np.iinfo(pixels.dtype).max, dtype=np.float32)
    return torch.from_numpy(planes).permute(2, 0, 1).expand(1, 3, -1, -1)
