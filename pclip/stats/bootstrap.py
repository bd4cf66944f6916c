"""The textbook bootstrap within groups, for any metric of the groups' accuracies."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from pclip.stats.estimates import (
    Estimate,
    as_outcomes,
    check_paired,
    generator,
    percentiles,
    resampled_means,
    resampled_shares,
)

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From accuracies by group, [..., groups], and the groups' sizes, to one number, [...]."""


def average(by_group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The plain mean over images."""
    return by_group @ sizes / sizes.sum()


def worst_group(by_group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The lowest of the groups' accuracies."""
    return by_group.min(-1)


def gap(by_group: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How far the worst group is below the average."""
    return average(by_group, sizes) - worst_group(by_group, sizes)


class Bootstrap:
    """Percentile intervals for a method, and for its paired gains over a baseline on the same images.

    Images are resampled within their groups, and a metric is taken afresh each time, so the worst group may change.
    Outcomes are [images], or [draws, images] for a method with random parts. A metric is then averaged over the
    draws, which are resampled too, unless they are `fixed_draws` such as backbones. Where the images are a sample of
    each group, `population` gives the groups' full sizes, by which averages are weighted.

    The intervals are too narrow where groups tie for worst, or draws are few. `worst_group_gain` and `mean` are not.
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
        rng, groups = generator(seed), np.asarray(groups)
        sides = [np.atleast_2d(as_outcomes(side, 2)) for side in (correct, baseline)]
        check_paired(*sides, groups)
        names, sizes = np.unique(groups, return_counts=True)
        self._n, self._sizes = len(groups), np.array([population[name] for name in names]) if population else sizes
        outcomes = np.concatenate(sides)
        by_group = np.stack([resampled_means(outcomes[:, groups == name], rng) for name in names], axis=-1)
        self._by_group = np.split(100 * by_group, [len(sides[0])], axis=1)  # each side's [resamples, draws, groups]
        self._draws = [resampled_shares(np.ones(len(side), int), rng)[: 1 if fixed_draws else None] for side in sides]

    def level(self, metric: Metric) -> Estimate:
        """The method's metric."""
        return self._estimate(self._values(metric, 0))

    def gain(self, metric: Metric) -> Estimate:
        """The method's metric minus the baseline's."""
        return self._estimate(self._values(metric, 0) - self._values(metric, 1))

    def _values(self, metric: Metric, side: int) -> np.ndarray:
        return (metric(self._by_group[side], self._sizes) * self._draws[side]).sum(1)

    def _estimate(self, values: np.ndarray) -> Estimate:
        return percentiles(values, self._n)
