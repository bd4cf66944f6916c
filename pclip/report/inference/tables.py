"""The chapter's tables."""

import pandas as pd
from IPython.display import HTML

from pclip.report.page import TICK, beside_published, cell, head, table
from pclip.report.wording import sample
from pclip.study.factor_inference import ALTERED, DRAWS, METHODS, UNALTERED
from pclip.study.results import distinct, one


def _heads(names: list[str]) -> list[str]:
    return ["", *(head(method, name) for method in METHODS for name in names)]


def table_4(results: pd.DataFrame) -> HTML:
    lines = [
        [
            factor,
            *(x for m in METHODS for x in beside_published(one(results, factor=factor, method=m, metric="accuracy"))),
        ]
        for factor in distinct(results, "factor")
    ]
    caption = f"Table 4: accuracy (%) over {DRAWS} draws, with 95% intervals on {sample(results)}. {TICK}"
    return table(_heads(["paper", "ours"]), lines, caption)


def hidden(results: pd.DataFrame) -> HTML:
    columns = {
        "ROC area": {"metric": "roc_area"},
        "right on unaltered": {"group": UNALTERED},
        "right on altered": {"group": ALTERED},
    }
    lines = [
        [factor, *(cell(one(results, factor=factor, method=m, **each)) for m in METHODS for each in columns.values())]
        for factor in distinct(results, "factor")
    ]
    return table(_heads(list(columns)), lines, f"Per cent, with 95% intervals on both versions of {sample(results)}.")
