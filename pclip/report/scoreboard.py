"""The front page's scoreboard, from the rows of every chapter."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from pclip.report.page import badge, cell, estimate, listing, number, paragraphs, table
from pclip.study.claims import DIRECTIONS, MISSED, NO_FIGURE, Claim, claims, verdicts
from pclip.study.results import NOT_RUN, select

METRIC_NAMES = {
    "accuracy": "average",
    "worst_group": "worst group",
    "gap": "average minus worst group",
    "gain": "gain in average",
    "worst_group_gain": "gain in worst group",
}
Runs = Mapping[str, dict[str, Any] | None]


def tally(decided: pd.DataFrame) -> dict[str, int]:
    """How many of a claim's comparisons went each way."""
    return {verdict: count for verdict in DIRECTIONS if (count := int((decided["direction"] == verdict).sum()))}


def subject(row: Any) -> str:
    return ", ".join(filter(None, [row.model, row.factor]))


def figure_verdict(row: Any) -> str:
    """The verdict, over what each other protocol measured."""
    if row.figure in (NOT_RUN, NO_FIGURE):
        return badge(NOT_RUN, row.figure)
    verdict = badge("contradicted", "no") if row.figure == MISSED else badge("supported", f"yes, {row.figure}")
    note = Markup("<br><small>{}: {}</small>")
    return verdict + Markup().join(note.format(other.protocol, estimate(other)) for other in row.others)


def claim_rows(claim: Claim, decided: pd.DataFrame) -> Iterator[Sequence[str] | str]:
    """A heading with the claim and its tally, then each comparison."""
    counts = Markup(" ").join(badge(verdict, f"{count} {verdict}") for verdict, count in tally(decided).items())
    heading = Markup('<a href="{0.chapter}.html">{0.id}. {0.claim}</a> <small>({0.source})</small><br>{1}')
    yield heading.format(claim, counts)
    for metric in claim.metrics:
        for row in select(decided, metric=metric).itertuples():
            note = METRIC_NAMES.get(metric, metric) + ("" if pd.isna(row.n) else f", n = {row.n:,}")
            label = Markup("{}<br><small>{}</small>").format(subject(row), note)
            yield [label, number(row.published, metric, 2), cell(row), badge(row.direction), figure_verdict(row)]


def notices(runs: Runs) -> str:
    """Which chapters did not run with the book's own parameters."""
    changed = {name: run["parameters"] for name, run in runs.items() if run and run["parameters"]}
    return "\n\n".join(
        f"**The {name} chapter ran with other parameters:** {listing(f'`{k} = {v!r}`' for k, v in values.items())}."
        for name, values in changed.items()
    )


def page(results: pd.DataFrame, runs: Runs) -> str:
    """The claims that have results, then those that do not, then each chapter's run."""
    tested: list[Sequence[str] | str] = []
    waiting = []
    for claim in claims().values():
        if len(decided := verdicts(results, claim)):
            tested += claim_rows(claim, decided)
        else:
            waiting.append([claim.id, claim.claim, claim.source, badge(NOT_RUN)])
    timings = listing(f"{name} in {run['seconds']} s on {run['date']}" for name, run in runs.items() if run)
    header = ["Comparison", "Published", "Ours", "Direction", "Figure"]
    caption = (
        "Percentage points under the standard protocol, with 95% intervals on n images. Published gaps and gains "
        f"are differences of the paper's cells, unless it states them. Chapters executed: {timings}."
    )
    parts = [paragraphs(notices(runs)), table(header, tested, caption).data if tested else ""]
    if waiting:
        parts += [
            Markup("<h3>Claims with no result here</h3>"),
            table(["", "Claim", "Source", ""], waiting, labels=3).data,
        ]
    return "\n".join(map(str, parts))
