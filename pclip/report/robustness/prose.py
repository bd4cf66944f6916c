"""The chapter's sentences about results. Both their numbers and their verdicts come from the rows."""

from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing, number
from pclip.report.robustness.rows import by_group, cells, distinct, measured
from pclip.report.scoreboard import METRIC_NAMES, tally
from pclip.study.claims import CONTRADICTED, STANDARD, claims, covers, direction, verdicts
from pclip.study.results import NOT_RUN, one, select
from pclip.study.robustness import GAINS, KNOWN, KNOWN_OVER_WRONG, OVER_CONTROL, WRONG
from pclip.study.waterbirds import INFERRED, PERCEPTION, PLAIN, TRAIN, WITHOUT_Y


def decided(results: pd.DataFrame, claim: str) -> pd.DataFrame:
    rows = verdicts(results, claims()[claim])
    return rows[rows["origin"] != NOT_RUN]


def shares(kinds: dict[str, int], noun: str) -> str:
    """`better in 5 of 6 comparisons and worse in 1`, or `better in all 6 comparisons`."""
    total = sum(kinds.values())
    (first, most), *others = [(kind, count) for kind, count in kinds.items() if count]
    if not others:
        return f"{first} in " + {1: f"the one {noun}", 2: f"both {noun}s"}.get(total, f"all {total} {noun}s")
    return listing([f"{first} in {most} of {total} {noun}s", *(f"{kind} in {count}" for kind, count in others)])


def counts(rows: pd.DataFrame, noun: str = "comparison") -> str:
    """The verdicts on a claim's rows."""
    return shares(tally(rows), noun)


def signs(rows: pd.DataFrame, noun: str = "comparison") -> str:
    """How many intervals lie above zero, below it, and across it."""
    above, below = (rows["low"] > 0).sum(), (rows["high"] < 0).sum()
    return shares({"better": above, "worse": below, "not clearly different": len(rows) - above - below}, noun)


def comparison(row: Any) -> str:
    return f"the {METRIC_NAMES[row.metric]} of {named(row)}"


def named(row: Any) -> str:
    return f"{row.model} with the {row.factor}" if row.factor else f"plain {row.model}"


def matches(results: pd.DataFrame, protocol: str) -> str:
    found = cells(results, protocol)
    return f"{covers(found).sum()} of {len(found)}"


def answer(results: pd.DataFrame) -> str:
    gains = decided(results, "R2")
    worst = select(gains, metric="worst_group_gain").sort_values("value")
    least, *_, most = [*worst.itertuples()] * 2
    over = measured(results, method=OVER_CONTROL, metric="worst_group_gain")
    return (
        f"**R1** is {counts(decided(results, 'R1'), 'backbone')}.\n\n"
        f"**R2** is tested on each backbone with each list of backgrounds. For the worst group it is {counts(worst)}. "
        f"The change runs from {estimate(least)} points, for {named(least)}, to {estimate(most)}, for {named(most)}. "
        f"For the average it is {counts(select(gains, metric='gain'))}. Against meaningless suffixes, "
        f"PerceptionCLIP's worst group is {signs(over)}.\n\n"
        f"**Table 7's figures** lie within our intervals in {matches(results, STANDARD)} cells under the standard "
        f"protocol, and in {matches(results, INFERRED.name)} under the one that we infer the authors used. "
        f"{not_run(results)}Brackets hold 95% intervals, on {gains['n'].max():,} images."
    )


def not_run(results: pd.DataFrame) -> str:
    models = distinct(select(results, dataset="waterbirds", origin=NOT_RUN), "model")
    headline = ", so the abstract's own figures are untested" if "ViT-L-14" in models else ""
    return f"Not run: {listing(models)}{headline}. " if models else ""


def weakest(results: pd.DataFrame, **columns: Any) -> Any:
    return min(by_group(results, metric="accuracy", **columns).itertuples(), key=lambda row: row.value)


