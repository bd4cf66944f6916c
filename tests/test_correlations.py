import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from pclip import stats


def pairs(seed, n=60):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    return z + rng.normal(size=n), np.round(z + 2 * rng.normal(size=n)), z  # the second has ties


@given(st.integers(0, 999))
def test_values_are_scipys(seed):
    x, y, z = pairs(seed, 20)
    assert stats.correlation(x, y).value == pytest.approx(scipy.stats.pearsonr(x, y).statistic)
    assert stats.correlation(x, y, ranks=True).value == pytest.approx(scipy.stats.spearmanr(x, y).statistic)
    precision = np.linalg.inv(scipy.stats.spearmanr(np.c_[x, y, z]).statistic)
    partial = -precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
    assert stats.correlation(x, y, ranks=True, given=z).value == pytest.approx(partial)


def test_the_interval_and_the_permutation_test_are_scipys():
    x, y, _ = pairs(1)

    def spearman(a, b, axis):
        return scipy.stats.pearsonr(*(scipy.stats.rankdata(v, axis=axis) for v in (a, b)), axis=axis).statistic

    theirs = scipy.stats.bootstrap((x, y), spearman, paired=True, method="percentile", rng=0).confidence_interval
    assert stats.correlation(x, y, ranks=True)[1:3] == pytest.approx(theirs, abs=0.02)
    x, y = x[:15], y[:15]
    expected = scipy.stats.pearsonr(x, y, method=scipy.stats.PermutationMethod(rng=0)).pvalue
    assert stats.permutation_p(x, y).value == pytest.approx(expected, abs=0.03)
    assert 0 < stats.permutation_p(x, x, ranks=True).value < 0.001


def test_a_constant_score_predicts_nothing():
    assert stats.correlation(np.full(12, 0.1), np.arange(12), ranks=True)[:3] == (0, 0, 0)


def test_the_ceiling_is_what_the_true_accuracies_reach():
    rng = np.random.default_rng(0)
    truth, sizes = rng.uniform(size=900), rng.integers(2, 8, 900)
    measured = rng.binomial(sizes, truth) / sizes
    assert stats.noise_ceiling(measured, sizes).value == pytest.approx(np.corrcoef(truth, measured)[0, 1], abs=0.03)


def test_a_sample_is_weighted_back_to_its_population():
    correct, groups = np.array([1, 1, 1, 1, 0, 0, 0, 1]), np.repeat(["big", "small"], 4)
    level = stats.Bootstrap(correct, correct, groups, population={"small": 4, "big": 96}).level(stats.average)
    assert (level.value, level.n) == (pytest.approx(97), 8)


def test_a_gain_in_spearman_is_paired():
    truth, noise, more = np.random.default_rng(0).normal(size=(3, 80))
    better, worse = truth + noise, truth + 1.2 * noise + 0.1 * more

    def gain(a, b, y):
        return scipy.stats.spearmanr(a, y)[0] - scipy.stats.spearmanr(b, y)[0]

    ours, rng = stats.spearman_gain(better, worse, truth), np.random.default_rng(1)
    resampled = [gain(better[rows], worse[rows], truth[rows]) for rows in rng.integers(80, size=(500, 80))]
    assert ours.value == pytest.approx(gain(better, worse, truth))
    assert ours[1:3] == pytest.approx(np.percentile(resampled, [2.5, 97.5]), abs=0.012)
