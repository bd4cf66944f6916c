"""The chapter's tables."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from IPython.display import HTML
from markupsafe import Markup

from pclip.report.page import Rows, cell, head, listing, table
from pclip.study.claims import covers
from pclip.study.results import distinct, select
from pclip.study.text_space import CENTRAL, COMMONEST, CORRELATIONS, ERRORS, OFFSET, OWN_NAME

DIGITS = {"accuracy": 1, "share": 1, "solved": 1}


def _cell(row: Any, results: pd.DataFrame, tested: bool) -> Markup:
    text = cell(row, covers(row), DIGITS.get(row.metric, 2))
    if not tested:
        return text
    same = {column: getattr(row, column) for column in ("dataset", "model", "method", "factor")}
    p = select(results, metric=f"{row.metric}_p", **same)["value"].item()
    return text + Markup("<br><small>p {}</small>").format("< 0.001" if p < 0.001 else f"= {p:.3f}")


def _grid(results: pd.DataFrame, rows: pd.DataFrame, across: list[str], caption: str, tested: bool = False) -> HTML:
    """A line for each method and factor, and a column for each combination of `across`."""
    columns, lines = list(rows.groupby(across, sort=False)), Rows()
    for method in distinct(rows, "method"):
        factors = select(rows, method=method)["factor"].unique().tolist()
        heading = method[0].upper() + method[1:]
        lines += [heading] * bool(factors[0])
        for factor in factors:
            found = (select(column, method=method, factor=factor).itertuples() for _, column in columns)
            cells = (next((_cell(row, results, tested) for row in each), Markup("–")) for each in found)
            lines.append([factor or Markup("<b>{}</b>").format(heading), *cells])
    heads = [
        head(key[0], key[1].capitalize() if across[1:] == ["metric"] else key[1]) if key[1:] else key[0]
        for key, _ in columns
    ]
    return table(["", *heads], lines, caption)


def _classes(rows: pd.DataFrame) -> str:
    return listing(f"{same['n'].max():,} classes of {name}" for name, same in rows.groupby("dataset", sort=False))


def correlations(results: pd.DataFrame, methods: Sequence[str]) -> HTML:
    """Some scores against accuracy on CUB."""
    rows = select(results, dataset="cub", method=list(methods), metric=CORRELATIONS)
    caption = (
        f"Correlation with accuracy over {_classes(rows)}, with 95% intervals, and the share of shuffles that give one "
        "as far from zero."
    ) + " A tick marks an interval that holds the post's figure." * bool(rows["published"].count())
    return _grid(results, rows, ["model", "metric"], caption, tested=True)


def centres(results: pd.DataFrame) -> HTML:
    rows = select(results, method=[CENTRAL, OFFSET, OWN_NAME])
    caption = (
        f"Over {_classes(rows)}, with 95% intervals. The first and last are per cent of the classes. The offset is the "
        "plain prompt's distance from the mean description, where a typical description's is 1 and the centre's is 0."
    )
    return _grid(results, rows, ["model"], caption)


def partial(results: pd.DataFrame) -> HTML:
    rows = select(results, dataset="cub", metric="partial_spearman").sort_values("method", kind="stable")
    caption = f"Partial Spearman correlation with accuracy over {_classes(rows)}, with 95% intervals."
    return _grid(results, rows, ["model"], caption)


def confusions(results: pd.DataFrame) -> HTML:
    rows = select(results, method=[COMMONEST, ERRORS])
    caption = (
        f"Per cent of classes, and of errors, with 95% intervals over the classes that have an error: up to "
        f"{_classes(rows)}. A tie for the commonest error counts."
    )
    return _grid(results, rows, ["dataset", "model"], caption)


def analogies(results: pd.DataFrame) -> HTML:
    rows = select(results, metric="solved")
    caption = f"Per cent of {rows['n'].max()} templates in which the expected word wins, with 95% intervals."
    return _grid(results, rows, ["model"], caption)


def elsewhere(results: pd.DataFrame, methods: Sequence[str]) -> HTML:
    """Spearman's correlations on every set."""
    rows = select(results, method=list(methods), metric="spearman")
    caption = f"Spearman correlation with accuracy, with 95% intervals, over {_classes(rows)}."
    return _grid(results, rows.assign(published=float("nan")), ["dataset", "model"], caption)
