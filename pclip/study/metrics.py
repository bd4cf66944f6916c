"""The one rule for each kind of interval: from outcomes to an estimate of a metric, or of a paired gain in it."""

from typing import Any

import numpy as np

from pclip import stats
from pclip.errors import PclipError, unknown
from pclip.study.data import Data
from pclip.study.outcomes import Outcomes

GAINS = {
    "accuracy": "gain",
    "worst_group": "worst_group_gain",
    "balanced_accuracy": "balanced_gain",
    "roc_area": "roc_area_gain",
    "smoothed_accuracy": "smoothed_gain",
    "score": "score_gain",
    "gap": None,
}
NEEDS = {"roc_area": "margins", "smoothed_accuracy": "margins", "score": "scores"}  # the others need `correct`
SMOOTHING = 0.25  # the widest that we tried whose intervals keep their coverage, as the tables chapter shows


def check(metric: str, data: Data) -> None:
    if metric not in GAINS:
        raise unknown("metric", metric, GAINS)
    if metric in ("worst_group", "balanced_accuracy", "gap") and data.groups is None:
        raise PclipError(f"{metric} needs groups, and {data.name} has none. data.grouped() makes each class one.")
    if metric == "roc_area" and not data.has_hard_groups:
        raise PclipError(f"roc_area is between the two hard groups of Waterbirds, which {data.name} does not have.")


def applies(metric: str, outcomes: Outcomes) -> bool:
    """False for a method that was run, and has no such metric."""
    return outcomes.correct is None or NEEDS.get(metric, "correct") in outcomes.arrays()


def estimate(metric: str, data: Data, of: Outcomes, over: Outcomes | None, seed: int) -> stats.Estimate | None:
    """A method's metric, or its gain `over` another method. None if either was not run."""
    sides = [of] if over is None else [of, over]
    arrays: list[Any] = [getattr(side, NEEDS.get(metric, "correct")) for side in sides]
    if any(array is None for array in arrays):
        return None
    groups: Any = data.groups
    if metric == "gap":
        return stats.worst_group_gap(arrays[0], groups, seed, data.population)
    if metric == "worst_group":
        if over is None:
            return stats.worst_group_accuracy(arrays[0], groups, seed)
        return stats.worst_group_gain(arrays[0], arrays[1], groups, seed)
    if metric == "roc_area":
        return _roc_area(arrays, groups, data.hard_groups, seed)
    if metric == "score":
        return _mean_or_gain([*map(_over_members, arrays)], seed)
    if metric == "smoothed_accuracy":
        arrays = [stats.smoothed(array, SMOOTHING) for array in arrays]
    weights = None if metric == "balanced_accuracy" else data.population
    strata = groups if weights or metric == "balanced_accuracy" else None
    if strata is None and all(array.ndim == 1 and array.dtype == bool for array in arrays):
        return stats.accuracy(arrays[0]) if over is None else stats.paired_gain(arrays[0], arrays[1])
    first, *second = map(_over_members, arrays)
    if over is None:
        return stats.mean_accuracy(first, seed, strata, weights)
    return stats.mean_gain(first, second[0], seed, strata, weights)


def _over_members(values: np.ndarray) -> np.ndarray:
    """[draws, images], whether or not there are draws or members."""
    return np.array(values, float, ndmin=3).mean(0)


def _roc_area(margins: list[np.ndarray], groups: np.ndarray, hard: tuple[str, ...], seed: int) -> stats.Estimate:
    """With two classes, one class's margin is minus the other's, so the margins order both groups on one scale."""
    within = np.isin(groups, hard)
    positive = groups[within] == hard[1]
    values = [_over_members(stats.roc_values(np.where(positive, 1, -1) * x[..., within], positive)) for x in margins]
    return _mean_or_gain(values, seed, positive)


def _mean_or_gain(values: list[np.ndarray], seed: int, groups: np.ndarray | None = None) -> stats.Estimate:
    return stats.mean(values[0] if len(values) == 1 else stats.differences(*values), seed, groups)
