"""How often each 95% interval holds the truth, in simulations where the truth is known.

An image has a difficulty that methods mostly share, so they differ on few images, as real ones do.
"""

import numpy as np
import pytest
from scipy.stats import norm

from pclip import stats

TRIALS = 400  # so a coverage of 95 is measured to within about 2
SIZES = np.array([450, 450, 130, 130])
GROUPS = np.repeat(range(4), SIZES)
CLEAR, TWO_TIE, FOUR_TIE = [0.9, 0.8, 0.5, 0.8], [0.9, 0.8, 0.5, 0.5], [0.6] * 4


def coverage(trial, truth, trials=TRIALS):
    rng = np.random.default_rng(0)
    return 100 * np.mean([(found := trial(rng)).low <= truth <= found.high for _ in range(trials)])


def outcomes(rng, difficulty, accuracy, draws=1, spread=0.0):
    """[draws, images]. Each draw shifts every image's odds, and `accuracy` is the mean over all possible draws."""
    noise = 0.95 * difficulty + (1 - 0.95**2) ** 0.5 * rng.normal(size=(draws, len(difficulty)))
    return noise + spread * rng.normal(size=(draws, 1)) < norm.ppf(accuracy) * (1 + spread**2) ** 0.5


def grouped(rng, *sides):
    """For each side, the groups' accuracies and a number of draws."""
    difficulty = rng.normal(size=len(GROUPS))
    return [outcomes(rng, difficulty, np.repeat(each, SIZES), draws, 0.3 * (draws > 1)) for each, draws in sides]


@pytest.mark.parametrize("draws", [5, 20])
@pytest.mark.parametrize("spread", [3, 0.3, 0.03], ids=["draws dominate", "neither dominates", "images dominate"])
def test_a_mean_over_draws(draws, spread):
    def trial(rng):
        return stats.mean(rng.normal(size=100) + spread * rng.normal(size=(draws, 1)))

    assert 93.5 <= coverage(trial, 0, 2000) <= 98


def test_a_bootstrap_of_five_draws_falls_short():
    def trial(rng):
        correct = outcomes(rng, rng.normal(size=200), 0.6, 5, 1)
        return stats.Bootstrap(correct, correct[0], np.zeros(200)).level(stats.average)

    assert coverage(trial, 60, 200) < 92.5


@pytest.mark.parametrize("draws", [5, 20])
@pytest.mark.parametrize("spread", [0.3, 0], ids=["draws dominate", "images dominate"])
def test_a_gain_over_draws(draws, spread):
    def trial(rng):
        difficulty = rng.normal(size=1000)
        return stats.mean_gain(outcomes(rng, difficulty, 0.62), outcomes(rng, difficulty, 0.6, draws, spread))

    assert 93 <= coverage(trial, 2, 1000) <= 99


@pytest.mark.parametrize("draws", [1, 5], ids=["no draws", "draws"])
@pytest.mark.parametrize(
    ("first", "second", "most"),
    [
        pytest.param([0.9, 0.8, 0.55, 0.8], CLEAR, 98, id="no tie"),
        pytest.param([0.9, 0.8, 0.8, 0.55], CLEAR, 98, id="no tie, other groups"),
        pytest.param(TWO_TIE, CLEAR, 100, id="two tie in the first"),
        pytest.param(CLEAR, TWO_TIE, 100, id="two tie in the second"),
        pytest.param([0.9, 0.8, 0.55, 0.55], TWO_TIE, 100, id="two tie in both"),
        pytest.param(FOUR_TIE, CLEAR, 100, id="four tie in the first"),
        pytest.param([0.65] * 4, FOUR_TIE, 100, id="four tie in both"),
    ],
)
def test_a_gain_in_the_worst_group(first, second, most, draws):
    def trial(rng):
        return stats.worst_group_gain(*grouped(rng, (first, 1), (second, draws)), GROUPS)

    assert 92.5 <= coverage(trial, 100 * (min(first) - min(second))) <= most


def test_a_tie_does_not_hide_a_large_gain_in_the_worst_group():
    def trial(rng):
        return stats.worst_group_gain(*grouped(rng, ([0.75] * 4, 1), (TWO_TIE, 1)), GROUPS)

    assert coverage(trial, 0, 100) <= 5


@pytest.mark.parametrize("draws", [1, 5, 20])
@pytest.mark.parametrize("accuracies", [CLEAR, TWO_TIE, FOUR_TIE], ids=["no tie", "two tie", "four tie"])
def test_the_worst_group(accuracies, draws):
    def trial(rng):
        return stats.worst_group_accuracy(*grouped(rng, (accuracies, draws)), GROUPS)

    assert 92.5 <= coverage(trial, 100 * min(accuracies)) <= 99


def test_the_worst_of_twenty_equal_groups():
    def trial(rng):
        return stats.worst_group_accuracy(rng.random(1000) < 0.6, np.arange(1000) % 20)

    assert 90 <= coverage(trial, 60, 2000) <= 99  # Wilson's bounds are a little short so far into the tail


@pytest.mark.parametrize("accuracies", [CLEAR, TWO_TIE, FOUR_TIE], ids=["no tie", "two tie", "four tie"])
def test_the_gap(accuracies):
    def trial(rng):
        return stats.worst_group_gap(*grouped(rng, (accuracies, 1)), GROUPS)

    assert 92.5 <= coverage(trial, 100 * (np.average(accuracies, weights=SIZES) - min(accuracies))) <= 99


@pytest.mark.parametrize("draws", [1, 5])
@pytest.mark.parametrize("paired", [False, True], ids=["area", "gain"])
def test_the_roc_area(paired, draws):
    positive, spread = np.arange(300) < 70, 0.3 * (draws > 1)

    def trial(rng):
        shared = 0.8 * rng.normal(size=300)
        first, second = (
            stats.roc_values(shared + 0.6 * rng.normal(size=(len(lead), 300)) + lead * positive, positive)
            for lead in (rng.normal(1, spread, (draws, 1)), np.array([[0.5]]))
        )
        return stats.mean(stats.differences(first, second) if paired else first, groups=positive)

    area, other = 100 * norm.cdf([1 / (2 + spread**2) ** 0.5, 0.5 / 2**0.5])
    assert 92.5 <= coverage(trial, area - other if paired else area) <= 98.5


@pytest.mark.parametrize("draws", [5, 20])
@pytest.mark.parametrize("spread", [0.2, 0], ids=["draws dominate", "images dominate"])
def test_one_gain_as_a_share_of_another(draws, spread):
    def trial(rng):
        difficulty = rng.normal(size=1000)
        (plain,), (real,) = (outcomes(rng, difficulty, each).astype(float) for each in (0.5, 0.6))
        return stats.ratio(outcomes(rng, difficulty, 0.55, draws, spread) - plain, real - plain)

    assert 92.5 <= coverage(trial, 50, 200) <= 99


@pytest.mark.parametrize("spread", [0, 1])
def test_means_over_data_sets(spread):
    errors, truths = np.array([0.2, 0.3, 0.5, 0.3]), spread * np.array([1.0, -1, 2, -2])

    def estimates(rng, truths):
        return [
            stats.Estimate(x, x - 1.96 * e, x + 1.96 * e, 100)
            for x, e in zip(rng.normal(truths, errors), errors, strict=True)
        ]

    assert 92 < coverage(lambda rng: stats.over_these_sets(estimates(rng, truths)), 0) < 98
    assert coverage(lambda rng: stats.over_such_sets(estimates(rng, spread * rng.normal(size=4))), 0) > 92
