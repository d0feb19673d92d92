import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taben.engine.errors import TabenError
from taben.engine.evidence.selftest import APART, SelfTest, Trial, _pairs, _rounds, self_test

COLUMNS = ["河南國德明", "鄭州鐵縣樹"]


@pytest.fixture(scope="module")
def page(stele):
    """A chip off the first character, and all of the sixth gone."""
    return stele(COLUMNS, {0: 0.16, 5: 0.8}, side=200)


def test_the_rate_follows_the_damage_and_the_rubbing_is_left_alone(page, witness, reader, restorer):
    rubbing, before = witness(page.pixels, page.boxes, page.text, page.damage), page.pixels.copy()
    slight, whole = (self_test(rubbing, [key], reader.read, restorer, masked=True, trials=4) for key in (0, 5))
    assert slight.rate >= 0.75
    assert whole.rate <= 0.25  # Were the answers to leak, it would be 1.
    assert slight.overlap > max(0.6, whole.overlap)
    assert slight.grade < 0.15 < 0.9 < whole.grade
    assert {trial.character for trial in slight.trials + whole.trials}.isdisjoint({0, 5})
    assert np.array_equal(page.pixels, before)
    assert "unconfirmed" not in slight.sentences()[1]


@pytest.mark.parametrize(("count", "donor", "cause"), [(10, 2, "no damage"), (3, 0, "needs 3 sound characters")])
def test_refuses_with_nothing_to_test(page, witness, reader, restorer, count, donor, cause):
    rubbing = witness(page.pixels, page.boxes[:count], page.text[:count], page.damage)
    with pytest.raises(TabenError, match=cause):
        self_test(rubbing, [donor], reader.read, restorer, masked=True)


@given(st.sets(st.integers(0, 60), min_size=1), st.sets(st.integers(61, 70), min_size=1), st.integers(1, 100))
def test_no_trial_is_repeated_and_neighbours_are_never_tried_together(sound, donors, most):
    pairs = _pairs(list(sound), list(donors), most)
    assert len(set(pairs)) == len(pairs) == min(most, len(sound) * len(donors))
    rounds = _rounds(pairs)
    assert sorted(pair for some in rounds for pair in some.items()) == sorted(pairs)
    assert all((np.diff(sorted(some)) >= APART).all() for some in rounds)


def test_the_interval_is_wilsons_and_repeats_do_not_narrow_it():
    trials = [Trial(key, 99, "爲", "為" if key < 8 else "烏", 0.9, 0.5) for key in range(10)]
    assert SelfTest(trials, 0.3, 0).interval == pytest.approx((0.490, 0.943), abs=1e-3)
    assert SelfTest(3 * trials, 0.3, 0).interval == SelfTest(trials, 0.3, 0).interval
    assert "8 of 10 rightly (80%; 95% interval 49% to 94%)" in SelfTest(trials, 0.3, 0).sentences()[1]
