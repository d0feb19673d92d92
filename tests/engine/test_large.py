import mmap
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.imaging import large
from taben.engine.imaging.composite import Patch
from taben.engine.imaging.decode import ScanFile
from taben.engine.imaging.encode import write_image
from taben.engine.imaging.geometry import Box
from taben.engine.imaging.scan import Scan
from taben.engine.progress import Cancelled, watching
from taben.projects.plates.restored import covered, patched
from taben.projects.store import steps
from taben.projects.store.project import Project

PIXELS = np.random.default_rng(0).integers(0, 65536, (700, 333, 3), np.uint16)


@pytest.fixture(autouse=True, scope="module")
def everything_is_large(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large, "LARGEST_IN_MEMORY", 0)
        patch.setattr(large, "BAND", 5000)
        patch.setattr(large, "user_cache_path", lambda *_, **__: tmp_path_factory.getbasetemp() / "cache")
        patch.setattr("taben.engine.imaging.decode.CHUNK", 100_001)
        yield


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_scan_goes_through_a_project_band_by_band_unchanged(tmp_path, suffix):
    write_image(path := tmp_path / f"a{suffix}", Scan(PIXELS), generated=False)
    project = Project(tmp_path / "p.taben", create=True)
    pixels = project.source(project.add_rubbing("a", project.add_source(ScanFile.read(path)), 0)).decode().pixels
    assert not pixels.flags.writeable
    assert np.array_equal(large.taken(pixels, Box.of(pixels)), PIXELS)
    assert np.array_equal(pixels, PIXELS)


@given(st.integers(1, 40))
def test_shrinking_averages_across_bands(factor):
    height, width = 700 // factor, 333 // factor
    means = PIXELS[: height * factor, : width * factor].reshape(height, factor, width, factor, 3).mean((1, 3))
    assert np.abs(large.shrunk(PIXELS, factor) - means).max() < 1.1


@given(st.integers(1, 333))
def test_brushing_of_any_width_is_stored_exactly(width):
    marks = PIXELS[:, :width, 0] > 30_000
    assert np.array_equal(steps.State.after([steps.paint(Box.of(marks), marks)], *marks.shape).damage, marks)


def cancel(stage):
    def watch(doing, share):
        if doing == stage and share > 0.3:
            raise Cancelled

    return watching(watch)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jpg"])
def test_a_cancelled_write_leaves_the_old_file(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text("old")
    with cancel("Writing"), pytest.raises(Cancelled):
        write_image(path, Scan(PIXELS), generated=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_cancelled_import_leaves_none_of_the_scan(tmp_path):
    project = Project(tmp_path / "p.taben", create=True)
    before = project.path.stat().st_size
    with cancel("Storing"), pytest.raises(Cancelled):
        project.add_source(ScanFile.of("a", PIXELS.tobytes()))
    assert project.path.stat().st_size == before


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@pytest.mark.skipif(sys.platform != "linux", reason="reads the memory in use from /proc")
def test_a_large_mask_and_many_patches_do_not_stay_in_memory(monkeypatch):
    monkeypatch.setattr(large, "BAND", 1_000_000)
    mask, area, before = large.blank(8000, 8000), np.ones((1000, 1000), bool), resident()
    boxes = [Box.of(area).moved(x, y) for x in range(0, 8000, 2000) for y in range(0, 8000, 1000)]
    patches = [Patch(box, np.full((1000, 1000, 1), 9, np.uint16), area, area).stowed() for box in boxes]
    for box in boxes:
        mask[box.slices] = covered(patches, box)
        assert patched(np.broadcast_to(np.uint16(0), (8000, 8000, 1)), patches, box).min() == 9
    assert all(mask[box.slices].all() and not mask[box.moved(1000, 0).slices].any() for box in boxes)
    assert resident() - before < 40e6  # The mask has 64 MB, and the patches 128.


def test_a_large_mask_gives_plain_values():
    mask = large.blank(3, 4)
    assert {type(part) for part in (mask[1:], ~mask, mask & mask)} == {np.ndarray}
    assert mask.any() is np.False_


def test_a_blank_mask_keeps_its_marks_when_a_part_is_taken():
    mask = large.blank(300, 5000)
    mask[7, 4500] = True
    assert large.taken(mask, Box(4500, 7, 4502, 8)).tolist() == [[True, False]]
    assert np.argwhere(mask).tolist() == [[7, 4500]]
