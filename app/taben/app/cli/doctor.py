"""`taben doctor`. Each check does a little of the real work, since a file that is present may still be broken."""

import platform
from collections.abc import Callable, Iterator
from functools import partial
lazy from importlib.metadata import version
lazy from pathlib import Path

lazy import torch

from taben.app.cli import options
from taben.app.cli.reporting import report_on
from taben.engine.errors import TabenError
from taben.resources import shipped_weights
lazy from taben.app.workbench.reports import Report
lazy from taben.engine.networks.device import choose_device
lazy from taben.engine.networks.integers import InIntegers
lazy from taben.engine.networks.layers import conv_relu
lazy from taben.engine.networks.weights import load_weights
lazy from taben.engine.orpaint.scan import back_end, selective_scan
lazy from taben.engine.text.fonts import Font, bundled_font_paths

NETWORKS = ("layout", "encoders", "language", "cinet", "ciri", "orpaint")


def doctor(*, guide_font: options.GuideFont = None, device: options.Device = "auto") -> None:
    """Try the device, Orpaint's scan, the fonts and the weights. It fails if any of them is broken."""
    report_on(_reports(device, guide_font))


def _reports(device: str, guide_font: Path | None) -> Iterator[Report]:
    yield Report(f"Taben {version('taben')}, Python {platform.python_version()}, {platform.platform()}")
    yield _tried("device", partial(_device, device))
    yield _tried("scan", partial(_scan, device))
    yield _tried("fonts", lambda: ", ".join(map(_font, filter(None, (*bundled_font_paths(), guide_font)))))
    yield from (_tried(f"{network} weights", partial(_weights, network)) for network in NETWORKS)


def _tried(name: str, check: Callable[[], str]) -> Report:
    try:
        return Report(f"{name}: {check()}")
    except Exception as error:  # A broken library may raise anything, and the other checks must still be made.
        return Report(f"{name}: BROKEN: {error if isinstance(error, TabenError) else repr(error)}", failed=True)


def _device(name: str) -> str:
    device = choose_device(name)
    ones = torch.ones(1, 1, 3, 3, device=device.place)
    with device.autocast():
        if torch.conv2d(ones, ones).item() != ones.numel():
            raise TabenError(f"{device} gives wrong sums")
    if (reading := device.for_reading()) != device:
        torch.nn.init.ones_((layer := conv_relu(1, 1)).requires_grad_(False).get_parameter("0.weight"))
        if round(InIntegers([layer])(ones).max().item()) != ones.numel():
            raise TabenError(f"{reading} gives wrong sums")
    return f"{device}, reading on {reading}; torch {torch.__version__}, threads: {torch.get_num_threads()}"


def _scan(name: str) -> str:
    """With inputs of one, and a state that all but never decays, the scan counts its steps."""
    ones = partial(torch.ones, device=(place := choose_device(name).place))
    steps = ones(1, 1, 8, 1)
    counted = selective_scan(steps, steps, -1e-6 * ones(1, 1, 1), steps, steps, 0 * ones(1, 1))
    if not torch.allclose(counted, steps.cumsum(2), rtol=1e-3):
        raise TabenError(f"the {back_end(place)} back end gives wrong values")
    return f"{back_end(place)} back end"


def _font(path: Path) -> str:
    if not (font := Font(path)).has("之"):
        raise TabenError(f"{path}: has no glyph for 之")
    return font.name


def _weights(network: str) -> str:
    weights = load_weights(shipped_weights(network), network)
    return f"{weights.preset.name}, SHA-256 {weights.sha256}"
