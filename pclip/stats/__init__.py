"""Accuracies, means, paired differences and correlations, each with a 95% interval. Shares are in per cent."""

from pclip.stats.bootstrap import Bootstrap, Metric, average, gap, worst_group
from pclip.stats.correlations import correlation, mean_correlation, noise_ceiling, permutation_p, spearman_gain
from pclip.stats.estimates import Estimate
from pclip.stats.means import (
    differences,
    mean,
    mean_accuracy,
    mean_gain,
    ratio,
    roc_influence,
    roc_placements,
    roc_values,
    smoothed,
    t_mean,
)
from pclip.stats.sets import over_such_sets, over_these_sets
from pclip.stats.shares import accuracy, images_needed, lead, paired_gain, widened
from pclip.stats.worst import worst_group_accuracy, worst_group_gain, worst_group_gap

__all__ = [
    "Bootstrap",
    "Estimate",
    "Metric",
    "accuracy",
    "average",
    "correlation",
    "differences",
    "gap",
    "images_needed",
    "lead",
    "mean",
    "mean_accuracy",
    "mean_correlation",
    "mean_gain",
    "noise_ceiling",
    "over_such_sets",
    "over_these_sets",
    "paired_gain",
    "permutation_p",
    "ratio",
    "roc_influence",
    "roc_placements",
    "roc_values",
    "smoothed",
    "spearman_gain",
    "t_mean",
    "widened",
    "worst_group",
    "worst_group_accuracy",
    "worst_group_gain",
    "worst_group_gap",
]
