"""Rows of results as an HTML table. Everything is escaped, so a user's names stay text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from IPython.display import HTML
from markupsafe import Markup

from pclip.factors import Factor
from pclip.report import numbers
from pclip.study.results import NOT_RUN, RECORDED, Row

LABELS = {
    "gain": "gain in accuracy",
    "worst_group": "worst group",
    "worst_group_gain": "gain in worst group",
    "balanced_accuracy": "balanced accuracy",
    "balanced_gain": "gain in balanced accuracy",
    "roc_area": "ROC area",
    "roc_area_gain": "gain in ROC area",
    "smoothed_gain": "smoothed gain",
    "score_gain": "gain in score",
    "saliency_gain": "gain in share",
    "images_needed": "images needed",
    "images_worth": "as precise as this many images",
    "coverage": "coverage (%)",
    "pearson": "Pearson",
    "pearson_p": "Pearson's p",
    "spearman": "Spearman",
    "spearman_p": "Spearman's p",
    "spearman_gain": "gain in Spearman",
    "partial_spearman": "partial Spearman",
}
Columns = str | Sequence[str]


def label(rows: pd.DataFrame, columns: Columns) -> pd.Series:
    """Each row's values in these columns, as words."""

    def words(name: str, value: Any) -> str:
        if name == "temperature":
            return "" if pd.isna(value) else f"temperature {value:g}"
        return LABELS.get(value, value) if name == "metric" else value

    names = [columns] if isinstance(columns, str) else list(columns)
    each = [", ".join(filter(None, map(words, names, values))) for values in rows[names].to_numpy(object)]
    return pd.Series(each, rows.index, dtype=str)


def table(
    rows: pd.DataFrame,
    down: Columns = "method",
    across: Columns = "metric",
    under: Columns = (),
    caption: str = "",
    sampled: str = "images",
    fold: str = "",
) -> HTML:
    """A line for each value of `down` and a column for each value of `across`, in sections `under` a heading.

    Each cell has its interval, and the source's figure if there is one. `fold` hides the table behind that text.
    """
    if not len(rows):
        return HTML("<p><em>Nothing was run for this table.</em></p>")
    sizes = rows["n"].dropna().unique()
    cells = [cell(Row(*row), with_size=len(sizes) > 1) for row in rows.itertuples(index=False)]
    long = pd.DataFrame({"under": label(rows, under), "down": label(rows, down), "across": label(rows, across)})
    long["cell"] = pd.Series(cells, rows.index, dtype=object)
    header, lines = list(long["across"].unique()), list[Any]()
    for heading, section in sorted(long.groupby("under", sort=False), key=lambda each: bool(each[0])):  # unheaded first
        wide = section.pivot(index="down", columns="across", values="cell").reindex(
            section["down"].unique(), columns=header
        )
        lines += [*([heading] if heading else []), *wide.fillna("").itertuples(name=None)]
    notes = [caption]
    if len(sizes) and (rows["low"] != rows["high"]).any():
        notes.append(f"Ranges are 95% intervals, on {f'{sizes[0]:,}' if len(sizes) == 1 else 'n'} {sampled}.")
    if any("✓" in each for each in cells):
        notes.append("A tick marks an interval that holds the source's figure.")
    if (rows["origin"] == RECORDED).any():
        notes.append("A dagger marks a recorded result.")
    html = grid(["", *header], lines, " ".join(notes))
    return HTML(Markup("<details><summary>{}</summary>{}</details>").format(fold, html) if fold else html)


def vocabulary_table(factors: Mapping[str, Factor]) -> HTML:
    lines = [(name, ", ".join(factor.values)) for name, factor in factors.items()]
    return HTML(grid(["factor", "values"], lines, "The value “unspecified” adds nothing to the prompt.", "pclip-words"))


def cell(row: Any, with_size: bool = False, with_published: bool = True) -> Markup:
    """A value above its interval."""
    notes = [] if row.origin == NOT_RUN else [numbers.interval(row), f"n = {row.n:,}" if with_size else ""]
    if with_published and pd.notna(row.published):
        notes.append(f"source: {numbers.published(row)}{' ✓' if row.low <= row.published <= row.high else ''}")
    value = {NOT_RUN: NOT_RUN, RECORDED: f"{numbers.number(row.value, row.metric)}†"}.get(row.origin)
    small = Markup().join(Markup("<br><small>{}</small>").format(note) for note in notes if note)
    return (value or numbers.number(row.value, row.metric)) + small


def grid(header: Sequence[str], lines: Iterable[Sequence[str] | str], caption: str = "", kind: str = "") -> Markup:
    """A line begins with its label. A line that is one string heads those under it.

    Each cell carries its column's name, which the style sheet shows on a phone, where a line wraps.
    """

    def line(cells: Sequence[str] | str) -> Markup:
        if isinstance(cells, str):
            return Markup('<tr class="heading"><th colspan="{}">{}</th></tr>').format(len(header), cells)
        each = [Markup('<td data-column="{}">{}</td>').format(*pair) for pair in zip(header, cells, strict=True)]
        return Markup('<tr><th scope="row">{}</th>{}</tr>').format(cells[0], Markup().join(each[1:]))

    top = Markup().join(Markup('<th scope="col">{}</th>').format(name) for name in header)
    frame = Markup('<div class="pclip-table {}"><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>')
    note = Markup('<p class="pclip-caption">{}</p>').format(caption) if caption.strip() else ""
    return frame.format(kind, top, Markup().join(map(line, lines))) + note
