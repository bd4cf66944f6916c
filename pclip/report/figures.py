"""The book's look, and the kinds of figure that chapters share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from IPython.display import Image, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL.Image import Image as Photo

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777"
WIDTH, DPI = 8.0, 170
STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "text.parse_math": False,  # users' names stay text
}


@contextmanager
def panels(rows: int, columns: int, height: float, **options: Any) -> Iterator[tuple[Figure, np.ndarray]]:
    """A figure and its grid of axes, shown when the block ends. It is on white, so it reads in dark mode too."""
    with mpl.rc_context(STYLE):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        yield figure, figure.subplots(rows, columns, squeeze=False, **options)
        saved = BytesIO()
        figure.savefig(saved, format="png", dpi=DPI, facecolor="white")
    display(Image(saved.getvalue()))


def intervals(axes: Axes, rows: pd.DataFrame, positions: ArrayLike, vertical: bool = False, **style: Any) -> None:
    """Results as points with their intervals."""
    spread = np.maximum([rows["value"] - rows["low"], rows["high"] - rows["value"]], 0)
    style = {"marker": "o", "markersize": 5, "linestyle": "none", "elinewidth": 1.4, **style}
    if vertical:
        axes.errorbar(positions, rows["value"], yerr=spread, **style)
    else:
        axes.errorbar(rows["value"], positions, xerr=spread, **style)


def forest(axes: Axes, series: Mapping[str, tuple[pd.DataFrame, dict[str, Any]]], reference: float | None = 0) -> None:
    """A line for each factor, with each labelled series' rows as intervals, and the paper's figures as crosses."""
    names = list(dict.fromkeys(name for rows, _ in series.values() for name in rows["factor"]))
    offsets = (np.arange(len(series)) - (len(series) - 1) / 2) * 0.8 / len(series)
    paper = []
    for offset, (label, (rows, style)) in zip(offsets, series.items(), strict=True):
        positions = np.array([names.index(name) for name in rows["factor"]]) + offset
        intervals(axes, rows, positions, label=label, **style)
        paper += [point for point in zip(rows["published"], positions, strict=True) if pd.notna(point[0])]
    if paper:
        axes.plot(*zip(*paper, strict=True), "x", color="black", markersize=5, zorder=3, label="the paper")
    if reference is not None:
        axes.axvline(reference, color="black", linewidth=0.8)
    for i in range(0, len(names), 2):
        axes.axhspan(i - 0.5, i + 0.5, color="#f4f4f4", zorder=0)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x")


def picture(axes: Axes, photo: ArrayLike | Photo, title: str) -> None:
    axes.imshow(np.asarray(photo))
    axes.set_title(title, fontweight="normal", fontsize=9)
    axes.set_axis_off()


def shared_legend(figure: Figure, axes: Axes, columns: int = 4) -> None:
    """One legend above all the panels, from the labels in `axes`."""
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=columns)


def probabilities(photo: Photo, names: Sequence[str], bars: Mapping[str, ArrayLike]) -> None:
    """A photograph beside distributions over `names`, each under its title."""
    with panels(1, 1 + len(bars), 2.3) as (_, grid):
        first, *others = grid[0]
        picture(first, photo, "")
        for axes, (title, values) in zip(others, bars.items(), strict=True):
            drawn = axes.barh(range(len(names)), 100 * np.asarray(values), color=BLUE, tick_label=names)
            axes.bar_label(drawn, fmt="%.1f", padding=3)
            axes.set(title=title, xlim=(0, 125), xticks=[0, 50, 100], xlabel="probability (%)")
            axes.invert_yaxis()


def heatmap(values: ArrayLike, rows: Sequence[str], columns: Sequence[str], title: str) -> None:
    """A small matrix with its numbers written in."""
    matrix = np.asarray(values)
    with panels(1, 1, 0.9 + 0.42 * len(rows)) as (_, ((axes,),)):
        shades = axes.imshow(matrix, cmap="Blues", aspect="auto")
        for (i, j), value in np.ndenumerate(matrix):
            axes.text(
                j, i, f"{value:.1f}", ha="center", va="center", color="white" if shades.norm(value) > 0.6 else "k"
            )
        axes.set_xticks(range(len(columns)), columns)
        axes.set_yticks(range(len(rows)), rows)
        axes.set_title(title)
        axes.spines[:].set_visible(False)
