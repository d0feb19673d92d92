import json
from itertools import combinations, pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.imaging.geometry import Box
from taben.engine.imaging.strokes import Strokes
from taben.engine.orpaint.restorer import OrpaintRestorer
from taben.engine.orpaint.sampler import levels
from taben.engine.orpaint.windows import Hole
from taben.engine.progress import Cancelled, watching
from taben.engine.restoring import holes
from taben.engine.restoring.page import Page
from taben.engine.restoring.values import Schedule, Settings

OUTLINE = [(20, 20), (210, 14), (222, 170), (16, 184)]
SIGNS = [
    [(60, 50), (62, 150)],
    [(42, 66), (61, 50), (80, 68)],
    [(112, 56), (118, 146)],
    [(98, 132), (136, 128)],
    [(172, 52), (164, 148)],
    [(170, 72), (192, 54)],
]
CRACK = [(18, 96), (90, 104), (150, 97), (218, 106)]


@pytest.fixture(scope="module")
def orpaint():
    return OrpaintRestorer(Settings("orpaint", device="cpu"))


def bone(*, hole=None, cracked=False, scale=1, inverted=False):
    """Signs with strokes 4 px wide on a bone on white paper, all times `scale`. A hole is (x, y, radius)."""

    def drawn(draw):
        draw(plane := np.zeros((800, 960), np.uint8))
        return cv2.resize(plane.astype(np.float32), None, fx=scale / 4, fy=scale / 4, interpolation=cv2.INTER_AREA)

    def lines(paths, width):
        return drawn(lambda plane: cv2.polylines(plane, [4 * np.array(path) for path in paths], False, 1, 4 * width))

    paper, strokes = 1 - drawn(lambda plane: cv2.fillPoly(plane, [4 * np.array(OUTLINE)], 1)), lines(SIGNS, 4)
    damage = (lines([CRACK], 11) > 0) & cracked
    if hole:
        damage |= drawn(lambda plane: cv2.circle(plane, (4 * hole[0], 4 * hole[1]), 4 * hole[2], 1, -1)) > 0
    grain = np.random.default_rng(0).normal(0, 0.03, paper.shape)
    tones = cv2.GaussianBlur(np.maximum(paper, strokes), (0, 0), 0.7 * scale)
    pixels = (35 + 200 * (np.where(damage, 1, tones) + grain)).clip(0, 255).astype(np.uint8)[..., None]
    pixels = 255 - pixels if inverted else pixels
    return SimpleNamespace(pixels=pixels, damage=damage, strokes=strokes > 0.5, paper=paper > 0.5)


def requests(rubbing, seed=0):
    return list(Page(rubbing.pixels, rubbing.damage, {}).holes(seed))


def filled(rubbing, candidates):
    pixels = rubbing.pixels.copy()
    for candidate in candidates:
        candidate.patch.paste(pixels)
    return pixels[..., 0]


def test_repaints_own_schedule_costs_2410_calls():
    visited = [*levels(Schedule()), -1]
    assert sum(then < now for now, then in pairwise(visited)) == 2410
    assert list(levels(Schedule(4, 2, 2))) == [3, 2, 1, 0, 2, 1, 0]


@pytest.mark.parametrize(("scale", "inverted"), [(0.75, False), (1, True), (4, False)])
def test_a_broken_stroke_is_joined_at_any_scale_and_either_way_round(orpaint, scale, inverted):
    rubbing = bone(hole=(115, 96, 12), scale=scale, inverted=inverted)
    (candidate,) = orpaint.restore(requests(rubbing))
    pixels = filled(rubbing, [candidate])
    light, true = ((pixels > 128) ^ inverted) & rubbing.damage, rubbing.strokes & rubbing.damage
    assert (light & true).sum() / (light | true).sum() > 0.55
    assert np.array_equal(pixels[~rubbing.damage], rubbing.pixels[~rubbing.damage, 0])
    assert candidate.provenance["stroke_width"] == pytest.approx(4 * scale, rel=0.3)


def test_a_painted_crack_comes_back_as_bone_with_the_strokes_across_it_joined(orpaint):
    rubbing = bone(cracked=True)
    light = filled(rubbing, orpaint.restore(requests(rubbing))) > 128
    far = cv2.dilate((rubbing.strokes | rubbing.paper).astype(np.uint8), np.ones((7, 7))) == 0
    assert light[rubbing.damage & far].mean() < 0.06
    marks = cv2.connectedComponents(light.astype(np.uint8))[1]
    for above, below in (((60, 80), (61, 125)), ((113, 80), (116, 120)), ((169, 85), (166, 125))):
        assert marks[above[::-1]] == marks[below[::-1]] > 0


def test_the_outline_is_continued_but_is_no_stroke(orpaint):
    rubbing = bone(hole=(110, 18, 13))
    (candidate,) = orpaint.restore(requests(rubbing))
    assert np.mean((filled(rubbing, [candidate]) > 128)[rubbing.damage] == rubbing.paper[rubbing.damage]) > 0.88
    assert candidate.patch.strokes.sum() < 0.08 * rubbing.damage.sum()


