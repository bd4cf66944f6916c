"""The book's look, and the kinds of figure that chapters share. Figures are narrow, so that they read on a phone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import cycle
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from IPython.display import Image, display
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL.Image import Image as Photo

from pclip.report.tables import Columns, label

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#777777"
MARKS = [(BLUE, "s"), (RED, "v"), (SKY, "P"), ("black", "*"), (GREEN, "D"), (PINK, "X"), (ORANGE, "^")]
OWN_MARKS = {"plain CLIP": (GREY, "o"), "no inference": MARKS[4], "irrelevant words": MARKS[5], "gibberish": MARKS[6]}
WIDTH, DPI, PIXELS = 5.2, 230, 600
STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.labelsize": 10,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "legend.columnspacing": 1.0,
    "legend.handletextpad": 0.3,
    "text.parse_math": False,  # users' names stay text
}


@contextmanager
def panels(alt: str, count: int = 1, columns: int = 1, height: float = 3, **options: Any) -> Iterator[list[Axes]]:
    """The axes of a figure, which is shown when the block ends. Whatever has a label joins one legend on top.

    `alt` describes the figure to a reader who cannot see it. It is on white, so it reads in dark mode too.
    """
    with mpl.rc_context(STYLE):
        figure, columns = Figure(figsize=(WIDTH, height), layout="constrained"), min(columns, count)
        grid = list(figure.subplots(math.ceil(count / columns), columns, squeeze=False, **options).flat)
        for unused in grid[count:]:
            unused.set_axis_off()
        yield grid[:count]
        entries = {name: mark for axes in grid for mark, name in zip(*axes.get_legend_handles_labels(), strict=True)}
        if entries:
            across = max(1, 60 // (5 + max(map(len, entries))))
            figure.legend(entries.values(), entries, loc="outside upper center", ncols=across)
        saved = BytesIO()
        figure.savefig(saved, format="png", dpi=DPI, facecolor="white")
    display(Image(saved.getvalue(), width=PIXELS, alt=alt))


def forest(
    rows: pd.DataFrame,
    axis: str,
    down: Columns = "factor",
    by: Columns = "method",
    split: Columns = (),
    reference: float | None = 0,
    same_scale: bool = True,
) -> None:
    """Results as points with their 95% intervals, and the source's figures as crosses.

    There is a line for each value of `down`, a colour for each of `by`, and a panel for each of `split`.
    """
    if not len(rows := rows.dropna(subset="value")):
        return
    rows = rows.assign(down=label(rows, down), by=label(rows, by), split=label(rows, split))
    lines, series, titles = (list(rows[name].unique()) for name in ("down", "by", "split"))
    others = cycle(MARKS)
    marks = {name: OWN_MARKS.get(name) or next(others) for name in series}
    each = rows.groupby(["split", "down"]).size().max()  # points on one line
    height = 0.9 + math.ceil(len(titles) / 2) * (
        0.45 + len(lines) * max(0.36 if max(map(len, lines)) > 20 else 0.26, 0.11 * each)
    )
    with panels(f"A chart of {axis}", len(titles), 2, height, sharey=True, sharex=same_scale) as grid:
        for axes, (title, panel) in zip(grid, rows.groupby("split", sort=False), strict=True):
            for i, name in enumerate(series):
                some, (colour, marker) = panel[panel["by"] == name], marks[name]
                y = some["down"].map(lines.index).to_numpy(float) + (each > 1) * (
                    i - (len(series) - 1) / 2
                ) * 0.8 / len(series)
                spread = np.maximum([some["value"] - some["low"], some["high"] - some["value"]], 0)
                legend = None if by == down else name or None
                axes.errorbar(some["value"], y, None, spread, marker, color=colour, ms=4.5, lw=1.3, label=legend)
                if some["published"].notna().any():
                    axes.plot(some["published"], y, "x", color="black", ms=5, zorder=3, label="the source")
            if reference is not None:
                axes.axvline(reference, color="black", linewidth=0.8)
            for i in range(0, len(lines), 2):
                axes.axhspan(i - 0.5, i + 0.5, color="#f4f4f4", zorder=0)
            axes.set_yticks(range(len(lines)), [fill(line, 20) for line in lines])
            axes.set(ylim=(len(lines) - 0.5, -0.5), title=fill(title, 22 if len(titles) > 1 else 40))
            axes.tick_params(labelbottom=True)
            axes.grid(axis="x")
        grid[0].figure.supxlabel(fill(axis, 64))


def picture(axes: Axes, photo: ArrayLike | Photo, title: str) -> None:
    axes.imshow(np.asarray(photo))
    axes.set_title(title, fontweight="normal")
    axes.set_axis_off()


def pictures(photos: Mapping[str, Any], alt: str, columns: int = 4) -> None:
    """Square pictures under their titles."""
    with panels(alt, len(photos), columns, math.ceil(len(photos) / columns) * (WIDTH / columns + 0.22)) as grid:
        for axes, (title, photo) in zip(grid, photos.items(), strict=True):
            picture(axes, photo, title)


def probabilities(names: Sequence[str], bars: Mapping[str, ArrayLike]) -> None:
    """Distributions over `names`, each under its title."""
    alt = f"Bar charts of probabilities: {', '.join(bars)}"
    with panels(alt, len(bars), 2, 0.9 + 0.28 * len(names), sharey=True) as grid:
        for axes, (title, values) in zip(grid, bars.items(), strict=True):
            drawn = axes.barh(range(len(names)), 100 * np.asarray(values), color=BLUE, tick_label=names)
            axes.bar_label(drawn, fmt="%.1f", padding=3)
            axes.set(title=title, xlim=(0, 125), xticks=[0, 50, 100], xlabel="probability (%)")
        grid[0].invert_yaxis()


def heatmap(values: ArrayLike, rows: Sequence[str], columns: Sequence[str], title: str) -> None:
    """A small matrix with its numbers written in."""
    matrix = np.asarray(values)
    with panels(title, height=0.9 + 0.36 * len(rows)) as (axes,):
        shades = axes.imshow(matrix, cmap="Blues", aspect="auto")
        for (i, j), value in np.ndenumerate(matrix):
            colour = "white" if np.asarray(shades.norm(value)) > 0.6 else "black"
            axes.text(j, i, f"{value:.1f}", ha="center", va="center", color=colour)
        axes.set_xticks(range(len(columns)), columns)
        axes.set_yticks(range(len(rows)), rows)
        axes.set_title(title)
        axes.spines[:].set_visible(False)
