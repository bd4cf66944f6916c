"""The chapter's figures."""

from itertools import chain, cycle
from typing import Any

import numpy as np
import pandas as pd

from pclip.datasets.celeba import RARE
from pclip.report.figures import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, intervals, panels, shared_legend
from pclip.report.robustness.rows import by_group, cells, lines, measured, protocols
from pclip.report.scoreboard import METRIC_NAMES
from pclip.study.claims import covers
from pclip.study.groups import LEVELS, MEANINGLESS, PERCEPTION
from pclip.study.results import GAINS, distinct, select
from pclip.study.robustness import KNOWN, SWEEP, WRONG
from pclip.study.waterbirds import MINORITY

PLAIN_STYLE: dict[str, Any] = {"color": GREY}
FACTOR_STYLES: list[dict[str, Any]] = [
    {"color": color, "marker": marker} for color, marker in zip([BLUE, ORANGE, GREEN, PINK], "s^Dv", strict=True)
]


def groups(results: pd.DataFrame) -> None:
    """Each group's accuracy, before and after."""
    found = by_group(results, metric="accuracy")
    models, names, methods = distinct(found, "model"), distinct(found, "group"), lines(results)
    with panels(1, len(models), 3.4, sharey=True) as (figure, grid):
        for axes, model in zip(grid[0], models, strict=True):
            offsets, styles = np.linspace(-0.25, 0.25, len(methods)), chain([PLAIN_STYLE], cycle(FACTOR_STYLES))
            for offset, (label, columns), style in zip(offsets, methods.items(), styles, strict=False):
                intervals(
                    axes, select(found, model=model, **columns), np.arange(len(names)) + offset, label=label, **style
                )
            for i in np.flatnonzero(np.isin(names, [*MINORITY, RARE])):
                axes.axhspan(i - 0.48, i + 0.48, color="#f1f1f1", zorder=0)
            axes.set(
                title=model,
                xlim=(0 if found["low"].min() < 50 else 50, 103),
                ylim=(len(names) - 0.5, -0.5),
                xlabel="accuracy (%)",
            )
            axes.set_yticks(range(len(names)), names)
            axes.grid(axis="x")
        shared_legend(figure, grid[0, 0], 3)


def controls(results: pd.DataFrame) -> None:
    """PerceptionCLIP's gains beside those of its controls."""
    found = measured(results, metric=GAINS)
    models = distinct(found, "model")
    kinds: list[tuple[str, str, str, dict[str, Any]]] = [
        (f"{method}, {factor}", method, factor, style | fill)
        for factor, style in zip(distinct(found, "factor"), cycle(FACTOR_STYLES))
        for method, fill in [(PERCEPTION, {}), (MEANINGLESS, {"markerfacecolor": "white"})]
    ]
    kinds += [(KNOWN, KNOWN, "", {"color": GREEN}), (WRONG, WRONG, "", {"color": RED, "marker": "X"})]
    with panels(2, len(models), 2 + 0.55 * len(kinds), sharey=True, sharex="row") as (figure, grid):
        figure.set_layout_engine("constrained", hspace=0.08)
        for row, metric in zip(grid, reversed(GAINS), strict=True):
            for axes, model in zip(row, models, strict=True):
                for i, (_, method, factor, style) in enumerate(kinds):
                    intervals(
                        axes, select(found, model=model, method=method, factor=factor, metric=metric), [i], **style
                    )
                axes.axvline(0, color="black", linewidth=0.8)
                axes.set(
                    title=model,
                    xlabel=METRIC_NAMES[metric].replace("gain in ", "points gained in\n"),
                    ylim=(len(kinds) - 0.5, -0.5),
                )
                axes.set_yticks(range(len(kinds)), [label for label, *_ in kinds])
                axes.grid()


def distance_to_paper(results: pd.DataFrame) -> None:
    """How far each protocol's cells fall from Table 7's."""
    names = protocols(results)
    with panels(1, 1, 3.6) as (figure, ((axes,),)):
        for i, protocol in enumerate(names):
            found = cells(results, protocol)
            for metric, offset, color, marker in zip(LEVELS, (-0.15, 0.15), (SKY, RED), "oD", strict=True):
                rows = select(found, metric=metric)
                label = None if i else METRIC_NAMES[metric]
                differences = rows["value"] - rows["published"]
                axes.scatter(
                    differences, np.full(len(rows), i + offset), c=color, marker=marker, alpha=0.75, label=label
                )
            note = f"{covers(found).sum()} of {len(found)} intervals\nhold the paper's"
            axes.text(1.01, i, note, transform=axes.get_yaxis_transform(), va="center")
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set(
            xlabel="ours minus the paper's (points), one dot for each cell of Table 7", ylim=(len(names) - 0.5, -0.5)
        )
        axes.set_yticks(range(len(names)), names)
        axes.grid(axis="x")
        shared_legend(figure, axes)


def sweep(results: pd.DataFrame) -> None:
    """The gains against temperature."""
    found = measured(results, method=SWEEP)
    models = distinct(found, "model")
    with panels(2, len(models), 4.6, sharex=True, sharey="row") as (figure, grid):
        for row, metric in zip(grid, reversed(GAINS), strict=True):
            for axes, model in zip(row, models, strict=True):
                for factor, style in zip(distinct(found, "factor"), cycle(FACTOR_STYLES)):
                    rows = select(found, model=model, factor=factor, metric=metric)
                    intervals(axes, rows, rows["temperature"], vertical=True, linestyle="-", label=factor, **style)
                axes.axhline(0, color="black", linewidth=0.8)
                axes.set_xscale("log")
                axes.set_xticks(rows["temperature"], [f"{t:g}" for t in rows["temperature"]])
                axes.minorticks_off()
                axes.grid(axis="y")
            row[0].set_ylabel(f"{METRIC_NAMES[metric]}\n(points)")
        for top, bottom, model in zip(*grid, models, strict=True):
            top.set_title(model)
            bottom.set_xlabel("temperature")
        shared_legend(figure, grid[0, 0])
