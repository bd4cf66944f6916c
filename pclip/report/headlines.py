"""Our own methods against their targets, for the front page and for their chapter."""

import pandas as pd
from IPython.display import HTML

from pclip.report.page import badge, cell, number, table
from pclip.study.beyond.targets import answered, outcome
from pclip.study.claims import CONTRADICTED, INCONCLUSIVE, SUPPORTED

COLOURS = {"met": SUPPORTED, "missed": CONTRADICTED}


def targets(results: pd.DataFrame) -> HTML:
    rows = []
    for target, row in answered(results):
        digits, verdict = 2 if row.metric == "spearman" else 1, outcome(row, target.least)
        figures = [
            target.sources,
            number(target.least, row.metric * bool(target.least), digits),
            cell(row, digits=digits),
        ]
        rows.append(
            [target.question, target.sees, *figures, f"{row.n:,}", badge(COLOURS.get(verdict, INCONCLUSIVE), verdict)]
        )
    caption = (
        "In percentage points, except for correlations, with 95% intervals on n images or species. No method sees a "
        "label. A target is met “within noise” if the estimate reaches it and the interval reaches below it."
    )
    header = ["Question", "What it sees", "Sources", "Target", "Ours", "n", ""]
    return table(header, rows, caption, labels=2) if rows else HTML("<p><em>That chapter has not been run.</em></p>")
