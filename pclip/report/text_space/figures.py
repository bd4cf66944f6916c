"""The chapter's figures. Each shows one backbone's trial on CUB."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from torch import Tensor

from pclip.errors import PclipError
from pclip.report.figures import BLUE, GREY, RED, heatmap, panels, shared_legend
from pclip.report.wording import fine
from pclip.study import analogies
from pclip.study.class_scores import COMPACTNESS, CONSISTENCY, NEAREST, SCENES, variant
from pclip.study.results import one, select
from pclip.study.text_space import Trial

BEST: dict[str, Any] = {"color": BLUE, "marker": "o", "s": 14}
WORST: dict[str, Any] = {"color": RED, "marker": "x", "s": 20, "linewidths": 1}


def _plane(points: Tensor) -> tuple[Tensor, Tensor, float]:
    """The mean, the first two principal axes, [D, 2], and the per cent of the variance that they keep."""
    variances, axes = torch.linalg.eigh(points.T.cov())
    pair = axes[:, [-1, -2]]
    return points.mean(0), pair * pair.sum(0).sign(), float(100 * variances[-2:].sum() / variances.sum())


def _write_names(axes: Axes, names: Sequence[str], points: np.ndarray, others: np.ndarray, columns: int) -> None:
    """Each name near its point, where it covers no other name and the fewest of the `others`."""
    dots, boxes = axes.transLimits.transform(others), np.empty((0, 3))  # a box is its middle and half its width
    for name, point in zip(names, points, strict=True):
        (x, y), half = axes.transLimits.transform(point), 0.0044 * columns * len(name)
        steps = np.array(
            [(side * (half + 0.02), up) for side in (-1, -0.5, 0, 0.5, 1) for up in np.arange(-10, 11) / 40]
        )
        spots = np.clip(np.add(steps, (x, y)), (half + 0.01, 0.03), (0.99 - half, 0.97))
        covered = (np.abs(spots[:, None] - dots) < (half + 0.01, 0.035)).all(2).sum(1)
        apart = np.abs(spots[:, None] - boxes[:, :2])
        clashes = ((apart[..., 0] < half + boxes[:, 2]) & (apart[..., 1] < 0.048)).sum(1)
        spot = spots[np.argmin(100 * clashes + 3 * covered + 3 * np.abs(spots[:, 1] - y))]
        boxes = np.vstack([boxes, [*spot, half]])
        line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 2}
        axes.annotate(name, point, spot, "data", "axes fraction", line, ha="center", va="center", fontsize=7.5)


def clouds(trial: Trial, k: int) -> None:
    """The prompts of the best and worst k classes, in their own plane and in that of all classes."""
    if not 1 <= k <= 10:
        raise PclipError(f"k must be from 1 to 10, not {k}.")
    plain, described = trial.space.plain, trial.space.described(next(iter(trial.sets.values())))
    order = np.argsort(trial.accuracy, kind="stable").tolist()
    sides = {f"the {k} most accurate": (order[-k:], BEST), f"the {k} least accurate": (order[:k], WORST)}
    chosen, everything = order[-k:] + order[:k], torch.cat(list(described))
    with panels(1, 2, 4.4) as (figure, ((close, whole),)):
        views = [(close, "Close up", torch.cat([described[y] for y in chosen])), (whole, "Among all", everything)]
        for axes, title, points in views:
            mean, plane, kept = _plane(points)
            if axes is whole:
                axes.scatter(*((points - mean) @ plane).T, color="#cccccc", s=5, label="the other species")
            for label, (classes, style) in sides.items():
                axes.scatter(*((torch.cat([described[y] for y in classes]) - mean) @ plane).T, label=label, **style)
            middles = ((plain[chosen] - mean) @ plane).numpy()
            axes.scatter(*middles.T, color="black", marker="+", s=60, label="plain prompt")
            axes.set(title=title, xticks=[], yticks=[], xlabel=f"two principal axes, with {kept:.0f}% of the variance")
            axes.margins(0.08, 0.18)
            axes.autoscale_view()
            if axes is close:
                _write_names(
                    axes, [trial.space.classes[y] for y in chosen], middles, np.r_[middles, (points - mean) @ plane], 2
                )
        shared_legend(figure, whole)


def _scatter(trial: Trial, results: pd.DataFrame, scores: Sequence[tuple[str, str]], named: int) -> None:
    """Scores against accuracy. The classes furthest above and below each fitted line are named."""
    accuracy, sheet = 100 * trial.accuracy, trial.sheet
    with panels(1, len(scores), 3.7, sharey=True) as (_, (row,)):
        for axes, (name, used) in zip(row, scores, strict=True):
            values = trial.scores[name, used]
            line = np.polynomial.Polynomial.fit(values, accuracy, 1)
            order = np.argsort(accuracy - line(values))
            outliers = np.r_[order[:named], order[-named:]]
            axes.scatter(values, accuracy, s=12, color=BLUE, alpha=0.6, linewidths=0)
            axes.plot(*line.linspace(2), color="black", linewidth=1)
            found = one(results, dataset=sheet.dataset, model=sheet.model, method=name, factor=used, metric="spearman")
            axes.set(xlabel=name, ylim=(-14, 114), yticks=range(0, 101, 25))
            axes.set_title(f"Spearman {fine(found)}", fontweight="normal", fontsize=9)
            axes.locator_params("x", nbins=4)
            axes.autoscale_view()
            dots = np.c_[values, accuracy]
            _write_names(axes, [trial.space.classes[y] for y in outliers], dots[outliers], dots, len(scores))
        row[0].set_ylabel(f"accuracy of {sheet.model} (%)")


def own_structure(trial: Trial, results: pd.DataFrame) -> None:
    used = variant(next(iter(trial.sets)), True)
    _scatter(trial, results, [(COMPACTNESS, used), *((name, "") for name in SCENES)], 1)


def relations(trial: Trial, results: pd.DataFrame) -> None:
    _scatter(trial, results, [(NEAREST, ""), (CONSISTENCY, variant(next(iter(trial.sets)), True))], 2)


def analogy(results: pd.DataFrame) -> None:
    rows = select(results, method=list(analogies.ANALOGIES), metric="score", model=results["model"].iloc[0])
    cosines = rows["value"].to_numpy().reshape(len(analogies.ANALOGIES), -1)
    title = f"Cosine × 100 to each bare word, for {rows['model'].iloc[0]}"
    heatmap(cosines, list(analogies.ANALOGIES), analogies.QUERY_WORDS, title)
