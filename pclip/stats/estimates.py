"""`Estimate`, and what the kinds of interval share: checks of their input, resampling and noise."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from pclip.errors import PclipError

RESAMPLES = 4000


class Estimate(NamedTuple):
    """A measurement, its 95% interval and its sample size."""

    value: float
    low: float
    high: float
    n: int


def as_outcomes(correct: ArrayLike, axes: int = 1) -> np.ndarray:
    """Booleans, from values that are all true or false, on at most this many axes. The last axis is the images."""
    values = np.asarray(correct)
    if not values.size:
        raise PclipError("There are no images to score.")
    if values.dtype != bool and not np.isin(values, (0, 1)).all():
        odd = values[~np.isin(values, (0, 1))].tolist()[0]
        raise PclipError(f"An outcome must be true or false, not {odd!r}. Give `predictions == labels`.")
    if not 1 <= values.ndim <= axes:
        raise PclipError(
            f"Give one outcome for each image, not an array of shape {list(values.shape)}. Draws share their images, "
            "so they are no larger sample: `mean` and `mean_gain` allow for that."
        )
    return values.astype(bool)


def as_values(values: ArrayLike) -> np.ndarray:
    """Finite floats, of which there are some."""
    numbers = np.asarray(values, float)
    if not numbers.size:
        raise PclipError("There are no images to score.")
    if not np.isfinite(numbers).all():
        raise PclipError("Some of the values are missing or infinite.")
    return numbers


def check_paired(*sides: np.ndarray) -> None:
    """Refuse arrays whose last axes differ in length."""
    if len(sizes := sorted({side.shape[-1] for side in sides})) > 1:
        raise PclipError(f"These must be given for the same images, and not for {sizes[0]:,} and for {sizes[-1]:,}.")


def generator(seed: int, *stream: int) -> np.random.Generator:
    if seed < 0:
        raise PclipError(f"The seed must be 0 or more, not {seed}.")
    return np.random.default_rng([seed, *stream] if stream else seed)


@lru_cache(maxsize=64)
def student_noise(freedom: int, seed: int, stream: int) -> np.ndarray:
    """Evenly spaced quantiles of Student's t, shuffled, so that one source of noise alone gives the exact interval."""
    return generator(seed, stream).permutation(stdtrit(freedom, np.linspace(0, 1, RESAMPLES + 1).clip(1e-9, 1 - 1e-9)))


def draw_noise(by_draw: np.ndarray, seed: int) -> np.ndarray:
    """How far the mean of a few random draws may be from the mean of all possible ones: [1 + RESAMPLES].

    This is Student's distribution, since a bootstrap of so few values is too narrow.
    """
    if len(by_draw) < 2:
        return np.zeros(RESAMPLES + 1)
    return by_draw.std(ddof=1) / len(by_draw) ** 0.5 * student_noise(len(by_draw) - 1, seed, 1)


def percentiles(values: np.ndarray, n: int) -> Estimate:
    """From a statistic of the sample itself, followed by that of each resample."""
    low, high = np.percentile(values[1:], [2.5, 97.5]).tolist()
    return Estimate(float(values[0]), low, high, n)


def resampled_shares(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each kind of item's share of the sample itself, then of each resample: [1 + RESAMPLES, kinds]."""
    total = counts.sum()
    return np.vstack([counts, rng.multinomial(total, counts / total, RESAMPLES)]) / total


def resampled_means(outcomes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[methods, images] to [1 + RESAMPLES, methods].

    Images with the same outcomes are interchangeable, so it is enough to draw how many of each pattern there are.
    """
    patterns, counts = np.unique(outcomes, axis=1, return_counts=True)
    return resampled_shares(counts, rng) @ patterns.T.astype(float)
