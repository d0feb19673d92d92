import hashlib

from taben.engine.orpaint import scan
from taben.resources import HERE, shipped_weights


def test_a_sound_installation_passes_and_names_all_its_weights(taben):
    assert taben("doctor --device cpu") == (0, [])
    assert all(line in taben.output for line in ("device: cpu", "scan: fused back end", "fonts: NotoSerifTC"))
    assert all(hashlib.sha256(path.read_bytes()).hexdigest() in taben.output for path in HERE.glob("weights/*"))


def test_each_broken_part_is_named_and_the_rest_are_still_tried(taben, tmp_path, monkeypatch):
    (tmp_path / "cut").write_bytes(shipped_weights("ciri").read_bytes()[:-9])
    monkeypatch.setattr(
        "taben.app.cli.doctor.shipped_weights",
        lambda name: tmp_path / "cut" if name == "ciri" else shipped_weights(name),
    )
    monkeypatch.setitem(scan.BACK_ENDS, "fused", lambda u, *_: u)
    status, (wrong_scan, font, weights) = taben("doctor --device cpu --guide-font cut")
    assert status == 1
    assert wrong_scan == "taben: scan: BROKEN: the fused back end gives wrong values"
    assert font.startswith("taben: fonts: BROKEN: cut: not a readable font")
    assert weights == f"taben: ciri weights: BROKEN: {tmp_path / 'cut'}: not a Taben weights file"
    assert "orpaint weights: compact" in taben.output


def test_a_device_that_is_not_there_is_a_failure(taben):
    status, errors = taben("doctor --device cuda:9")
    assert status == 1
    assert errors[0].startswith("taben: device: BROKEN: device 'cuda:9' is not available")
