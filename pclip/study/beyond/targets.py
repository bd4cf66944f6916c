"""The targets that were set before the methods were chosen, and the row that answers each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pclip.study.results import NOT_RUN, select

TABLE, OURS, MEAN = "beyond", "pclip", "mean of backbones"
ALL_FACTORS, EXACT = "all 11 factors", "four factors exactly"
ONCE, CROPPED, BATCH = "one encoding", "four crops", "whole batch"
NAMES, DESCRIBED, IMAGES = "names", "descriptions", "unlabelled images"
EACH_BACKBONE = 75.0


@dataclass(frozen=True)
class Target:
    """`where` selects the row, whose value should be at least `least`."""

    question: str
    sees: str
    sources: str
    least: float
    where: dict[str, str]


def _imagenet(factor: str, method: str = OURS) -> dict[str, str]:
    return {"dataset": "imagenet", "method": method, "factor": factor, "metric": "gain"}


def _cub(factor: str) -> dict[str, str]:
    return {"dataset": "cub", "model": "ViT-B-32", "method": OURS, "factor": factor, "metric": "spearman"}


_BIRDS = {"dataset": "waterbirds", "model": MEAN, "method": OURS, "metric": "worst_group"}
_GAIN, _RANKING = "ImageNet: gain over one template", "CUB: Spearman with class accuracy"
TARGETS = [
    Target("Waterbirds: worst group, mean of the backbones", "species and scene names", "36.6 to 68.3", 80, _BIRDS),
    Target(
        "ImageNet: all 11 factors, gain over four exactly",
        "class names",
        "–",
        0,
        _imagenet(ALL_FACTORS, f"{OURS} over {EXACT}"),
    ),
    Target(_GAIN, "captions", "+1.8", 3.6, _imagenet(ONCE)),
    Target(_GAIN, "captions and four crops", "+1.8", 3.6, _imagenet(CROPPED)),
    Target(_GAIN, "captions, four crops and the unlabelled batch", "+1.8", 3.6, _imagenet(BATCH)),
    Target(_RANKING, "descriptions", "0.28", 0.65, _cub(DESCRIBED)),
    Target(_RANKING, "unlabelled images", "–", 0.92, _cub(IMAGES)),
]


def answered(results: pd.DataFrame) -> Iterator[tuple[Target, Any]]:
    """Each target that was measured, with its row."""
    for target in TARGETS:
        for row in select(results, table=TABLE, group="", **target.where).itertuples():
            if row.origin != NOT_RUN:
                yield target, row


def outcome(row: Any, least: float) -> str:
    """Whether the estimate reaches a target, and whether its whole interval does."""
    return "met" if row.low >= least else "met, within noise" if row.value >= least else "missed"
