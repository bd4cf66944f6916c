"""Verdicts and tallies as parts of sentences."""

from functools import partial
from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing, number
from pclip.study.claims import claims, covers, tally, verdicts
from pclip.study.results import NOT_RUN

fine = partial(estimate, digits=2)  # for the gains on ImageNet, which are about a point


def decided(results: pd.DataFrame, claim: str) -> pd.DataFrame:
    """The claim's comparisons that were run."""
    rows = verdicts(results, claims()[claim])
    return rows[rows["origin"] != NOT_RUN]


def shares(kinds: dict[str, int], noun: str) -> str:
    """`better in 5 of 6 comparisons and worse in 1`, or `better in all 6 comparisons`."""
    total, on = sum(kinds.values()), {"backbone": "on", "factor": "for", "domain": "on"}.get(noun, "in")
    if not total:
        return NOT_RUN
    (first, most), *others = [(kind, count) for kind, count in kinds.items() if count]
    if not others:
        return f"{first} {on} " + {1: f"the one {noun}", 2: f"both {noun}s"}.get(total, f"all {total} {noun}s")
    return listing([f"{first} {on} {most} of {total} {noun}s", *(f"{kind} {on} {count}" for kind, count in others)])


def counts(rows: pd.DataFrame, noun: str = "comparison") -> str:
    """The verdicts on a claim's rows."""
    return shares(tally(rows), noun)


def verdict(results: pd.DataFrame, claim: str, noun: str = "comparison") -> str:
    """`**G4 is supported.**`, with a tally if there are several comparisons."""
    if not len(rows := decided(results, claim)):
        return f"**{claim} is not decided here.**"
    return f"**{claim} is {rows['direction'].item() if len(rows) == 1 else counts(rows, noun)}.**"


def if_run(row: Any, sentence: str) -> str:
    """A sentence about a result, or nothing if there is none."""
    return "" if row.origin == NOT_RUN else sentence


def signs(rows: pd.DataFrame, noun: str = "comparison", above: str = "better", below: str = "worse") -> str:
    """How many intervals lie above zero, below it, and across it."""
    high, low, run = (rows["low"] > 0).sum(), (rows["high"] < 0).sum(), rows["value"].count()
    return shares({above: high, below: low, "not clearly different": run - high - low}, noun)


def by_sign(row: Any, above: str, below: str, unclear: str) -> str:
    """The words for where one interval lies."""
    return above if row.low > 0 else below if row.high < 0 else unclear


def versus(row: Any) -> str:
    """A gain, and the paper's if it has one."""
    return fine(row) + (
        "" if pd.isna(row.published) else f", where the paper has {number(row.published, row.metric, 2)}"
    )


def matched(rows: pd.DataFrame) -> str:
    """How many of the published figures among these rows our intervals hold: `17 of 18`."""
    both = rows.dropna(subset=["value", "published"])
    return f"{covers(both).sum()} of {len(both)}"


def sample(rows: pd.DataFrame) -> str:
    """`2,500 images of imagenet with ViT-B-16`, from the first row."""
    first = next(rows.itertuples())
    return f"{first.n:,} images of {first.dataset} with {first.model}"
