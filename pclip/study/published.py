"""The sources' figures, from `data/published.csv`."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd

from pclip.factors import Factor
from pclip.paths import DATA
from pclip.study.results import AVERAGE, MEAN, NOT_RUN, STANDARD, as_table, select

WHERE = ["table", "dataset", "model", "method", "factor", "metric"]
ANY = "any"  # the factor of a figure whose source does not say what it used


@cache
def _table() -> pd.DataFrame:
    return pd.read_csv(DATA / "published.csv", dtype=dict.fromkeys(WHERE, str), keep_default_na=False)


@cache
def _figures() -> dict[tuple[str, ...], float]:
    """Those that are stated, and their means over backbones and over single factors."""
    stated = _table()
    levels = stated[~stated["metric"].str.endswith("gain")]
    single = levels[(levels["factor"] != "") & ~levels["factor"].str.contains("+", regex=False)]
    means = [
        each.groupby(WHERE)["published"].mean() for each in (levels.assign(model=MEAN), single.assign(factor=AVERAGE))
    ]
    return {key: value for each in (*means, stated.set_index(WHERE)["published"]) for key, value in each.items()}


def figure(row: dict[str, Any]) -> float | None:
    """The source's figure for a row. None is published for single groups."""
    for each in () if row.get("group") else (row, row | {"factor": ANY}):
        if (key := tuple(each.get(name, "") for name in WHERE)) in _figures():
            return round(_figures()[key], 2)
    return None


def difference(first: dict[str, Any], second: dict[str, Any]) -> float | None:
    """Of two rows' figures, if there are both."""
    a, b = figure(first), figure(second)
    return None if a is None or b is None else round(a - b, 2)


def not_run(**where: Any) -> pd.DataFrame:
    """The source's figures for something that was not measured, as rows."""
    return as_table(select(_table(), **where).assign(protocol=STANDARD, origin=NOT_RUN))


def best_first(factors: Iterable[Factor], dataset: str) -> list[Factor]:
    """The factors in the order of their accuracies in a column of Table 6. Those that it lacks follow."""
    column = select(_table(), table="6", dataset=dataset).groupby("factor")["published"].max()
    return sorted(factors, key=lambda factor: -column.get(factor.name, 0))
