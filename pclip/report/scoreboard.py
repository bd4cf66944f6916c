"""The front page's scoreboard, from the rows of every chapter."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from pclip.report.page import badge, cell, estimate, listing, number, paragraphs, table
from pclip.study.claims import MISSED, NO_FIGURE, STAND_INS, Claim, claims, tally, verdicts
from pclip.study.results import NOT_RUN, distinct, select

METRIC_NAMES = {
    "accuracy": "average",
    "worst_group": "worst group",
    "gap": "average minus worst group",
    "gain": "gain in average",
    "worst_group_gain": "gain in worst group",
}
UNITS = {
    "accuracy": "accuracy",
    "gain": "gain in average accuracy",
    "score_gain": "gain in score",
    "saliency_gain": "gain in saliency on the bird",
    "pearson": "Pearson's correlation",
    "spearman": "Spearman's correlation",
    "solved": "templates in which it is solved",
}
Runs = Mapping[str, dict[str, Any] | None]


def figure_verdict(row: Any) -> str:
    """The verdict, over what each other protocol measured."""
    if row.figure == NO_FIGURE:
        return badge(NOT_RUN, row.figure)
    verdict = badge("contradicted", "no") if row.figure == MISSED else badge("supported", f"yes, {row.figure}")
    note = Markup("<br><small>{}: {}</small>")
    return verdict + Markup().join(note.format(other.protocol, estimate(other)) for other in row.others)


def comparisons(claim: Claim, run: pd.DataFrame) -> Iterator[Sequence[str]]:
    for metric in claim.metrics:
        for row in select(run, metric=metric).itertuples():
            where = f"{row.model} on {row.dataset}{' (a stand-in)' * (row.dataset in STAND_INS)}"
            note = f"{where}, {(METRIC_NAMES | UNITS).get(metric, metric)}, n = {row.n:,}"
            label = Markup("{}<br><small>{}</small>").format(": ".join(filter(None, [row.method, row.factor])), note)
            published = number(row.published, metric, 2)
            yield [label, published, cell(row, digits=2), badge(row.direction), figure_verdict(row)]


def entry(claim: Claim, decided: pd.DataFrame) -> Markup:
    """A claim and its two tallies, which open to show each comparison."""
    line = Markup(
        "<strong>{0.id}</strong><span>{0.claim} <small>({0.source})</small></span><span>{1}</span><span>{2}</span>"
    )
    if not len(decided):
        return Markup('<div class="pclip-claim">{}</div>').format(line.format(claim, badge(NOT_RUN), ""))
    run, waiting = decided[decided["origin"] != NOT_RUN], select(decided, origin=NOT_RUN)
    tallies = tally(run if len(run) else decided)
    directions = Markup(" ").join(
        badge(name, f"{count} {name}" if len(run) > 1 else name) for name, count in tallies.items()
    )
    if len(run) and run["dataset"].isin(STAND_INS).all():
        directions += Markup(" <small>on a stand-in</small>")
    published = run[run["figure"] != NO_FIGURE]
    figures = f"{(published['figure'] != MISSED).sum()} of {len(published)}" if len(published) else "–"
    absent = waiting.assign(where=waiting["model"] + " on " + waiting["dataset"])
    caption = f"Tested as lying {claim.side} {claim.threshold:g}{' of zero' * (claim.side == 'within')}.".replace(
        "-", "−"
    )
    caption += f" Not run: {listing(distinct(absent, 'where'))}." * bool(len(waiting))
    header = ["Comparison", "Published", "Ours", "Direction", "Figure"]
    return Markup(
        '<details><summary class="pclip-claim">{}</summary>{}<p><a href="{}.html">Read the chapter</a></p></details>'
    ).format(
        line.format(claim, directions, figures), table(header, comparisons(claim, run), caption).data, claim.chapter
    )


def notices(runs: Runs) -> str:
    """Which chapters did not run with the book's own parameters."""
    changed = {name: run["parameters"] for name, run in runs.items() if run and run["parameters"]}
    return "\n\n".join(
        f"**The {name} chapter ran with other parameters:** {listing(f'`{k} = {v!r}`' for k, v in values.items())}."
        for name, values in changed.items()
    )


def page(results: pd.DataFrame, runs: Runs) -> str:
    """Every claim, under a notice of any changed parameters."""
    head = Markup('<div class="pclip-claim"><span></span><b>Claim</b><b>Direction</b><b>Figure</b></div>')
    entries = Markup().join(entry(claim, verdicts(results, claim)) for claim in claims().values())
    caption = (
        "Open a claim to see its comparisons under the standard protocol, with 95% intervals on n images (for S1 to "
        "S4, classes; for S5, templates). All but scores and correlations are in percentage points. The tallies "
        "count those that were run. Published gaps and gains are differences of the paper's cells, unless it states "
        "them."
    )
    board = Markup('<div class="pclip-scoreboard">{}{}</div><div class="pclip-caption">{}</div>')
    return paragraphs(notices(runs)) + board.format(head, entries, paragraphs(caption))


def runs_table(runs: Runs) -> str:
    """When and on what each chapter ran. Chapters that share their circumstances share a block."""
    blocks: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, run in runs.items():
        if run:
            facts = {"Date": run["date"], "Encoder": run.get("device", "unknown"), **run.get("facts", {})}
            blocks.setdefault(tuple(facts.items()), []).append(f"{name} ({run['seconds']} s)")
    rows = [row for facts, names in blocks.items() for row in (f"Chapters: {listing(names)}", *facts)]
    return table(["", "This build"], rows, labels=2).data
