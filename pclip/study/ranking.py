"""From a score for each class to rows that say how well it predicts the classes' accuracies."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from torch import Tensor

from pclip import stats
from pclip.errors import PclipError
from pclip.study.comparison import measured
from pclip.study.data import Data
from pclip.study.results import as_table

FEWEST_CLASSES = 10


def class_accuracy(data: Data, prompts: Tensor) -> np.ndarray:
    """Each class's accuracy with these prompts, from 0 to 1. It is NaN for a class with fewer than two images."""
    right = (data.embeddings @ prompts.T).argmax(1).numpy() == data.labels
    counts = np.bincount(data.labels, minlength=len(prompts))
    if np.sum(counts >= 2) < FEWEST_CLASSES:
        raise PclipError(f"Correlations need {FEWEST_CLASSES} classes of two images or more, unlike {data.name}.")
    return np.bincount(data.labels, right, len(prompts)) / np.where(counts >= 2, counts, np.nan)


def correlate(
    data: Data,
    accuracy: np.ndarray,
    scores: Mapping[Any, ArrayLike],
    metrics: Sequence[str] = ("pearson", "pearson_p", "spearman", "spearman_p"),
    given: ArrayLike | None = None,
    seed: int = 0,
    **columns: Any,
) -> pd.DataFrame:
    """Each score's correlations with the accuracies that are not NaN. `partial_spearman` holds `given` fixed."""
    known = ~np.isnan(accuracy)

    def estimate(metric: str, values: ArrayLike) -> stats.Estimate:
        pair, ranks = (np.asarray(values)[known], accuracy[known]), "spearman" in metric
        if metric.endswith("_p"):
            return stats.permutation_p(*pair, ranks, seed)
        return stats.correlation(*pair, ranks, np.asarray(given)[known] if metric == "partial_spearman" else None, seed)

    tables = [
        measured(data, metric, {name: estimate(metric, values) for name, values in scores.items()}, **columns)
        for metric in metrics
    ]
    return as_table(pd.concat(tables))