def test_samples_differ_where_the_doubt_is_and_a_seed_repeats_them_in_any_company(orpaint):
    easy, hard = bone(hole=(115, 96, 6)), bone(hole=(61, 60, 22))
    _, (consensus, *singles) = orpaint.samples(requests(easy) + requests(hard))
    assert [single.provenance["sample"] for single in singles] == [1, 2, 3, 4]
    differing = [one.patch.strokes != other.patch.strokes for one, other in combinations(singles, 2)]
    assert all(part.any() for part in differing)
    anywhere, area = np.any(differing, 0), consensus.patch.area
    assert consensus.doubt[anywhere].mean() > 2 * consensus.doubt[area & ~anywhere].mean()
    assert consensus.provenance["doubt"]["mean"] == pytest.approx(consensus.doubt[area].mean(), abs=1e-3)
    assert np.mean(orpaint.restore(requests(hard))[0].patch.strokes == consensus.patch.strokes) > 0.99


def test_it_reports_progress_and_stops_when_cancelled(orpaint):
    shares = []

    def watcher(_, share):
        shares.append(share)
        if share > 0.3:
            raise Cancelled

    with watching(watcher), pytest.raises(Cancelled):
        orpaint.restore(requests(bone(hole=(115, 96, 12))))
    assert shares == sorted(shares)
    assert shares[0] == 0
    assert shares[-1] < 0.5


@given(
    size=st.tuples(st.integers(1, 200), st.integers(1, 240)),
    kind=st.sampled_from(["specks", "lines", "half", "all", "blobs"]),
    survey=st.sampled_from([2000, 37]),
)
def test_any_mask_is_shared_out_whole_among_holes_and_their_windows(size, kind, survey):
    pixels, (y, x), luck = bone().pixels[: size[0], : size[1]], np.indices(size), np.random.default_rng(0).random(size)
    masks = {"specks": luck < 0.02, "lines": y % 2 == 0, "half": x > size[1] // 2, "all": x >= 0}
    damage = masks.get(kind, cv2.GaussianBlur(luck, (0, 0), 4) > 0.53)
    painted = np.zeros(size, int)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(holes, "SURVEY", survey)
        for request in Page(pixels, damage, {}).holes(0):
            painted[request.crop.region.slices] += request.area
            hole = Hole.of(request, 48)
            rows, columns = np.nonzero(request.area)
            down, across = hole.tones.shape[0] / hole.span.height, hole.tones.shape[1] / hole.span.width
            places = ((rows - hole.span.y0) * down).astype(int), ((columns - hole.span.x0) * across).astype(int)
            assert np.isin(np.ravel_multi_index(places, hole.tones.shape), hole.windows).all()
    assert np.array_equal(painted, damage)


def test_the_lines_of_a_hatching_are_done_together():
    rubbing, hatching = bone(), np.zeros_like(bone().damage)
    hatching[40:140:2, 40:140] = True
    found = list(Page(rubbing.pixels, hatching, {}).holes(0))
    assert len(found) < 10
    assert sum(request.area.sum() for request in found) == hatching.sum()


def test_holes_can_be_kept_to_a_box():
    rubbing = bone(cracked=True)
    (request,) = Page(rubbing.pixels, rubbing.damage, {}).holes(0, Box(50, 0, 80, 999))
    assert request.area.sum() == rubbing.damage[:, 50:80].sum()


def test_a_blank_sheet_has_strokes_of_some_width_and_contrast():
    strokes = Strokes.about(np.full((50, 50, 1), 9, np.uint8), np.ones((50, 50), bool), [(25, 25)])
    assert strokes.width > 0
    assert strokes.levels.contrast > 0


@pytest.mark.parametrize("sampler", ["", "--repaint 12 2 2"])
def test_the_command_needs_only_a_mask_and_sums_up_the_doubt(taben, tmp_path, sampler):
    rubbing = bone(hole=(61, 60, 18))
    (tmp_path / "masks").mkdir()
    cv2.imwrite(tmp_path / "bone.png", rubbing.pixels)
    cv2.imwrite(tmp_path / "masks/bone.png", 255 * rubbing.damage.astype(np.uint8))
    assert taben(f"restore bone.png --masks masks --model orpaint --candidates 4 {sampler} --out out") == (0, [])
    images = [cv2.imread(path, 0) for path in (tmp_path / "out/bone.png", *(tmp_path / "out").glob("candidate-*/*"))]
    assert len({image.tobytes() for image in images}) == 4
    assert all(np.array_equal(image[~rubbing.damage], rubbing.pixels[~rubbing.damage, 0]) for image in images)
    described = json.loads((tmp_path / "out/bone.json").read_text("utf-8"))
    (hole,) = described["holes"]
    assert hole["box"] == list(Box.around(rubbing.damage))
    assert 0 < hole["doubt"]["mean"] < 1
    assert described["restoration"]["settings"].get("repaint") == ([12, 2, 2] if sampler else None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model orpaint", "add --masks"),
        ("--repaint 250 10 10", "--model orpaint"),
        ("--model orpaint --masks . --repaint 250 0 10", "from 1 to"),
    ],
)
def test_options_that_cannot_work_are_refused(taben, options, cause):
    code, (message,) = taben(f"restore bone.png {options} --out out")
    assert code == 1
    assert cause in message
