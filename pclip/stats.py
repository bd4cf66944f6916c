"""Accuracies, means, paired differences and correlations, each with a 95% interval. Shares are in per cent."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import norm, rankdata, t

from pclip.errors import PclipError

RESAMPLES = 4000

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From accuracies by group, [..., groups], and the groups' sizes, to one number, [...]."""


class Estimate(NamedTuple):
    """A measurement, its 95% interval and its sample size."""

    value: float
    low: float
    high: float
    n: int


def average(by_group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The plain mean over images."""
    return by_group @ sizes / sizes.sum()


def worst_group(by_group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The lowest of the groups' accuracies."""
    return by_group.min(-1)


def gap(by_group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How far the worst group is below the average."""
    return average(by_group, sizes) - worst_group(by_group, sizes)


def accuracy(correct: ArrayLike) -> Estimate:
    """The share of true outcomes, with Wilson's interval."""
    outcomes = _outcomes(correct)
    value, low, high = _wilson(outcomes.sum(), outcomes.size).tolist()
    return Estimate(value, low, high, outcomes.size)


def _wilson(right: Any, total: Any) -> np.ndarray:
    """The share and its two bounds, [3, ...]."""
    z, share = norm.ppf(0.975), right / total
    middle, half = right + z**2 / 2, z * np.sqrt(right * (1 - share) + z**2 / 4)
    low, high = (middle - half) / (total + z**2), (middle + half) / (total + z**2)
    return 100 * np.array([share, np.clip(low, 0, share), np.clip(high, share, 1)])


def worst_group_accuracy(correct: ArrayLike, groups: ArrayLike) -> Estimate:
    """The lowest group accuracy, between the lowest of the groups' lower bounds and the lowest of their upper bounds.

    That keeps its coverage when two groups tie, which the bootstrap of a minimum does not.
    """
    outcomes, (_, member, sizes) = _outcomes(correct), np.unique(groups, return_inverse=True, return_counts=True)
    value, low, high = _wilson(np.bincount(member, outcomes), sizes).min(1).tolist()
    return Estimate(value, low, high, outcomes.size)


def paired_gain(correct: ArrayLike, baseline: ArrayLike, tail: float = 0.025) -> Estimate:
    """One method's accuracy minus another's on the same images, with Bonett and Price's interval.

    It adds one win and one loss, so it stays honest where the methods differ on few images or none.
    """
    first, second = _outcomes(correct), _outcomes(baseline)
    wins, losses = ((int(np.sum(side)) + 1) / (first.size + 2) for side in (first & ~second, second & ~first))
    half = float(norm.isf(tail)) * ((wins + losses - (wins - losses) ** 2) / (first.size + 2)) ** 0.5
    low, high = max(-1, wins - losses - half), min(1, wins - losses + half)
    return Estimate(100 * float(first.mean() - second.mean()), 100 * low, 100 * high, first.size)


def mean(values: ArrayLike, seed: int = 0) -> Estimate:
    """The mean over images of few distinct values, such as paired differences of outcomes, by resampling the images.

    Values are [images], or [draws, images] for a method with random parts, whose draws are resampled too.
    """
    rng, table = np.random.default_rng(seed), np.atleast_2d(np.asarray(values, float))
    means = _resampled_means(table, rng) * _resampled_shares(np.ones(len(table), int), rng)
    return _percentiles(means.sum(1), table.shape[1])


def mean_gain(correct: ArrayLike, baseline: ArrayLike, seed: int = 0) -> Estimate:
    """A paired gain where either side is a mean of outcomes, or has draws, by resampling."""
    gain = mean(100 * (np.asarray(correct, float) - np.asarray(baseline, float)), seed)
    return widened(gain, gain.n)


def widened(gain: Estimate, images: int) -> Estimate:
    """A resampled gain, no narrower than that of two methods which never differ on this many images.

    Resampling cannot see a difference that never occurred.
    """
    least = paired_gain(np.ones(images), np.ones(images)).high
    return gain._replace(low=min(gain.low, gain.value - least), high=max(gain.high, gain.value + least))


def t_mean(values: ArrayLike) -> Estimate:
    """The mean of a continuous value for each image, with Student's interval."""
    sample = np.asarray(values, float)
    centre, half = float(sample.mean()), float(t.ppf(0.975, sample.size - 1) * sample.std(ddof=1) / sample.size**0.5)
    return Estimate(centre, centre - half, centre + half, sample.size)


def ratio(top: ArrayLike, bottom: ArrayLike, seed: int = 0) -> Estimate:
    """One mean as a share of another on the same images. The second must be well above zero."""
    table = np.array([top, bottom], float)
    means = _resampled_means(table, np.random.default_rng(seed))
    return _percentiles(100 * means[:, 0] / np.maximum(means[:, 1], 1e-9), table.shape[1])


def lead(correct: ArrayLike, others: Sequence[ArrayLike]) -> Estimate:
    """A method's gain over the best of several others.

    The lower bound is above zero only if it beats each of them. The upper bound is widened for their number
    (Bonferroni), since the best of many is partly lucky.
    """
    gains = [paired_gain(correct, other) for other in others]
    high = min(paired_gain(correct, other, 0.025 / len(others)).high for other in others)
    return Estimate(min(gain.value for gain in gains), min(gain.low for gain in gains), high, gains[0].n)


def roc_influence(positive: ArrayLike, negative: ArrayLike) -> np.ndarray:
    """For images that each have a positive and a negative score, values whose `t_mean` is the ROC area.

    Its interval is then DeLong's, allowing for the pairing.
    """
    scores = np.array([positive, negative], float)
    beaten = (rankdata(scores).reshape(scores.shape) - rankdata(scores, axis=1)) / scores.shape[1]  # on the other side
    return 100 * (beaten[0] + (1 - beaten[1]) - beaten[0].mean())


def images_needed(correct: ArrayLike, baseline: ArrayLike, gain: float) -> Estimate:
    """The sample that shows a true gain of this many points four times in five, if outcomes differ as often as here."""
    differ = accuracy(_outcomes(correct) != _outcomes(baseline))
    scale = float(100 * ((norm.ppf(0.975) + norm.ppf(0.8)) / gain) ** 2)
    value, low, high = (scale * max(share, abs(gain)) for share in differ[:3])  # no gain without as many differences
    return Estimate(value, low, high, differ.n)


class Bootstrap:
    """Percentile intervals for a method, and for its paired gains over a baseline on the same images.

    Images are resampled within their groups, and a metric is taken afresh each time, so the worst group may change.
    Outcomes are [images], or [draws, images] for a method with random parts. A metric is then averaged over the
    draws, which are resampled too, unless they are `fixed_draws` such as backbones. Where the images are a sample of
    each group, `population` gives the groups' full sizes, by which averages are weighted.
    """

    def __init__(
        self,
        correct: ArrayLike,
        baseline: ArrayLike,
        groups: ArrayLike,
        seed: int = 0,
        population: Mapping[str, int] | None = None,
        fixed_draws: bool = False,
    ) -> None:
        rng, groups = np.random.default_rng(seed), np.asarray(groups)
        sides = [np.atleast_2d(_outcomes(side)) for side in (correct, baseline)]
        if any(side.shape[1] != len(groups) for side in sides):
            raise PclipError("Outcomes and groups must be given for the same images.")
        names, sizes = np.unique(groups, return_counts=True)
        self._n, self._sizes = len(groups), np.array([population[name] for name in names]) if population else sizes
        outcomes = np.concatenate(sides)
        by_group = np.stack([_resampled_means(outcomes[:, groups == name], rng) for name in names], axis=-1)
        self._by_group = np.split(100 * by_group, [len(sides[0])], axis=1)  # each side's [resamples, draws, groups]
        self._draws = [_resampled_shares(np.ones(len(side), int), rng)[: 1 if fixed_draws else None] for side in sides]

    def level(self, metric: Metric) -> Estimate:
        """The method's metric."""
        return self._estimate(self._values(metric, 0))

    def gain(self, metric: Metric) -> Estimate:
        """The method's metric minus the baseline's."""
        return self._estimate(self._values(metric, 0) - self._values(metric, 1))

    def _values(self, metric: Metric, side: int) -> np.ndarray:
        return (metric(self._by_group[side], self._sizes) * self._draws[side]).sum(1)

    def _estimate(self, values: np.ndarray) -> Estimate:
        return _percentiles(values, self._n)


def correlation(
    x: ArrayLike, y: ArrayLike, ranks: bool = False, given: ArrayLike | None = None, seed: int = 0
) -> Estimate:
    """Pearson's correlation, or with `ranks` Spearman's, by resampling the pairs. It is 0 where a side is constant.

    With `given`, it is the partial correlation: what remains once that third variable is allowed for.
    """
    return _percentiles(_correlations(x, y, ranks, given, seed), np.size(x))


def spearman_gain(x: ArrayLike, baseline: ArrayLike, y: ArrayLike, seed: int = 0) -> Estimate:
    """How much better one score ranks `y` than another does, on the same resamples."""
    ours, theirs = (_correlations(each, y, True, None, seed) for each in (x, baseline))
    return _percentiles(ours - theirs, np.size(y))


def _correlations(x: ArrayLike, y: ArrayLike, ranks: bool, given: ArrayLike | None, seed: int) -> np.ndarray:
    sides = [np.asarray(side, float) for side in (x, y, *([] if given is None else [given]))]
    weights = _resampled_items(len(sides[0]), seed)

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return np.einsum("ri,ri,ri->r", weights, a, b)[:, None]

    def unit(a: np.ndarray) -> np.ndarray:
        return a / np.where((squared := dot(a, a)) > 1e-20, np.sqrt(squared), np.inf)

    # In a resample, an item's rank is the weight below it, plus half of that which ties with it.
    values = [weights @ (np.sign(side - side[:, None]) / 2) if ranks else side[None] for side in sides]
    first, second, *third = (each - (weights * each).sum(1, keepdims=True) for each in values)
    for control in map(unit, third):
        first, second = (each - dot(each, control) * control for each in (first, second))
    return dot(unit(first), unit(second))[:, 0]


def permutation_p(x: ArrayLike, y: ArrayLike, ranks: bool = False, seed: int = 0) -> Estimate:
    """How often shuffling gives a correlation as far from zero. The interval is for the finite number of shuffles."""
    first, second = (rankdata(side) if ranks else np.asarray(side, float) for side in (x, y))
    products = np.abs(second[_shuffles(len(second), seed)] @ (first - first.mean()))
    value, low, high, _ = accuracy(products >= products[0] * (1 - 1e-9))
    return Estimate(value / 100, low / 100, high / 100, len(first))


def noise_ceiling(shares: ArrayLike, sizes: ArrayLike, seed: int = 0) -> Estimate:
    """The correlation with measured class accuracies, from 0 to 1, that even the true ones would reach.

    Each was measured on two or more images. Their binomial noise is variance that nothing can predict.
    """
    measured, weights = np.asarray(shares, float), _resampled_items(np.size(shares), seed)
    noise = weights @ (measured * (1 - measured) / (np.asarray(sizes) - 1))
    variance = (weights @ measured**2 - (weights @ measured) ** 2) * measured.size / (measured.size - 1)
    return _percentiles(np.sqrt(np.clip(1 - noise / variance.clip(1e-12), 0, 1)), measured.size)


@lru_cache(maxsize=2)
def _resampled_items(count: int, seed: int) -> np.ndarray:
    return _resampled_shares(np.ones(count, int), np.random.default_rng(seed))


@lru_cache(maxsize=2)
def _shuffles(count: int, seed: int) -> np.ndarray:
    """The items' own order, then each shuffle's."""
    order = np.arange(count)
    return np.vstack([order, np.random.default_rng(seed).permuted(np.tile(order, (RESAMPLES, 1)), axis=1)])


def _percentiles(values: np.ndarray, n: int) -> Estimate:
    """From a statistic of the sample itself, followed by that of each resample."""
    low, high = np.percentile(values[1:], [2.5, 97.5]).tolist()
    return Estimate(float(values[0]), low, high, n)


def _outcomes(correct: ArrayLike) -> np.ndarray:
    outcomes = np.asarray(correct).astype(bool)
    if not outcomes.size:
        raise PclipError("There are no images to score.")
    return outcomes


def _resampled_shares(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each kind of item's share of the sample itself, then of each resample: [1 + RESAMPLES, kinds]."""
    total = counts.sum()
    return np.vstack([counts, rng.multinomial(total, counts / total, RESAMPLES)]) / total


def _resampled_means(outcomes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[methods, images] to [1 + RESAMPLES, methods].

    Images with the same outcomes are interchangeable, so it is enough to draw how many of each pattern there are.
    """
    patterns, counts = np.unique(outcomes, axis=1, return_counts=True)
    return _resampled_shares(counts, rng) @ patterns.T.astype(float)
