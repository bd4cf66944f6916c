"""The chapter's sentences about results. Both their numbers and their verdicts come from the rows."""

from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing, number
from pclip.report.robustness.rows import by_group, cells, measured
from pclip.report.scoreboard import METRIC_NAMES
from pclip.report.wording import counts, decided, matched, signs
from pclip.study.claims import CONTRADICTED, STANDARD, covers, direction
from pclip.study.groups import MEANINGLESS, OVER_CONTROL, PERCEPTION, PLAIN
from pclip.study.results import GAINS, NOT_RUN, distinct, one, select
from pclip.study.robustness import KNOWN, KNOWN_OVER_WRONG, MAIN_PROTOCOLS
from pclip.study.waterbirds import INFERRED, WITHOUT_Y


def comparison(row: Any) -> str:
    return f"the {METRIC_NAMES[row.metric]} of {named(row)}"


def named(row: Any) -> str:
    return f"{row.model} with the {row.factor}" if row.factor else f"plain {row.model}"


def matches(results: pd.DataFrame, protocol: str) -> str:
    return matched(found) if len(found := cells(results, protocol)) else "none"


def answer(results: pd.DataFrame) -> str:
    gains = decided(results, "R2")
    worst = select(gains, metric="worst_group_gain")
    by_list = " ".join(
        f"With the {factor}, the worst group is {signs(rows, 'backbone')}."
        for factor, rows in worst.groupby("factor", sort=False)
    )
    least, most = (choose(worst.itertuples(), key=lambda row: row.value) for choose in (min, max))
    span = (
        f"Over all of these, its change runs from {estimate(least)} to {estimate(most)} points. "
        if len(worst) > 1
        else f"It changes by {estimate(most)} points. "
    )
    return (
        f"**R1 is {counts(decided(results, 'R1'), 'backbone')}.**\n\n"
        f"**R2 is {counts(gains)}.** {by_list} {span}The average is {signs(select(gains, metric='gain'))}.\n\n"
        f"**Compared with meaningless suffixes,** {against(results, OVER_CONTROL, 'comparison')}.\n\n"
        f"**Table 7's figures** lie within our intervals in {matches(results, STANDARD)} cells under the standard "
        f"protocol, and in {matches(results, INFERRED.name)} under the one that we infer the authors used. "
        f"{not_run(results)}{headline(results)}Brackets hold 95% intervals, on {gains['n'].max():,} images."
    )


def against(results: pd.DataFrame, method: str, noun: str = "backbone") -> str:
    """How a paired comparison came out, on both summaries."""
    average, worst = (signs(measured(results, method=method, metric=metric), noun) for metric in GAINS)
    return f"the worst group is {worst}. The average is {average}"


def not_run(results: pd.DataFrame) -> str:
    absent = select(results, origin=NOT_RUN)
    models = distinct(select(absent, protocol=STANDARD), "model")
    halves = [f"{model} under the inferred protocol" for model in distinct(absent, "model") if model not in models]
    return f"Not run: {listing(models + halves)}. " if models or halves else ""


def headline(results: pd.DataFrame) -> str:
    """The abstract's two figures, which are ViT-L/14's with the long list."""
    rows = measured(results, protocol=MAIN_PROTOCOLS, model="ViT-L-14", method=PERCEPTION, factor="long list")
    rows = select(rows, metric=GAINS).dropna(subset="published")
    pairs = {
        name: [one(same, metric=each) for each in reversed(GAINS)]
        for name, same in rows.groupby("protocol", sort=False)
    }
    if not pairs:
        return ""
    claimed = listing(number(row.published, row.metric) for row in pairs[STANDARD])
    ours = ", and ".join(f"{listing(map(estimate, pair))} under the {name} protocol" for name, pair in pairs.items())
    return f"\n\n**The abstract's {claimed}** are ViT-L-14's gains with the long list. We measure {ours}. "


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
    contrary = [f"{comparison(row)}, {estimate(row)}" for row in select(rows, direction=CONTRADICTED).itertuples()]
    pairs = rows.merge(
        measured(results, protocol=WITHOUT_Y, method=PERCEPTION), on=["model", "factor", "metric"], suffixes=("_y", "")
    )
    changed = [
        f"{comparison(row)} is {verdict}, at {estimate(row)}"
        for row in pairs.itertuples()
        if (verdict := direction(row.low, row.high)) != row.direction
    ]
    return (
        f"**R2 is {counts(rows)}.**{' Against it: ' + '; '.join(contrary) + '.' if contrary else ''}\n\n"
        "The paper does not say whether it inferred the background with y or without. Doing it without changes "
        f"{len(changed) or 'none'} of these verdicts{': ' + '; '.join(changed) if changed else ''}."
    )


