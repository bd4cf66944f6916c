"""One estimate from those of several data sets, which share no images."""

from collections.abc import Sequence

import numpy as np

from pclip.errors import PclipError
from pclip.stats.estimates import Estimate
from pclip.stats.means import t_mean


def over_these_sets(each: Sequence[Estimate]) -> Estimate:
    """The mean of the sets' values. Its interval covers the choice of images and draws, and not the choice of sets."""
    values, low, high, sizes = _columns(each)
    centre, half = float(values.mean()), float(np.linalg.norm(high - low)) / 2 / len(values)
    return Estimate(centre, centre - half, centre + half, int(sizes.sum()))


def over_such_sets(each: Sequence[Estimate]) -> Estimate:
    """The same mean, if the sets are a sample of others like them. Its interval is Student's, from their spread.

    A few sets may agree by luck, so it is never narrower than that of `over_these_sets`.
    """
    these, spread = over_these_sets(each), t_mean(_columns(each)[0])
    return these._replace(low=min(these.low, spread.low), high=max(these.high, spread.high))


def _columns(each: Sequence[Estimate]) -> np.ndarray:
    if len(each) < 2:
        raise PclipError(f"Pooling needs two data sets or more, not {len(each)}.")
    return np.array([(one.value, one.low, one.high, one.n) for one in each], float).T
