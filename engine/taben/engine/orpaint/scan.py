"""Mamba's selective scan, `h ← exp(ΔA)·h + Δ·B·u` and `y = C·h + D·u`, on whichever back end suits the device."""

from __future__ import annotations

from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor
from torch.nn import functional

MOST_STATES = 1 << 27
"""The parallel scan holds every state of every step, so it takes a batch in parts of about this many."""


def selective_scan(u: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor, d: Tensor) -> Tensor:
    """Several scans at once, each with its own parameters. The result is shaped as `u`, in float32.

    `u` and `delta` (positive) are (n, scans, length, width), `a` (negative) is (scans, width, states), `b` and `c` are
    (n, scans, length, states), and `d` is (scans, width).
    """
    if torch.compiler.is_compiling():  # As a decorator, this would cost every process two seconds of imports.
        uncompiled: Tensor = torch.compiler.disable(selective_scan)(u, delta, a, b, c, d)  # type: ignore[no-untyped-call]
        return uncompiled
    with torch.autocast(u.device.type, enabled=False):
        u, delta, a, b, c = (tensor.float() for tensor in (u, delta, a, b, c))
        return BACK_ENDS[back_end(u.device)](u, delta, a, b, c).addcmul(u, d[:, None])


@cache
def back_end(device: torch.device) -> str:
    if device.type == "cpu":
        return "fused"
    return "mamba-ssm" if device.type == "cuda" and find_spec("mamba_ssm") else "parallel"


def _fused(u: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    from taben.engine.orpaint.fused import FusedScan  # Only the CPU needs numba, which a GPU server may lack.

    y: Tensor = FusedScan.apply(u, delta, a, b, c)
    return y


def _mamba(u: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """Its kernel has the length last, and takes the scans as groups of channels that share `b` and `c`."""
    from mamba_ssm.ops.selective_scan_interface import selective_scan_fn

    y: Tensor = selective_scan_fn(u.mT.flatten(1, 2), delta.mT.flatten(1, 2), a.flatten(0, 1), b.mT, c.mT)
    return y.reshape(u.mT.shape).mT


def _parallel(u: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    def part(u: Tensor, delta: Tensor, b: Tensor, c: Tensor) -> Tensor:
        states = _recurrence((delta[..., None] * a[:, None]).exp(), (delta * u)[..., None] * b[..., None, :])
        return (states * c[..., None, :]).sum(-1)

    most = max(1, MOST_STATES // (u[0].numel() * a.shape[-1]))
    return torch.cat(list(map(part, *(torch.split(tensor, most) for tensor in (u, delta, b, c)))))


def _recurrence(kept: Tensor, added: Tensor) -> Tensor:
    """Every `h ← kept·h + added` along axis 2. Two steps make one of the same form, so each round halves the length."""
    if (length := kept.shape[2]) == 1:
        return added
    (kept_0, kept_1), (added_0, added_1) = (
        torch.unflatten(functional.pad(tensor, (0, 0, 0, 0, 0, length % 2)), 2, (-1, 2)).unbind(3)
        for tensor in (kept, added)
    )
    second = _recurrence(kept_0 * kept_1, added_1.addcmul(kept_1, added_0))
    first = added_0.addcmul(kept_0, functional.pad(second[:, :, :-1], (0, 0, 0, 0, 1, 0)))
    return torch.stack([first, second], 3).flatten(2, 3)[:, :, :length]


BACK_ENDS = {"fused": _fused, "mamba-ssm": _mamba, "parallel": _parallel}