def harm(results: pd.DataFrame) -> str:
    """Where the method lowers the worst group or any group, in the paper and here."""
    worst = measured(results, protocol=MAIN_PROTOCOLS, method=PERCEPTION, metric="worst_group_gain")
    parts = []
    for row in select(worst[worst["published"] < 0], protocol=STANDARD).itertuples():
        same = select(worst, model=row.model, factor=row.factor).itertuples()
        ours = listing(f"{estimate(each)} under the {each.protocol} protocol" for each in same)
        parts.append(
            f"Table 7 has a loss that the paper's text does not mention: for {named(row)}, the worst group changes by "
            f"{number(row.published, row.metric, 2)} points. We measure {ours}."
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
    nonsense = measured(results, method=MEANINGLESS)
    raised = select(nonsense[nonsense["low"] > 0], metric="worst_group_gain")
    warning = ""
    if len(raised):
        most = max(raised.itertuples(), key=lambda row: row.value)
        average = one(nonsense, model=most.model, factor=most.factor, metric="gain")
        warning = (
            f"**Nonsense alone can raise the worst group**, and does in {len(raised)} of the comparisons. For "
            f"{named(most)} scrambled, it gains {estimate(most)} points, while the average changes by "
            f"{estimate(average)}. A gain in the worst group is therefore no proof that the context was understood. "
            "Read it together with the average."
        )
    return (
        f"**The true background against no context:** {against(results, KNOWN)}.\n\n"
        f"**The true background against the wrong one:** {against(results, KNOWN_OVER_WRONG)}.\n\n"
        f"**Real backgrounds against meaningless suffixes:** {against(results, OVER_CONTROL, 'comparison')}.\n\n"
        + warning
    )


def other_group(results: pd.DataFrame, missed: Any) -> str:
    """Says so if a missed worst group's published figure fits the group that is plain CLIP's worst."""
    where = {"protocol": missed.protocol, "model": missed.model}
    group = weakest(results, **where, method=PLAIN).group
    row = one(results, **where, method=missed.method, factor=missed.factor, group=group, metric="accuracy")
    if missed.metric != "worst_group" or not row.low <= missed.published <= row.high:
        return ""
    worst = weakest(results, **where, method=missed.method, factor=missed.factor).group
    return (
        f"\n\nFor {named(missed)}, our worst group is {worst}. The paper's figure does fit {group}, which is plain "
        f"CLIP's worst, at {estimate(row)}. We noticed that only afterwards, and it may be chance."
    )


def protocol(results: pd.DataFrame) -> str:
    found = cells(results, INFERRED.name)
    missed = list(found[~covers(found)].itertuples())
    misses = [f"{comparison(row)}, {estimate(row)} against {number(row.published, digits=2)}" for row in missed]
    by_model = listing(f"{covers(rows).sum()} of {len(rows)} for {m}" for m, rows in found.groupby("model", sort=False))
    return (
        f"Our intervals hold the published figure in {matches(results, STANDARD)} cells under the standard protocol, "
        f"and in **{matches(results, INFERRED.name)} under the inferred one**: {by_model}."
        + (f" The inferred protocol misses {'; '.join(misses)}." if misses else "")
        + "".join(other_group(results, row) for row in missed)
    )


def scripts(results: pd.DataFrame) -> str:
    rows = select(results, metric="worst_group").dropna(subset=["value", "published"])
    same = (rows["value"].round(2) == rows["published"]).sum()
    return f"Our figure equals the published one, to the last digit, in **{same} of {len(rows)}** rows that have both."
