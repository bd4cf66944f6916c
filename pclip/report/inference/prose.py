"""The chapter's sentences about results. Both their numbers and their verdicts come from the rows."""

from typing import Any

import pandas as pd

from pclip.report.page import estimate, listing, number
from pclip.report.wording import decided, matched, sample, signs, verdict
from pclip.study.claims import SUPPORTED
from pclip.study.factor_inference import ALTERED, METHODS, UNALTERED, WITH_Y, WITHOUT_Y
from pclip.study.results import one, select
from pclip.study.sheet import AVERAGE, over


def each(results: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row for each factor and method."""
    rows = select(results, metric=metric, group="")
    return rows[rows["factor"] != AVERAGE]


def both(results: pd.DataFrame, metric: str) -> str:
    rows = [one(results, factor=AVERAGE, method=method, metric=metric) for method in METHODS]
    paper = "" if pd.isna(rows[0].published) else f" The paper has {listing(number(x.published) for x in rows)}."
    return f"{listing(f'{estimate(row)} {row.method}' for row in rows)}.{paper}"


def named(row: Any) -> str:
    return f"{row.factor} {row.method}"


def most_biased(results: pd.DataFrame) -> str:
    row = max(each(results, "bias").itertuples(), key=lambda row: abs(row.value))
    same = select(results, factor=row.factor, method=row.method)
    return (
        f"The strongest bias is for {named(row)}: CLIP is right on {estimate(one(same, group=ALTERED))} per cent of "
        f"the altered images and {estimate(one(same, group=UNALTERED))} of the unaltered ones, with a ROC area of "
        f"{estimate(one(same, metric='roc_area'))}."
    )


def figures(results: pd.DataFrame) -> str:
    """How many of Table 4's figures we match."""
    rows = select(results, metric="accuracy").dropna(subset="published")
    tallies = listing(f"{matched(select(rows, method=method))} {method}" for method in METHODS)
    return f"Of Table 4's figures, our intervals hold {tallies}. " * bool(len(rows))


def answer(results: pd.DataFrame) -> str:
    return (
        f"{verdict(results, 'I1')} Averaged over factors, accuracy in per cent is {both(results, 'accuracy')}\n\n"
        "**Accuracy mixes two things:** how well CLIP separates the images, and which way it leans. The average ROC "
        f"area, a measure of separation on which 50 is none, is {both(results, 'roc_area')} {most_biased(results)}\n\n"
        f"{figures(results)}Brackets hold 95% intervals, on {sample(results)}."
    )


def accuracy(results: pd.DataFrame) -> str:
    rows, tested = each(results, "accuracy"), decided(results, "I1")
    least, most = (choose(rows.itertuples(), key=lambda row: row.value) for choose in (min, max))
    failed = [named(row) for row in tested[tested["direction"] != SUPPORTED].itertuples()]
    lead = one(results, factor=AVERAGE, method=over(WITHOUT_Y, WITH_Y))
    published = rows.dropna(subset="published").itertuples()
    furthest = max(published, key=lambda row: abs(row.value - row.published), default=None)
    return (
        f"{verdict(results, 'I1')} Accuracy runs from {estimate(least)} for {named(least)} to {estimate(most)} for "
        f"{named(most)}.{f' It is not clearly above chance for {listing(failed)}.' * bool(failed)}\n\n"
        f"**Does y matter?** Leaving it out changes the average by {estimate(lead)} points. Factor by factor, leaving "
        f"it out is {signs(each(results, 'gain'), 'factor')}.\n\n"
    ) + (
        f"**Can we get the paper's numbers?** {figures(results)}The furthest is {named(furthest)}, at "
        f"{estimate(furthest)} against {number(furthest.published)}."
        if furthest
        else ""
    )


def hidden(results: pd.DataFrame) -> str:
    bias = each(results, "bias")
    towards = bias["low"] > 0, bias["high"] < 0
    pairs = each(results, "roc_area").merge(each(results, "accuracy"), on=["factor", "method"], suffixes=("", "_"))
    widest = max(pairs.itertuples(), key=lambda row: row.value - row.value_)
    accuracy = one(results, factor=widest.factor, method=widest.method, metric="accuracy")
    return (
        f"Of the {len(bias)} cases, CLIP leans clearly towards “altered” in {towards[0].sum()} and towards "
        f"“unaltered” in {towards[1].sum()}. {most_biased(results)}\n\n"
        f"Separation and accuracy are furthest apart for {named(widest)}, with a ROC area of {estimate(widest)} and an "
        f"accuracy of {estimate(accuracy)}."
    )
