"""The claims under test, from `data/claims.csv`, and the two verdicts on each comparison that bears on one."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from pclip.paths import DATA
from pclip.study.results import KEYS, NOT_RUN, select

STANDARD = "standard"
SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
DIRECTIONS = (SUPPORTED, CONTRADICTED, INCONCLUSIVE, NOT_RUN)
NO_FIGURE, MISSED = "none published", "missed"

# PACS stands in for the shifted sets. Each domain composes the factors of the paper's nearest column, so that nothing
# is chosen on its own images.
STAND_INS = {
    "pacs-photo": "imagenet",
    "pacs-art_painting": "imagenet-r",
    "pacs-cartoon": "imagenet-r",
    "pacs-sketch": "imagenet-sketch",
}


@dataclass(frozen=True)
class Claim:
    """A statement, and its test: the claim's rows with one of `metrics` should lie on one `side` of `threshold`."""

    id: str
    claim: str
    source: str
    chapter: str
    metrics: list[str]
    side: str
    threshold: float


def claims() -> dict[str, Claim]:
    table = pd.read_csv(DATA / "claims.csv", dtype=str, keep_default_na=False)
    return {
        row.id: Claim(
            row.id, row.claim, row.source, row.chapter, row.metrics.split(), row.side, float(row.threshold or 0)
        )
        for row in table.itertuples()
    }


def direction(low: float, high: float, threshold: float = 0.0, side: str = "above") -> str:
    """Whether an interval lies wholly on the claimed side of the threshold, wholly on the other, or neither."""
    if math.isnan(low):
        return NOT_RUN
    if side == "within":  # of zero, on either side
        inside, outside = -threshold < low and high < threshold, low > threshold or high < -threshold
        return SUPPORTED if inside else CONTRADICTED if outside else INCONCLUSIVE
    above, below = (SUPPORTED, CONTRADICTED) if side == "above" else (CONTRADICTED, SUPPORTED)
    return above if low > threshold else below if high < threshold else INCONCLUSIVE


def tally(decided: pd.DataFrame) -> dict[str, int]:
    """How many of a claim's comparisons went each way."""
    return {verdict: count for verdict in DIRECTIONS if (count := int((decided["direction"] == verdict).sum()))}


def covers(rows: Any) -> Any:
    """Whether the interval holds the published figure, for one row or for each row of a table."""
    return (rows.low <= rows.published) & (rows.published <= rows.high)


def figure(rows: pd.DataFrame) -> str:
    """The protocols under which one comparison's interval holds the published figure."""
    if (rows["origin"] == NOT_RUN).all():
        return NOT_RUN
    if rows["published"].isna().all():
        return NO_FIGURE
    return " and ".join(rows["protocol"][covers(rows)]) or MISSED


def verdicts(results: pd.DataFrame, claim: Claim) -> pd.DataFrame:
    """The standard-protocol rows that decide a claim, with `direction`, `figure` and `others` added.

    Other protocols may be fitted to the published numbers, so they can explain a figure but never set a direction.
    `others` holds their rows for the same comparison.
    """
    rows = select(results, claim=claim.id, metric=claim.metrics, group="")
    comparison = [key for key in KEYS if key not in ("protocol", "temperature")]  # a protocol may fix its own
    decided = [
        select(same, protocol=STANDARD).assign(
            figure=figure(same), others=[list(same[same["protocol"] != STANDARD].itertuples())]
        )
        for _, same in rows.groupby(comparison, sort=False, dropna=False)
    ]
    table = pd.concat(decided) if decided else rows.assign(figure="", others=None)
    directions = [direction(row.low, row.high, claim.threshold, claim.side) for row in table.itertuples()]
    return table.assign(direction=directions)
