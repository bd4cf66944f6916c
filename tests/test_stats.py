import numpy as np
import pytest
import scipy.stats

from pclip import PclipError, stats

RNG = np.random.default_rng(0)
GROUPS = np.repeat(["a", "b", "c"], [400, 200, 100])
BEFORE = RNG.random(700) < np.repeat([0.9, 0.6, 0.55], [400, 200, 100])
AFTER = BEFORE | (RNG.random(700) < 0.15)


def test_wilson_interval_by_its_formula():
    p, n, z = 87 / 184, 184, 1.959964
    centre, half = p + z * z / (2 * n), z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    expected = [100 * p, *(100 * (centre + sign * half) / (1 + z * z / n) for sign in (-1, 1)), n]
    assert stats.accuracy(np.arange(n) < 87) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "direct"),
    [
        (stats.average, lambda parts: np.concatenate(parts, -1).mean(-1)),
        (stats.worst_group, lambda parts: np.min([part.mean(-1) for part in parts], 0)),
    ],
)
def test_paired_gains_agree_with_scipy(metric, direct):
    def gain(*rows, axis):
        return 100 * (direct([AFTER[each] for each in rows]) - direct([BEFORE[each] for each in rows]))

    strata = [np.flatnonzero(name == GROUPS) for name in "abc"]
    expected = scipy.stats.bootstrap(strata, gain, method="percentile", n_resamples=4000, rng=1).confidence_interval
    ours = stats.Bootstrap(AFTER, BEFORE, GROUPS).gain(metric)
    assert ours.value == pytest.approx(gain(*strata, axis=-1))
    assert (ours.low, ours.high) == pytest.approx(expected, abs=0.1 * (ours.high - ours.low))


def test_gap_is_average_minus_worst_group():
    worst = min(BEFORE[name == GROUPS].mean() for name in "abc")
    assert stats.Bootstrap(BEFORE, AFTER, GROUPS).level(stats.gap).value == pytest.approx(100 * (BEFORE.mean() - worst))


def test_a_method_gains_exactly_nothing_over_itself():
    assert stats.Bootstrap(BEFORE, BEFORE, GROUPS).gain(stats.worst_group) == (0, 0, 0, 700)


def test_the_worst_group_is_taken_within_each_draw_and_draws_widen_the_interval():
    ours = stats.Bootstrap([GROUPS != "a", GROUPS != "b", GROUPS != ""], BEFORE, GROUPS).level(stats.worst_group)
    assert ours.value == pytest.approx(100 / 3)
    assert ours.low == 0
    assert ours.high > 60


@pytest.mark.parametrize("other", [0.6, 0.8])
def test_the_worst_groups_interval_covers_the_truth_95_times_in_100_tied_or_not(other):
    rng, groups = np.random.default_rng(2), np.repeat([0, 1], [900, 300])
    samples = rng.random((500, 1200)) < np.where(groups, 0.6, other)
    estimates = [stats.worst_group_accuracy(sample, groups) for sample in samples]
    assert 0.925 <= np.mean([each.low <= 60 <= each.high for each in estimates]) <= 0.975


def test_no_images_is_an_error_not_zero():
    with pytest.raises(PclipError, match="no images"):
        stats.accuracy([])
