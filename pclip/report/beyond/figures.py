"""The chapter's figures."""

import numpy as np
import pandas as pd
from PIL.Image import Image

from pclip.encode import pixels
from pclip.report.beyond.tables import METHODS, backbones
from pclip.report.figures import BLUE, GREY, ORANGE, SKY, intervals, panels, picture, shared_legend
from pclip.study.beyond.targets import EACH_BACKBONE
from pclip.study.results import select

SIZE = 224


def worst_groups(results: pd.DataFrame) -> None:
    rows = select(results, dataset="waterbirds", group="", metric=["worst_group", "accuracy"])
    models = backbones(rows)
    titles = {"worst_group": "Waterbirds: the worst group", "accuracy": "The average"}
    with panels(1, 2, 3.4, sharey=True) as (figure, (row,)):
        for axes, (metric, title) in zip(row, titles.items(), strict=True):
            for i, ((method, label), colour) in enumerate(zip(METHODS.items(), (GREY, ORANGE, SKY, BLUE), strict=True)):
                found, positions = (
                    select(rows, method=method, metric=metric, model=models),
                    np.arange(len(models)) + (i - 1.5) / 5,
                )
                axes.bar(positions, found["value"], 0.19, color=colour, label=label)
                intervals(axes, found, positions, vertical=True, color="black", marker="", elinewidth=1)
            axes.set(title=title, ylim=(0, 100))
            axes.set_xticks(range(len(models)), models)
            axes.grid(axis="y")
        row[0].axhline(EACH_BACKBONE, color="black", linestyle=":", linewidth=1, label="target")
        row[0].set_ylabel("accuracy (%)")
        shared_legend(figure, row[0], 5)


def crops(photo: Image) -> None:
    views = {"CLIP's own": pixels.zoomed(photo, SIZE, 1.0)} | {
        name: view(photo, SIZE) for name, view in pixels.VIEWS.items()
    }
    with panels(1, len(views), 2.25) as (_, (row,)):
        for axes, (name, view) in zip(row, views.items(), strict=True):
            picture(axes, view, name)
