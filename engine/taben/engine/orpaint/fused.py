"""The selective scan on a CPU. Its states stay in the cache, and the backward pass works them out again.

Every inner loop runs over the channels and calls nothing, so that it compiles to vector instructions.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from numba import njit, prange
from numpy import float32
from numpy.typing import NDArray
from torch import Tensor

STRETCH = 16
"""The backward pass keeps one state in so many steps, and redoes the others a stretch at a time."""

type Array = NDArray[float32]


class FusedScan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, u: Tensor, delta: Tensor, a: Tensor, b: Tensor, c: Tensor) -> Tensor:
        inputs = [tensor.contiguous() for tensor in (u, delta, a.mT, b, c)]
        ctx.save_for_backward(*inputs)
        _run(_forward, *inputs, y := torch.zeros(u.shape))
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, ...]:
        u, _, a, b, _ = inputs = ctx.saved_tensors
        d_u, d_delta, d_a, d_b, d_c = map(torch.zeros, (u.shape, u.shape, (len(u), *a.shape), b.shape, b.shape))
        _run(_backward, *inputs, gradient.contiguous(), d_u, d_delta, d_a, d_b, d_c)
        return d_u, d_delta, d_a.sum(0).mT, d_b, d_c


def _run(kernel: Callable[..., None], *tensors: Tensor) -> None:
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    if torch.get_num_threads() != threads:  # They share OpenMP, which numba sets to every core as it starts.
        torch.set_num_threads(threads)
    kernel(*(tensor.detach().numpy() for tensor in tensors))


@njit(inline="always")
def _exp(x: float32) -> float32:
    """For x <= 0: a power of two, made from its bits, times a series for what is left."""
    x = max(x, float32(-30))  # Any smaller, and products of it would be subnormal numbers, on which a CPU crawls.
    twos = np.int32(x * float32(1.442695) - float32(0.5))
    r = x - float32(twos) * float32(0.69314718)
    tail = float32(0.16666538) + r * (float32(0.04191751) + r * float32(0.00836915))
    power: float32 = np.int32((twos + np.int32(127)) << np.int32(23)).view(float32)
    return power * (float32(1) + r * (float32(1) + r * (float32(0.49998869) + r * tail)))


@njit(parallel=True, fastmath=True, cache=True)
def _forward(u: Array, delta: Array, a: Array, b: Array, c: Array, y: Array) -> None:
    """`a` is (scans, states, width) here."""
    n, scans, length, width = u.shape
    for job in prange(n * scans):
        i, k = job // scans, job % scans
        h = np.zeros(a.shape[1:], float32)
        for t in range(length):
            u_t, delta_t, y_t = u[i, k, t], delta[i, k, t], y[i, k, t]
            for s in range(len(h)):
                h_s, a_s, b_s, c_s = h[s], a[k, s], b[i, k, t, s], c[i, k, t, s]
                for w in range(width):
                    state = _exp(delta_t[w] * a_s[w]) * h_s[w] + delta_t[w] * u_t[w] * b_s
                    h_s[w] = state
                    y_t[w] += c_s * state


@njit(fastmath=True, cache=True)
def _replay(u: Array, delta: Array, a: Array, b: Array, h: Array, kept: Array) -> None:
    """From the state `h[0]`, fill in each step's share `kept` and the state after it."""
    for t in range(len(u)):
        u_t, delta_t = u[t], delta[t]
        for s in range(len(a)):
            before, after, kept_s, a_s, b_s = h[t, s], h[t + 1, s], kept[t, s], a[s], b[t, s]
            for w in range(len(u_t)):
                share = _exp(delta_t[w] * a_s[w])
                kept_s[w] = share
                after[w] = share * before[w] + delta_t[w] * u_t[w] * b_s


@njit(parallel=True, fastmath=True, cache=True)
def _backward(
    u: Array,
    delta: Array,
    a: Array,
    b: Array,
    c: Array,
    d_y: Array,
    d_u: Array,
    d_delta: Array,
    d_a: Array,
    d_b: Array,
    d_c: Array,
) -> None:
    n, scans, length, width = u.shape
    states, stretches = a.shape[1], (length + STRETCH - 1) // STRETCH
    for job in prange(n * scans):
        i, k = job // scans, job % scans
        starts = np.zeros((stretches + 1, states, width), float32)
        h, kept = np.zeros((STRETCH + 1, states, width), float32), np.zeros((STRETCH, states, width), float32)
        d_h = np.zeros((states, width), float32)
        for turn in range(2 * stretches - 1):  # Out to the last stretch, and back.
            stretch = min(turn, 2 * stretches - 2 - turn)
            first, last = stretch * STRETCH, min((stretch + 1) * STRETCH, length)
            h[0] = starts[stretch]
            _replay(u[i, k, first:last], delta[i, k, first:last], a[k], b[i, k, first:last], h, kept)
            if turn < stretches - 1:
                starts[stretch + 1] = h[STRETCH]
                continue
            for t in range(last - 1, first - 1, -1):
                u_t, delta_t, d_y_t, d_u_t, d_delta_t = (
                    u[i, k, t],
                    delta[i, k, t],
                    d_y[i, k, t],
                    d_u[i, k, t],
                    d_delta[i, k, t],
                )
                for s in range(states):
                    before, after, kept_s = h[t - first, s], h[t - first + 1, s], kept[t - first, s]
                    d_h_s, a_s, d_a_s, b_s, c_s = d_h[s], a[k, s], d_a[i, k, s], b[i, k, t, s], c[i, k, t, s]
                    to_b = to_c = float32(0)
                    for w in range(width):
                        flow = d_h_s[w] + c_s * d_y_t[w]
                        d_h_s[w] = flow * kept_s[w]
                        to_b += flow * delta_t[w] * u_t[w]
                        to_c += d_y_t[w] * after[w]
                        d_u_t[w] += flow * b_s
                    for w in range(width):
                        through = d_h_s[w] * before[w]
                        d_a_s[w] += through * delta_t[w]
                        d_delta_t[w] += through * a_s[w]
                    d_b[i, k, t, s], d_c[i, k, t, s] = to_b, to_c
                for w in range(width):  # So far, `d_u` holds the gradient of the product of `delta` and `u`.
                    d_delta_t[w] += d_u_t[w] * u_t[w]
                    d_u_t[w] *= delta_t[w]
