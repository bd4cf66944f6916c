"""Our own methods against their targets, for the front page and for their chapter."""

import pandas as pd
from IPython.display import HTML

from pclip.report.page import Rows, badge, cell, number, table
from pclip.study.beyond.targets import answered, outcome
from pclip.study.claims import CONTRADICTED, INCONCLUSIVE, SUPPORTED
from pclip.study.results import NOT_RUN

COLOURS = {"met": SUPPORTED, "missed": CONTRADICTED, NOT_RUN: NOT_RUN}


def targets(results: pd.DataFrame) -> HTML:
    rows = Rows()
    for target, row in answered(results):
        digits, verdict = 2 if row.metric == "spearman" else 1, outcome(row, target.least)
        least, size = (
            number(target.least, row.metric * bool(target.least), digits),
            "" if pd.isna(row.n) else f"{row.n:,}",
        )
        colour = COLOURS.get(verdict, INCONCLUSIVE)
        rows += [target.question] * (target.question not in rows)
        rows.append([target.measure, target.sources, least, cell(row, digits=digits), size, badge(colour, verdict)])
    caption = (
        "In percentage points, except for correlations, with 95% intervals on n images or species. A target is met "
        "“within noise” if the estimate reaches it and the interval reaches below it."
    )
    header = ["", "Sources", "Target", "Ours", "n", ""]
    return table(header, rows, caption) if rows else HTML("<p><em>That chapter has not been run.</em></p>")
