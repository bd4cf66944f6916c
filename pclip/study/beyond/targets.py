"""The targets that were set before the methods were chosen, and the row that answers each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pclip.study.results import NOT_RUN, select

TABLE, OURS = "beyond", "pclip"
MEAN, LOWEST = "mean of backbones", "lowest backbone"
CHOSEN, HELD_OUT = "half used to choose", "other half"
ADDITIVE, ALL_FACTORS, EXACT = "additive", "all 11 factors", "four factors exactly"
ONCE, CROPPED, BATCH = "one encoding", "four crops", "whole batch"
NAMES, DESCRIBED, IMAGES = "names", "descriptions", "unlabelled images"
EACH_BACKBONE = 75.0


@dataclass(frozen=True)
class Target:
    """`where` selects the row, whose value should be at least `least`."""

    question: str
    measure: str
    sources: str
    least: float
    where: dict[str, str]


def _imagenet(factor: str, method: str = OURS) -> dict[str, str]:
    return {"dataset": "imagenet", "method": method, "factor": factor, "metric": "gain"}


def _birds(model: str, metric: str = "worst_group") -> dict[str, str]:
    return {"dataset": "waterbirds", "model": model, "method": OURS, "metric": metric}


def _cub(factor: str) -> dict[str, str]:
    where = {"dataset": "cub", "model": "ViT-B-32", "group": HELD_OUT}
    return where | {"method": OURS, "factor": factor, "metric": "spearman"}


_BIRDS, _GAIN = "Waterbirds, given the names of species and scenes", "ImageNet: the gain over one template"
_RANKING = "CUB: Spearman's correlation with class accuracy, on held-out species"
TARGETS = [
    Target(_BIRDS, "worst group, mean of the backbones", "50.9", 80, _birds(MEAN)),
    Target(_BIRDS, "worst group, lowest backbone", "36.6", EACH_BACKBONE, _birds(LOWEST)),
    Target(_BIRDS, "gain in the average, lowest backbone", "–", 0, _birds(LOWEST, "gain")),
    Target(
        "ImageNet: all 11 factors at once",
        "gain over four factors exactly",
        "–",
        0,
        _imagenet(ALL_FACTORS, f"{ADDITIVE} over {EXACT}"),
    ),
    Target(_GAIN, "with captions and one crop", "+1.8", 3.6, _imagenet(ONCE)),
    Target(_GAIN, "with captions and four crops", "+1.8", 3.6, _imagenet(CROPPED)),
    Target(_GAIN, "with those and the whole unlabelled batch", "+1.8", 3.6, _imagenet(BATCH)),
    Target(_RANKING, "from text alone", "0.28", 0.65, _cub(DESCRIBED)),
    Target(_RANKING, "from unlabelled images", "–", 0.92, _cub(IMAGES)),
]


def answered(results: pd.DataFrame) -> Iterator[tuple[Target, Any]]:
    """Each target that has a row, with that row."""
    for target in TARGETS:
        for row in select(results, table=TABLE, **{"group": ""} | target.where).itertuples():
            yield target, row


def outcome(row: Any, least: float) -> str:
    """Whether the estimate reaches a target, and whether its whole interval does."""
    if row.origin == NOT_RUN:
        return NOT_RUN
    return "met" if row.low >= least else "met, within noise" if row.value >= least else "missed"
