import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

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


def test_mean_against_scipys_bootstrap_and_t_mean_against_its_t_test():
    values = np.random.default_rng(0).choice([-100, 0, 0, 0, 50, 100], 600)
    theirs = scipy.stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    assert stats.mean(values) == pytest.approx((values.mean(), *theirs, 600), abs=0.35)
    assert stats.t_mean(values)[1:3] == pytest.approx(scipy.stats.ttest_1samp(values, 0).confidence_interval())


def test_repeating_a_draw_adds_no_evidence_and_differing_draws_add_doubt():
    values = 100.0 * (np.random.default_rng(0).random(500) < 0.5)
    once, copies = stats.mean(values), stats.mean([values] * 5)
    assert copies == pytest.approx(once, abs=0.4)
    assert stats.mean([values + shift for shift in (-20, -10, 0, 10, 20)]).low < once.low - 5


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2, max_size=30))
def test_roc_area_is_mann_whitneys_statistic(pairs):
    positive, negative = np.array(pairs).T
    wins = scipy.stats.mannwhitneyu(positive, negative).statistic
    assert stats.roc_influence(positive, negative).mean() == pytest.approx(100 * wins / len(pairs) ** 2, abs=1e-9)


def test_roc_intervals_cover_the_truth_on_paired_scores():
    rng, truth, covered = np.random.default_rng(0), 100 * scipy.stats.norm.cdf(0.5 / 2.5**0.5), 0
    for _ in range(400):
        shared = rng.normal(size=150)
        area = stats.t_mean(stats.roc_influence(*(shared + rng.normal([[0.5], [0]], 0.5, (2, 150)))))
        covered += area.low < truth < area.high
    assert 0.92 < covered / 400 < 0.98


def test_a_lead_is_over_the_best_and_equals_are_seldom_told_apart():
    rng = np.random.default_rng(0)
    correct, *others = rng.random((3, 2000)) < np.array([[0.8], [0.5], [0.7]])
    lead = stats.lead(correct, others)
    assert lead.value == pytest.approx(100 * (correct.mean() - others[1].mean()))
    assert 0 < lead.low < lead.value < lead.high
    equals = [stats.lead(first, rest) for first, *rest in rng.random((20, 6, 300)) < 0.7]
    assert sum(each.low > 0 or each.high < 0 for each in equals) <= 2


def test_ratio():
    bottom = np.random.default_rng(0).choice([0, 1, 2], 400)
    assert stats.ratio(bottom / 2, bottom) == pytest.approx((50, 50, 50, 400))


def test_the_images_needed_show_the_gain_four_times_in_five():
    n = round(stats.images_needed(np.arange(1000) < 35, np.arange(1000) >= 975, 1.0).value)
    wins, losses, _ = np.random.default_rng(0).multinomial(n, [0.035, 0.025, 0.94], 4000).T
    assert np.mean((wins - losses) / np.sqrt(wins + losses) > 1.96) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("wins", "losses"), [(0.004, 0.0), (0.01, 0.004), (0.04, 0.02), (0.3, 0.1)])
def test_a_paired_gains_interval_covers_the_truth_even_if_the_methods_seldom_differ(wins, losses):
    kinds = np.random.default_rng(0).choice(3, (600, 500), p=[wins, losses, 1 - wins - losses])
    gains = [stats.paired_gain(each != 1, each != 0) for each in kinds]
    assert np.mean([gain.low <= 100 * (wins - losses) <= gain.high for gain in gains]) > 0.93
    assert gains[0].value == pytest.approx(100 * ((kinds[0] == 0).mean() - (kinds[0] == 1).mean()))


def test_a_paired_gain_is_as_narrow_as_the_bootstraps_on_plenty_of_data():
    assert stats.paired_gain(AFTER[::-1], BEFORE) == pytest.approx(
        stats.mean(100.0 * AFTER[::-1] - 100.0 * BEFORE), abs=0.25
    )


