"""The chapter's figures."""

import math
from typing import Any

import numpy as np
import pandas as pd

from pclip.report.figures import BLUE, GREY, ORANGE, RED, forest, panels, shared_legend
from pclip.study.factor_inference import ALTERED, METHODS, UNALTERED, LogOdds
from pclip.study.results import select

STYLES: list[dict[str, Any]] = [{"color": BLUE, "marker": "s"}, {"color": ORANGE, "marker": "^"}]


def _both(results: pd.DataFrame, metric: str) -> dict[str, tuple[pd.DataFrame, dict[str, Any]]]:
    rows = select(results, metric=metric, group="")
    return {method: (select(rows, method=method), style) for method, style in zip(METHODS, STYLES, strict=True)}


def _height(results: pd.DataFrame) -> float:
    return 1.4 + 0.3 * results["factor"].nunique()


def table_4(results: pd.DataFrame) -> None:
    with panels(1, 1, _height(results)) as (figure, ((axes,),)):
        forest(axes, _both(results, "accuracy"), 50)
        axes.set_xlabel("accuracy (%), where a coin gets 50")
        shared_legend(figure, axes)


def hidden(results: pd.DataFrame) -> None:
    """How well the odds separate the two kinds of image, and how far the decision leans."""
    with panels(1, 2, _height(results), sharey=True) as (figure, ((left, right),)):
        forest(left, _both(results, "roc_area"), 50)
        forest(right, _both(results, "bias"))
        left.set(title="Separation", xlabel="ROC area (%)")
        right.set(title="Bias", xlabel="share called altered, minus 50 (points)", xlim=(-52, 52))
        shared_legend(figure, left)


def distributions(odds: LogOdds, method: str) -> None:
    """Each factor's log odds on the unaltered and the altered images."""
    chosen = {factor: each for (factor, name), each in odds.items() if name == method}
    columns = min(5, len(chosen))
    rows = math.ceil(len(chosen) / columns)
    with panels(rows, columns, 0.9 + 1.3 * rows) as (figure, grid):
        for axes, (factor, each) in zip(grid.flat, chosen.items(), strict=False):
            for values, label, color in zip(each, (UNALTERED, ALTERED), (GREY, RED), strict=True):
                axes.hist(values, np.histogram_bin_edges(each, 40), color=color, alpha=0.6, label=label)
            axes.axvline(0, color="black", linewidth=1)
            axes.set(title=factor, yticks=[])
            axes.spines["left"].set_visible(False)
        for axes in grid.flat[len(chosen) :]:
            axes.set_axis_off()
        figure.supxlabel(f"log odds of “altered”, {method}. CLIP says “altered” to the right of the line.", fontsize=10)
        shared_legend(figure, grid[0, 0])
