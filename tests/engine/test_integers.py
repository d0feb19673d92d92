import pytest
import torch

from taben import resources
from taben.engine.encoders.network import Encoders
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.tone import grey
from taben.engine.layout.network import Layout
from taben.engine.networks.device import THREADS, Device
from taben.engine.networks.loading import load_for_inference
from taben.engine.networks.weights import load_weights

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="this CPU has no AVX2")
FLOATS, INTEGERS = (Device(torch.device("cpu"), precision) for precision in (torch.float32, torch.int8))


@pytest.fixture(scope="module")
def page():
    tones = torch.from_numpy(grey(ScanFile.read(resources.SAMPLE).decode().pixels))
    return torch.nn.functional.adaptive_avg_pool2d(tones[None, None], (320, 256))


def found(page, device):
    weights = load_weights(resources.shipped_weights("layout"), "layout")
    return load_for_inference(lambda: Layout(weights.preset), weights, device)(page)


def test_the_page_network_finds_in_integers_what_it_does_in_floats(page):
    exact, rough = found(page, FLOATS), found(page, INTEGERS)
    centres = exact.centres > 0
    assert centres.sum() > 10
    assert 0 < (exact.centres.sigmoid() - rough.centres.sigmoid()).abs().max() < 0.08
    assert ((exact.boxes - rough.boxes) * centres).abs().max() < 1


def test_the_recogniser_sees_in_integers_what_it_does_in_floats(page):
    tiles = ((page - page.median()) / (page.max() - page.median()))[0, 0].unfold(0, 64, 64).unfold(1, 64, 64)
    evidence = torch.nn.functional.pad(tiles.reshape(-1, 1, 64, 64), (0, 0, 0, 0, 0, 2))
    weights = load_weights(resources.shipped_weights("encoders"), "encoders")
    exact, rough = (Encoders.loaded(weights, device).glyph(evidence) for device in (FLOATS, INTEGERS))
    assert torch.cosine_similarity(exact.embedding, rough.embedding).min() > 0.99
    assert (exact.damage.sigmoid() - rough.damage.sigmoid()).abs().mean() < 0.02


def test_the_number_of_threads_changes_nothing(page):
    torch.set_num_threads(1)
    alone = found(page, INTEGERS)
    torch.set_num_threads(THREADS)
    for one, other in zip(alone, found(page, INTEGERS), strict=True):
        torch.testing.assert_close(one, other, atol=1e-4, rtol=0)
