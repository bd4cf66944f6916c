"""Means of a value for each image, where the method may have random draws and the images may be in groups."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtrit

from pclip.errors import PclipError
from pclip.stats.estimates import (
    Estimate,
    as_values,
    check_paired,
    draw_noise,
    generator,
    percentiles,
    resampled_means,
    student_noise,
)
from pclip.stats.shares import widened


def mean(
    values: ArrayLike, seed: int = 0, groups: ArrayLike | None = None, weights: Mapping[str, float] | None = None
) -> Estimate:
    """The mean over images, [images], or over images and a method's random draws, [draws, images].

    The error from the choice of images and the error from the choice of draws are each Student's, and are added. With
    `groups`, it is the mean of the groups' means, which count equally or by their `weights`.
    """
    table = np.atleast_2d(as_values(values))
    member = np.zeros(table.shape[1]) if groups is None else np.asarray(groups)
    check_paired(table, member)
    names, sizes = np.unique(member, return_counts=True)
    shares = np.array([weights[name] if weights else 1 for name in names], float)
    shares /= shares.sum()
    parts = [table[:, member == name] for name in names]
    by_draw = shares @ [part.mean(1) for part in parts]
    freedoms = np.maximum(sizes - 1, 1)
    variances = shares**2 * [part.mean(0).var() for part in parts] / freedoms
    freedom = 1 / ((variances / variances.sum()) ** 2 / freedoms).sum() if variances.any() else 1  # Welch's
    noise = variances.sum() ** 0.5 * student_noise(round(freedom), seed, 0) + draw_noise(by_draw, seed)
    value, half = float(by_draw.mean()), float(np.ptp(np.percentile(noise, [2.5, 97.5]))) / 2
    return Estimate(value, value - half, value + half, table.shape[1])


def mean_accuracy(
    correct: ArrayLike, seed: int = 0, groups: ArrayLike | None = None, weights: Mapping[str, float] | None = None
) -> Estimate:
    """An accuracy by the rule of `mean`, for outcomes that have draws or weights, or are means of outcomes."""
    found = mean(100 * _shares(correct), seed, groups, weights)
    found = widened(found, found.n)
    return found._replace(low=max(found.low, 0), high=min(found.high, 100))


def mean_gain(
    correct: ArrayLike,
    baseline: ArrayLike,
    seed: int = 0,
    groups: ArrayLike | None = None,
    weights: Mapping[str, float] | None = None,
) -> Estimate:
    """A paired gain by the rule of `mean`, where either side is such."""
    gain = mean(100 * differences(_shares(correct), _shares(baseline)), seed, groups, weights)
    return widened(gain, gain.n)


def differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Image by image, and if both sides have draws, draw by draw: [draws, images]."""
    first, second = np.atleast_2d(first, second)
    check_paired(first, second)
    if len({len(first), len(second)} - {1}) > 1:
        raise PclipError(f"Two methods with draws must have as many, and not {len(first)} and {len(second)}.")
    return first - second


def t_mean(values: ArrayLike) -> Estimate:
    """The mean of a continuous value for each image, with Student's interval."""
    sample = as_values(values)
    if sample.ndim > 1:
        raise PclipError("Give one value for each image. Draws are no larger sample: `mean` allows for that.")
    centre, half = float(sample.mean()), float(stdtrit(sample.size - 1, 0.975) * sample.std(ddof=1) / sample.size**0.5)
    return Estimate(centre, centre - half, centre + half, sample.size)


def ratio(top: ArrayLike, bottom: ArrayLike, seed: int = 0) -> Estimate:
    """One mean as a share of another on the same images. The first may have draws. The second must be well above 0."""
    draws, below = np.atleast_2d(as_values(top)), as_values(bottom)
    check_paired(draws, below)
    means = resampled_means(np.array([draws.mean(0), below]), generator(seed))
    means[1:, 0] += draw_noise(draws.mean(1), seed)[1:]
    return percentiles(100 * means[:, 0] / np.maximum(means[:, 1], 1e-9), len(below))


def roc_placements(scores: ArrayLike, positive: ArrayLike) -> np.ndarray:
    """For each image, the per cent of those on the other side that it is rightly ordered against. Ties count half.

    Scores are [..., images]. The mean over either side is the ROC area, and the spread gives DeLong's interval.
    """
    from scipy.stats import rankdata  # which takes half a second to import

    values, side = as_values(scores), np.asarray(positive, bool)
    placements = rankdata(values, axis=-1)
    for own in side, ~side:
        placements[..., own] = (placements[..., own] - rankdata(values[..., own], axis=-1)) / (~own).sum()
    return 100 * np.where(side, placements, 1 - placements)


def roc_values(scores: ArrayLike, positive: ArrayLike) -> np.ndarray:
    """Values whose `mean`, with `positive` as the groups, is the ROC area with DeLong's interval."""
    placements = roc_placements(scores, positive)
    return 2 * placements - placements[..., np.asarray(positive, bool)].mean(-1, keepdims=True)


def roc_influence(positive: ArrayLike, negative: ArrayLike) -> np.ndarray:
    """For images that each have a positive and a negative score, values whose `t_mean` is the ROC area.

    Its interval is then DeLong's, allowing for the pairing.
    """
    scores = np.stack([as_values(positive), as_values(negative)])
    placements = roc_placements(scores.ravel(), np.arange(scores.size) < scores.shape[1]).reshape(scores.shape)
    return placements.sum(0) - placements[0].mean()


def smoothed(margins: ArrayLike, width: float) -> np.ndarray:
    """Part marks, from 0 to 1, for how far the true class's log probability is above or below its best rival's."""
    return ndtr(np.asarray(margins, float) / width)


def _shares(correct: ArrayLike) -> np.ndarray:
    values = as_values(correct)
    if values.min() < 0 or values.max() > 1:
        raise PclipError("An outcome must be true or false, or a mean of such. Give `predictions == labels`.")
    return values
