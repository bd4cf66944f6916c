"""Shares of true outcomes, one for each image, and paired differences between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from pclip.stats.estimates import Estimate, as_outcomes, check_paired


def accuracy(correct: ArrayLike) -> Estimate:
    """The share of true outcomes, with Wilson's interval."""
    outcomes = as_outcomes(correct)
    value, low, high = wilson(outcomes.sum(), outcomes.size).tolist()
    return Estimate(value, low, high, outcomes.size)


def wilson(right: Any, total: Any, tail: Any = 0.025) -> np.ndarray:
    """The share and its two bounds, [3, ...]."""
    z, share = ndtri(1 - tail), right / total
    middle, half = right + z**2 / 2, z * np.sqrt(right * (1 - share) + z**2 / 4)
    low, high = (middle - half) / (total + z**2), (middle + half) / (total + z**2)
    return 100 * np.array([share, np.clip(low, 0, share), np.clip(high, share, 1)])


def paired_gain(correct: ArrayLike, baseline: ArrayLike, tail: float = 0.025) -> Estimate:
    """One method's accuracy minus another's on the same images, with Bonett and Price's interval.

    It adds one win and one loss, so it stays honest where the methods differ on few images or none.
    """
    first, second = as_outcomes(correct), as_outcomes(baseline)
    check_paired(first, second)
    wins, losses = ((int(np.sum(side)) + 1) / (first.size + 2) for side in (first & ~second, second & ~first))
    half = -float(ndtri(tail)) * ((wins + losses - (wins - losses) ** 2) / (first.size + 2)) ** 0.5
    low, high = max(-1, wins - losses - half), min(1, wins - losses + half)
    return Estimate(100 * float(first.mean() - second.mean()), 100 * low, 100 * high, first.size)


def widened(gain: Estimate, images: int) -> Estimate:
    """A gain whose interval is no narrower than that of two methods which never differ on this many images.

    A sample's own spread cannot show a difference that never occurred.
    """
    least = paired_gain(np.ones(images), np.ones(images)).high
    return gain._replace(low=min(gain.low, gain.value - least), high=max(gain.high, gain.value + least))


def lead(correct: ArrayLike, others: Sequence[ArrayLike]) -> Estimate:
    """A method's gain over the best of several others.

    The lower bound is above zero only if it beats each of them. The upper bound is widened for their number
    (Bonferroni), since the best of many is partly lucky.
    """
    gains = [paired_gain(correct, other) for other in others]
    high = min(paired_gain(correct, other, 0.025 / len(others)).high for other in others)
    return Estimate(min(gain.value for gain in gains), min(gain.low for gain in gains), high, gains[0].n)


def images_needed(correct: ArrayLike, baseline: ArrayLike, gain: float) -> Estimate:
    """The sample that shows a true gain of this many points four times in five, if outcomes differ as often as here."""
    differ = accuracy(as_outcomes(correct) != as_outcomes(baseline))
    scale = float(100 * ((ndtri(0.975) + ndtri(0.8)) / gain) ** 2)
    value, low, high = (scale * max(share, abs(gain)) for share in differ[:3])  # no gain without as many differences
    return Estimate(value, low, high, differ.n)
