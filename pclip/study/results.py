"""The tidy table that every experiment gives, and ways to find a row in it."""

import math
from collections import namedtuple
from collections.abc import Iterable
from typing import Any

import pandas as pd

KEYS = ["table", "dataset", "model", "protocol", "method", "factor", "group", "temperature", "metric"]
COLUMNS = ["claim", *KEYS, "value", "low", "high", "n", "published", "origin"]
NUMBERS = {"n": "Int64"} | dict.fromkeys(["temperature", "value", "low", "high", "published"], "float64")
COMPUTED, RECORDED, NOT_RUN = "computed", "recorded", "not run"
STANDARD = "standard"  # the protocol that decides claims
AVERAGE, MEAN = "average over factors", "mean of backbones"  # the factor and the model of a pooled row

Row = namedtuple("Row", COLUMNS)  # type: ignore[misc]


def as_table(rows: Iterable[dict[str, Any]] | pd.DataFrame) -> pd.DataFrame:
    """Rows with every column in its place and type. Text that does not apply is empty."""
    table = (
        rows.reindex(columns=COLUMNS) if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), columns=COLUMNS)
    )
    text = [column for column in COLUMNS if column not in NUMBERS]
    table[text] = table[text].astype(object).fillna("").astype(str)
    return table.astype(NUMBERS).reset_index(drop=True)


def read(path: Any) -> pd.DataFrame:
    """A `results.csv`."""
    return as_table(pd.read_csv(path, dtype={"table": str}, keep_default_na=False, na_values=[""]))


def select(rows: pd.DataFrame, /, **columns: Any) -> pd.DataFrame:
    """The rows with these values. A list allows any of its values."""
    for column, wanted in columns.items():
        rows = rows[rows[column].isin(wanted if isinstance(wanted, list) else [wanted])]
    return rows


def one(rows: pd.DataFrame, /, **columns: Any) -> Any:
    """The only row with these values, or one that reads "not run". Unless a group is named, it is over all groups."""
    found = select(rows, **{"group": ""} | columns)
    if len(found) > 1:
        raise LookupError(f"{len(found)} rows have {columns}:\n{found[KEYS]}")
    blank = {name: math.nan if name in NUMBERS else "" for name in COLUMNS} | {"origin": NOT_RUN}
    return Row(*found[COLUMNS].iloc[0]) if len(found) else Row(**blank)


def matches(rows: pd.DataFrame) -> tuple[int, int]:
    """How many of these rows' intervals hold the published figure, and how many rows have both."""
    both = rows.dropna(subset=["value", "published"])
    return int(both["published"].between(both["low"], both["high"]).sum()), len(both)