def test_a_mean_gain_admits_doubt_where_nothing_differed_and_is_otherwise_the_bootstraps():
    assert stats.mean_gain([BEFORE[:40]] * 3, BEFORE[:40]) == pytest.approx(stats.paired_gain(BEFORE[:40], BEFORE[:40]))
    assert stats.mean_gain(AFTER, BEFORE) == pytest.approx(stats.mean(100.0 * AFTER - 100.0 * BEFORE))


def test_fixed_draws_add_no_uncertainty_of_their_own():
    outcomes, groups = np.array([[True] * 50, [False] * 50]), ["all"] * 50
    assert stats.Bootstrap(outcomes, outcomes, groups, fixed_draws=True).level(stats.average)[:3] == (50, 50, 50)
    assert stats.Bootstrap(outcomes, outcomes, groups).level(stats.average)[:3] == (50, 0, 100)


@pytest.mark.parametrize(
    "estimate",
    [
        lambda draws: stats.paired_gain(draws, BEFORE),
        lambda draws: stats.paired_gain(BEFORE, draws),
        lambda draws: stats.lead(draws, [BEFORE]),
        lambda draws: stats.images_needed(draws, BEFORE, 1),
        stats.accuracy,
        stats.t_mean,
    ],
)
def test_draws_are_not_taken_for_more_images(estimate):
    with pytest.raises(PclipError, match="no larger sample"):
        estimate([AFTER] * 5)


@pytest.mark.parametrize("outcomes", [[0, 3, 7, 2], [1, 0, np.nan, 1], [1, 0, -1, 1], [True, None, False, True]])
@pytest.mark.parametrize(
    "estimate",
    [
        stats.accuracy,
        stats.mean_accuracy,
        lambda outcomes: stats.paired_gain(outcomes, [True] * 4),
        lambda outcomes: stats.mean_gain([True] * 4, outcomes),
        lambda outcomes: stats.worst_group_accuracy(outcomes, list("aabb")),
        lambda outcomes: stats.worst_group_gain([True] * 4, outcomes, list("aabb")),
        lambda outcomes: stats.worst_group_gap(outcomes, list("aabb")),
        lambda outcomes: stats.Bootstrap(outcomes, [True] * 4, list("aabb")),
    ],
)
def test_labels_and_missing_values_are_no_outcomes(estimate, outcomes):
    with pytest.raises(PclipError, match=r"true or false|missing"):
        estimate(outcomes)


@pytest.mark.parametrize(
    "estimate",
    [stats.mean, stats.t_mean, lambda x: stats.ratio(x, [1, 1, 1]), lambda x: stats.roc_values(x, [True, False, True])],
)
def test_missing_values_have_no_mean(estimate):
    with pytest.raises(PclipError, match="missing or infinite"):
        estimate([1, np.nan, 2])


@pytest.mark.parametrize(
    "gain", [stats.paired_gain, stats.mean_gain, lambda *sides: stats.worst_group_gain(*sides, GROUPS), stats.ratio]
)
def test_sides_must_have_as_many_images(gain):
    with pytest.raises(PclipError, match="same images"):
        gain(AFTER, BEFORE[:1])


@given(st.lists(st.integers(0, 5), min_size=1, max_size=20), st.lists(st.integers(0, 5), min_size=1, max_size=20))
def test_the_roc_area_between_two_groups_is_mann_whitneys_statistic(positive, negative):
    side = np.repeat([True, False], [len(positive), len(negative)])
    expected = 100 * scipy.stats.mannwhitneyu(positive, negative).statistic / len(positive) / len(negative)
    assert stats.mean(stats.roc_values(positive + negative, side), groups=side).value == pytest.approx(
        expected, abs=1e-9
    )


def test_a_mean_of_vanishing_values_has_the_same_interval_to_scale():
    values = np.array([1.0, 0, 0, 3])
    assert 1e100 * stats.mean(1e-100 * values).high == pytest.approx(stats.mean(values).high)
