"""The selections of rows that the chapter's tables, figures and prose share."""

from typing import Any

import pandas as pd

from pclip.study.claims import STANDARD
from pclip.study.groups import LEVELS, PERCEPTION, PLAIN
from pclip.study.results import NOT_RUN, distinct, select
from pclip.study.waterbirds import TRAIN


def by_set(results: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The rows of Waterbirds' test split, of the check on its training split, and of CelebA."""
    birds, check, faces = (select(results, dataset=name) for name in ("waterbirds", TRAIN, "celeba"))
    return birds, check, faces


def measured(results: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    """Rows that were run. By default, under the standard protocol and over all groups."""
    rows = select(results, **{"protocol": STANDARD, "group": ""} | columns)
    return rows[rows["origin"] != NOT_RUN]


def by_group(results: pd.DataFrame, **columns: Any) -> pd.DataFrame:
    return measured(results, **{"group": distinct(results, "group")} | columns)


def lines(results: pd.DataFrame) -> dict[str, dict[str, str]]:
    """The lines of the paper's table: each one's label, and the columns that select it."""
    factors = distinct(results, "factor")
    return {PLAIN: {"method": PLAIN}} | {f"{PERCEPTION}, {f}": {"method": PERCEPTION, "factor": f} for f in factors}


def cells(results: pd.DataFrame, protocol: str) -> pd.DataFrame:
    """The measured cells that have a published figure."""
    return measured(results, protocol=protocol, metric=LEVELS).dropna(subset="published")


def protocols(results: pd.DataFrame) -> list[str]:
    """From the standard protocol, through any single changes, to the one that is meant to match the paper."""
    return distinct(results[results["origin"] != NOT_RUN], "protocol")
