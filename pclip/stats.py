"""Accuracies, group accuracies and paired differences, in per cent, each with a 95% interval."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest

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
    test = binomtest(int(outcomes.sum()), outcomes.size)
    low, high = test.proportion_ci(method="wilson")
    return Estimate(100 * test.statistic, 100 * low, 100 * high, outcomes.size)


def worst_group_accuracy(correct: ArrayLike, groups: ArrayLike) -> Estimate:
    """The lowest group accuracy, between the lowest of the groups' lower bounds and the lowest of their upper bounds.

    That keeps its coverage when two groups tie, which the bootstrap of a minimum does not.
    """
    outcomes, groups = _outcomes(correct), np.asarray(groups)
    value, low, high, _ = np.min([accuracy(outcomes[groups == name]) for name in np.unique(groups)], axis=0).tolist()
    return Estimate(value, low, high, outcomes.size)


class Bootstrap:
    """Percentile intervals for a method, and for its paired gains over a baseline on the same images.

    Images are resampled within their groups, and a metric is taken afresh each time, so the worst group may change.
    Outcomes are [images], or [draws, images] for a method with random parts. A metric is then averaged over the
    draws, which are resampled too.
    """

    def __init__(self, correct: ArrayLike, baseline: ArrayLike, groups: ArrayLike, seed: int = 0) -> None:
        rng, groups = np.random.default_rng(seed), np.asarray(groups)
        sides = [np.atleast_2d(_outcomes(side)) for side in (correct, baseline)]
        if any(side.shape[1] != len(groups) for side in sides):
            raise PclipError("Outcomes and groups must be given for the same images.")
        names, self._sizes = np.unique(groups, return_counts=True)
        outcomes = np.concatenate(sides)
        by_group = np.stack([_resampled_means(outcomes[:, groups == name], rng) for name in names], axis=-1)
        self._by_group = np.split(100 * by_group, [len(sides[0])], axis=1)  # each side's [resamples, draws, groups]
        self._draws = [_resampled_shares(np.ones(len(side), int), rng) for side in sides]

    def level(self, metric: Metric) -> Estimate:
        """The method's metric."""
        return self._estimate(self._values(metric, 0))

    def gain(self, metric: Metric) -> Estimate:
        """The method's metric minus the baseline's."""
        return self._estimate(self._values(metric, 0) - self._values(metric, 1))

    def _values(self, metric: Metric, side: int) -> np.ndarray:
        return (metric(self._by_group[side], self._sizes) * self._draws[side]).sum(1)

    def _estimate(self, values: np.ndarray) -> Estimate:
        low, high = np.percentile(values[1:], [2.5, 97.5]).tolist()
        return Estimate(float(values[0]), low, high, int(self._sizes.sum()))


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
