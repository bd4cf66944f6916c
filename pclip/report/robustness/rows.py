"""The selections of rows that the chapter's tables, figures and prose share."""

from typing import Any

import pandas as pd

from pclip.study.claims import STANDARD
from pclip.study.results import NOT_RUN, distinct, select
from pclip.study.robustness import LEVELS
from pclip.study.waterbirds import PERCEPTION, PLAIN


def measured(results: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """Rows that were run on the test split. By default, under the standard protocol and over all groups."""
    rows = select(results, **{"dataset": "waterbirds", "protocol": STANDARD, "group": ""} | columns)
    return rows[rows["origin"] != NOT_RUN]


def by_group(results: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    return measured(results, **{"group": distinct(results, "group")} | columns)


def lines(results: pd.DataFrame) -> dict[str, dict[str, str]]:
    """The lines of Table 7: each one's label, and the columns that select it."""
    factors = distinct(results, "factor")
    return {PLAIN: {"method": PLAIN}} | {f"{PERCEPTION}, {f}": {"method": PERCEPTION, "factor": f} for f in factors}


def cells(results: pd.DataFrame, protocol: str) -> pd.DataFrame:
    """The measured cells of Table 7 that have a published figure."""
    return measured(results, protocol=protocol, metric=LEVELS).dropna(subset="published")


def protocols(results: pd.DataFrame) -> list[str]:
    """From the standard protocol, through its single changes, to the inferred one."""
    return distinct(select(results[results["origin"] != NOT_RUN], dataset="waterbirds"), "protocol")
