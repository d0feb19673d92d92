import sys
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.networks.presets import PRESETS
from taben.engine.orpaint import scan
from taben.engine.orpaint.network import Orpaint, _paths


def plain_loop(u, delta, a, b, c, d):
    h, steps = 0, []
    for t in range(u.shape[2]):
        h = (delta[:, :, t, :, None] * a).exp() * h + (delta * u)[:, :, t, :, None] * b[:, :, t, None]
        steps.append((h * c[:, :, t, None]).sum(-1))
    return torch.stack(steps, 2) + d[:, None] * u


def as_mamba_documents_it(u, delta, a, b, c):
    """u and delta (batch, dim, length), a (dim, states), b and c (batch, groups, states, length)."""
    b, c = (tensor.repeat_interleave(len(a) // tensor.shape[1], 1).mT for tensor in (b, c))
    return plain_loop(u[..., None], delta[..., None], a[:, None], b, c, torch.zeros(len(a), 1))[..., 0]


@pytest.mark.parametrize("back_end", scan.BACK_ENDS)
@given(shape=st.tuples(*(st.integers(1, most) for most in (3, 4, 70, 19, 16))), step=st.sampled_from([0.01, 1, 30]))
def test_values_and_gradients_are_those_of_a_plain_loop(back_end, shape, step):
    torch.manual_seed(0)
    n, scans, length, width, states = shape
    u, delta, b, c, weights = (torch.randn(n, scans, length, size) for size in (width, width, states, states, width))
    inputs = u, step * delta.abs(), -16 * torch.rand(scans, width, states), b, c, torch.randn(scans, width)
    inputs = [tensor.requires_grad_() for tensor in inputs]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "back_end", lambda _: back_end)
        patch.setattr(scan, "MOST_STATES", 5000)
        interface = SimpleNamespace(selective_scan_fn=as_mamba_documents_it)
        patch.setitem(sys.modules, "mamba_ssm.ops.selective_scan_interface", interface)
        results = scan.selective_scan(*inputs), plain_loop(*(tensor.double() for tensor in inputs)).float()
    got, wanted = ((y, *torch.autograd.grad(y, inputs, weights, materialize_grads=True)) for y in results)
    for one, other in zip(got, wanted, strict=True):
        assert (one - other).abs().max() <= 1e-4 * (1 + other.abs().max())


def test_es2d_visits_each_cell_once_in_four_interleaved_grids():
    paths = _paths(4, 6, 2, torch.device("cpu"))
    assert sorted(paths.flatten().tolist()) == list(range(24))
    assert paths[:2].tolist() == [[0, 2, 4, 12, 14, 16], [1, 13, 3, 15, 5, 17]]


@pytest.mark.parametrize("mixer", ["es2d", "full", "attention"])
def test_each_mixer_carries_news_further_than_the_convolutions(mixer):
    torch.manual_seed(0)
    noisy = torch.randn(1, 1, 16, 400, requires_grad=True)
    Orpaint(PRESETS["compact"], mixer).eval()(noisy, torch.ones(1, 1, 1, 1))[..., 200].sum().backward()
    assert noisy.grad[..., :40].any()
    assert noisy.grad[..., -40:].any()
