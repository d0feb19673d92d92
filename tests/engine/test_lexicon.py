import numpy as np

from taben.engine.encoders.recogniser import Recogniser
from taben.engine.networks.device import choose_device
from taben.engine.reading.weights import reading_weights
from taben.engine.restoring.values import Settings


def test_kept_embeddings_are_the_encoders_own_whatever_has_become_of_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("taben.engine.encoders.lexicon.user_cache_path", lambda *_, **__: tmp_path / "cache")
    lexicon = Recogniser(reading_weights(Settings(), "encoders"), choose_device("cpu")).lexicon
    wanted = lexicon.embed("之德碑")
    (tmp_path / "cache").write_text("not a folder")
    assert np.array_equal(lexicon.kept("之德碑"), wanted)
    (tmp_path / "cache").unlink()
    assert np.array_equal(lexicon.kept("之德碑"), wanted)
    [kept] = (tmp_path / "cache/lexicons").iterdir()
    assert np.array_equal(lexicon.kept("之德碑"), wanted)
    assert np.allclose(lexicon.kept("碑德之"), wanted[::-1], atol=1e-4)
    kept.write_bytes(kept.read_bytes()[:100])
    assert np.array_equal(lexicon.kept("之德碑"), wanted)
