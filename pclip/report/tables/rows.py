"""The selections of rows that the chapter's tables, figures and prose share."""

from typing import Any

import pandas as pd

from pclip.study.groups import ENSEMBLE, PERCEPTION, SINGLE
from pclip.study.results import distinct, select
from pclip.study.sheet import AVERAGE
from pclip.study.tables import OVER_FEWER


def main(results: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """Rows of the chapter's own data set and model, which come first."""
    return select(results, **{"dataset": results["dataset"].iloc[0], "model": results["model"].iloc[0]} | columns)


def composed(column: pd.DataFrame) -> list[str]:
    """The compositions, from the smallest."""
    return distinct(select(column, method=OVER_FEWER), "factor")


def singles(column: pd.DataFrame) -> list[str]:
    factors = distinct(select(column, method=PERCEPTION), "factor")
    return [name for name in factors if name not in (AVERAGE, *composed(column))]


def lines(column: pd.DataFrame) -> dict[str, dict[str, str]]:
    """The lines of Table 6: each one's label, and the columns that select it in this column."""
    return (
        {name: {"method": name} for name in (SINGLE, ENSEMBLE)}
        | {name: {"method": PERCEPTION, "factor": name} for name in (*singles(column), AVERAGE)}
        | {f"{i} factors": {"method": PERCEPTION, "factor": name} for i, name in enumerate(composed(column), 2)}
    )
