"""The chapter's tables."""

import pandas as pd
from IPython.display import HTML

from pclip.report.page import TICK, Rows, above_published, cell, table
from pclip.report.wording import sample
from pclip.study.contexts import CONTEXTS, NONE
from pclip.study.gains import HOLDS, HOLDS_GIVEN_CLASS, LEADS, METHODS
from pclip.study.results import NOT_RUN, distinct, one, select
from pclip.study.saliency import AREA, BLANK
from pclip.study.saliency import LEADS as SALIENCY_LEADS
from pclip.study.sheet import over


def by_factor(rows: pd.DataFrame, methods: list[str], heads: list[str], caption: str, digits: int = 1) -> HTML:
    """A line for each factor, and a column for each method."""
    rows = select(rows, method=methods)
    lines = [
        [factor, *(above_published(one(rows, factor=factor, method=method), digits) for method in methods)]
        for factor in distinct(rows, "factor")
    ]
    ticks = f" {TICK}" * bool(rows["published"].count())
    return table(["", *heads], lines, f"{caption}, with 95% intervals on {sample(rows)}.{ticks}")


def equation(results: pd.DataFrame) -> HTML:
    heads = ["against every class and both values", "against the wrong value of the true class"]
    return by_factor(results, [HOLDS, HOLDS_GIVEN_CLASS], heads, "How often (%) the true pair scores highest")


def accuracies(results: pd.DataFrame) -> HTML:
    return by_factor(select(results, table="3", metric="accuracy"), METHODS, METHODS, "Table 3: accuracy (%)")


def gains(results: pd.DataFrame) -> HTML:
    rows = select(results, table="3", metric="gain")
    return by_factor(rows, METHODS[1:], METHODS[1:], f"Table 3: points gained over {NONE}, paired", 2)


def leads(results: pd.DataFrame) -> HTML:
    methods = [over(*pair) for pair in LEADS]
    return by_factor(select(results, table="3"), methods, methods, "Paired differences in accuracy (points)", 2)


def saliency(results: pd.DataFrame) -> HTML:
    """The share of saliency in the bird's box, and the differences between contexts."""
    rows, lines = select(results, table="fig4"), Rows()
    models = distinct(rows, "model")
    parts = {
        "Share inside the box (%)": [AREA, *CONTEXTS],
        "Paired differences (points)": [over(*x) for x in SALIENCY_LEADS],
    }
    for heading, methods in (parts | {"Share of the images (%)": [BLANK]}).items():
        lines += [
            heading,
            *([method, *(cell(one(rows, model=m, method=method)) for m in models)] for method in methods),
        ]
    run = rows[rows["origin"] != NOT_RUN]
    caption = f"On {run['n'].max()} Waterbirds test images, with 95% intervals. A blank map counts as a uniform one."
    if len(run) < len(rows):
        caption += " With Waterbirds and CUB downloaded, `--recompute` fills the rows that were not run."
    return table(["", *models], lines, caption)