def gaps(results: pd.DataFrame) -> str:
    rows = decided(results, "R1")
    sentences = [
        f"{row.model}'s worst group is {weakest(results, model=row.model, method=PLAIN).group}, "
        f"{estimate(row)} points below its average."
        for row in rows.itertuples()
    ]
    return f"{' '.join(sentences)} **R1 is {counts(rows, 'backbone')}.**"


def gains(results: pd.DataFrame) -> str:
    rows = decided(results, "R2")
    against = [f"{comparison(row)}, {estimate(row)}" for row in select(rows, direction=CONTRADICTED).itertuples()]
    pairs = rows.merge(
        measured(results, protocol=WITHOUT_Y, method=PERCEPTION), on=["model", "factor", "metric"], suffixes=("_y", "")
    )
    changed = [
        f"{comparison(row)} is {verdict}, at {estimate(row)}"
        for row in pairs.itertuples()
        if (verdict := direction(row.low, row.high)) != row.direction
    ]
    return (
        f"**R2 is {counts(rows)}.**{' Against it: ' + '; '.join(against) + '.' if against else ''}\n\n"
        "The paper does not say whether it inferred the background with y or without. Doing it without changes "
        f"{len(changed) or 'none'} of these verdicts{': ' + '; '.join(changed) if changed else ''}."
    )


def harm(results: pd.DataFrame) -> str:
    """Where the method lowers the worst group or any group, in the paper and here."""
    worst = measured(results, protocol=[STANDARD, INFERRED.name], method=PERCEPTION, metric="worst_group_gain")
    parts = []
    for row in select(worst[worst["published"] < 0], protocol=STANDARD).itertuples():
        inferred = one(worst, protocol=INFERRED.name, model=row.model, factor=row.factor)
        parts.append(
            f"Table 7 has a loss that the paper's text does not mention: for {named(row)}, the worst group changes by "
            f"{number(row.published, row.metric, 2)} points. We measure {estimate(row)} under the standard protocol "
            f"and {estimate(inferred)} under the inferred one."
        )
    each = by_group(results, method=PERCEPTION, metric="gain")
    losses = each[each["high"] < 0].sort_values("value")
    parts.append(f"Group by group, under the standard protocol, PerceptionCLIP is {signs(each)}.")
    if len(losses):
        largest = next(losses.itertuples())
        tallies = listing(f"{group} ({count})" for group, count in losses["group"].value_counts().items())
        parts[-1] += (
            f" The losses fall on {tallies}. The largest is {estimate(largest)} points on the {largest.n:,} images of "
            f"{largest.group}, for {named(largest)}."
        )
    return "\n\n".join(parts)


def controls(results: pd.DataFrame) -> str:
    def against(method: str, noun: str = "backbone") -> str:
        average, worst = (signs(measured(results, method=method, metric=metric), noun) for metric in GAINS)
        return f"the worst group is {worst}. The average is {average}"

    return (
        f"**The true background against none:** {against(KNOWN)}.\n\n"
        f"**The wrong background against none:** {against(WRONG)}.\n\n"
        f"**The true background against the wrong one:** {against(KNOWN_OVER_WRONG)}.\n\n"
        f"**Real backgrounds against meaningless suffixes:** {against(OVER_CONTROL, 'comparison')}."
    )


def protocol(results: pd.DataFrame) -> str:
    found = cells(results, INFERRED.name)
    misses = [
        f"{comparison(row)}, {estimate(row)} against {number(row.published, digits=2)}"
        for row in found[~covers(found)].itertuples()
    ]
    by_model = listing(f"{covers(rows).sum()} of {len(rows)} for {m}" for m, rows in found.groupby("model", sort=False))
    return (
        f"Our intervals hold the published figure in {matches(results, STANDARD)} cells under the standard protocol, "
        f"and in **{matches(results, INFERRED.name)} under the inferred one**: {by_model}."
        + (f" The inferred protocol misses {'; '.join(misses)}." if misses else "")
    )


def scripts(results: pd.DataFrame) -> str:
    rows = select(results, dataset=TRAIN, metric="worst_group").dropna(subset=["value", "published"])
    same = (rows["value"].round(2) == rows["published"]).sum()
    return f"Our figure equals the published one, to the last digit, in **{same} of {len(rows)}** rows that have both."
