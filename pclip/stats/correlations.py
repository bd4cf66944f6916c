"""Correlations between a score and an accuracy for each class, with intervals from resampling the classes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from pclip.stats.estimates import RESAMPLES, Estimate, as_values, generator, percentiles, resampled_shares
from pclip.stats.shares import accuracy


def correlation(
    x: ArrayLike, y: ArrayLike, ranks: bool = False, given: ArrayLike | None = None, seed: int = 0
) -> Estimate:
    """Pearson's correlation, or with `ranks` Spearman's, by resampling the pairs. It is 0 where a side is constant.

    With `given`, it is the partial correlation: what remains once that third variable is allowed for.
    """
    return percentiles(_correlations(x, y, ranks, given, seed), len(np.asarray(x)))


def mean_correlation(pairs: Sequence[tuple[ArrayLike, ArrayLike]], ranks: bool = False, seed: int = 0) -> Estimate:
    """The mean of several correlations over the same items, such as one for each backbone, on the same resamples."""
    return percentiles(
        np.mean([_correlations(x, y, ranks, None, seed) for x, y in pairs], 0), len(np.asarray(pairs[0][0]))
    )


def spearman_gain(x: ArrayLike, baseline: ArrayLike, y: ArrayLike, seed: int = 0) -> Estimate:
    """How much better one score ranks `y` than another does, on the same resamples."""
    ours, theirs = (_correlations(each, y, True, None, seed) for each in (x, baseline))
    return percentiles(ours - theirs, len(np.asarray(y)))


def _correlations(x: ArrayLike, y: ArrayLike, ranks: bool, given: ArrayLike | None, seed: int) -> np.ndarray:
    sides = [as_values(side) for side in (x, y, *([] if given is None else [given]))]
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
    from scipy.stats import rankdata  # which takes half a second to import

    first, second = (rankdata(side) if ranks else np.asarray(side, float) for side in (x, y))
    products = np.abs(second[_shuffles(len(second), seed)] @ (first - first.mean()))
    value, low, high, _ = accuracy(products >= products[0] * (1 - 1e-9))
    return Estimate(value / 100, low / 100, high / 100, len(first))


def noise_ceiling(shares: ArrayLike, sizes: ArrayLike, seed: int = 0) -> Estimate:
    """The correlation with measured class accuracies, from 0 to 1, that even the true ones would reach.

    Each was measured on two or more images. Their binomial noise is variance that nothing can predict.
    """
    measured, weights = np.asarray(shares, float), _resampled_items(len(np.asarray(shares)), seed)
    noise = weights @ (measured * (1 - measured) / (np.asarray(sizes) - 1))
    variance = (weights @ measured**2 - (weights @ measured) ** 2) * measured.size / (measured.size - 1)
    return percentiles(np.sqrt(np.clip(1 - noise / variance.clip(1e-12), 0, 1)), measured.size)


@lru_cache(maxsize=2)
def _resampled_items(count: int, seed: int) -> np.ndarray:
    return resampled_shares(np.ones(count, int), generator(seed))


@lru_cache(maxsize=2)
def _shuffles(count: int, seed: int) -> np.ndarray:
    """The items' own order, then each shuffle's."""
    order = np.arange(count)
    return np.vstack([order, generator(seed).permuted(np.tile(order, (RESAMPLES, 1)), axis=1)])
