"""The tidy table that every experiment returns, and the published figures that its rows are set beside."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd

from pclip.paths import DATA
from pclip.stats import Estimate

KEYS = ["table", "dataset", "model", "protocol", "method", "factor", "group", "temperature", "metric"]
COLUMNS = ["claim", *KEYS, "value", "low", "high", "n", "published", "origin"]
NUMBERS = {"n": "Int64"} | dict.fromkeys(["temperature", "value", "low", "high", "published"], "float64")
GAINS = ["gain", "worst_group_gain"]
SIGNED = [*GAINS, "score_gain", "saliency_gain", "spearman_gain", "bias"]  # the metrics that are differences
COMPUTED, RECORDED, NOT_RUN = "computed", "recorded", "not run"

Row = dict[str, Any]


def row(origin: str, estimate: Estimate | None, **columns: Any) -> Row:
    """One result. Without an estimate it reads "not run"."""
    return columns | ({"origin": NOT_RUN} if estimate is None else {"origin": origin, **estimate._asdict()})


def as_table(rows: Iterable[Row]) -> pd.DataFrame:
    """Rows with every column in its place and type. Text that does not apply is empty."""
    table = pd.DataFrame(list(rows), columns=COLUMNS).astype(NUMBERS)
    text = [column for column in COLUMNS if column not in NUMBERS]
    table[text] = table[text].astype(object).fillna("").astype(str)
    if (twice := table.duplicated(KEYS)).any():
        raise AssertionError(f"two results have the same description:\n{table[twice].iloc[0]}")
    return table


def select(table: pd.DataFrame, /, **columns: Any) -> pd.DataFrame:
    """The rows with these values. A list allows any of its values."""
    for column, wanted in columns.items():
        table = table[table[column].isin(wanted if isinstance(wanted, list) else [wanted])]
    return table


def one(table: pd.DataFrame, /, **columns: Any) -> Any:
    """The only row with these values, as a named tuple. Unless a group is asked for, it is over all groups."""
    (found,) = select(table, **{"group": ""} | columns).itertuples()
    return found


def distinct(rows: pd.DataFrame, column: str) -> list[str]:
    """A column's non-empty values, in order."""
    return [value for value in rows[column].unique() if value]


def difference(first: float | None, second: float | None) -> float | None:
    """Of two published figures, if there are both."""
    return None if first is None or second is None else round(first - second, 2)


@cache
def _published() -> dict[tuple[str, ...], float]:
    table = pd.read_csv(DATA / "published.csv", dtype=str, keep_default_na=False)
    return {tuple(key): float(figure) for *key, figure, _ in table.itertuples(index=False)}


def published(table: str, dataset: str, model: str, method: str, factor: str, metric: str) -> float | None:
    """A source's figure, from `data/published.csv`."""
    return _published().get((table, dataset, model, method, factor, metric))
