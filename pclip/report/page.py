"""What a chapter shows besides figures: generated prose, tables, and the answer at its top.

Everything is escaped, so a user's class or factor names stay text.
"""

import json
import math
import re
import time
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
from IPython.display import HTML, display
from markupsafe import Markup, escape

from pclip.study.claims import covers
from pclip.study.results import NOT_RUN, RECORDED, SIGNED

TICK = "A tick marks an interval that holds the paper's figure."
METADATA = "pclip"  # the key under which a chapter's rows travel in its notebook, to the book build


Rows = list[Sequence[str] | str]


def paragraphs(text: str) -> Markup:
    """Text as HTML. Blank lines part paragraphs, and **strong** and `code` are the only markup."""
    html = re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", str(escape(text)), flags=re.DOTALL)
    html = re.sub(r"`(.+?)`", r"<code>\1</code>", html)
    return Markup("".join(f"<p>{part.strip()}</p>" for part in html.split("\n\n") if part.strip()))


def say(text: str) -> None:
    """Show prose that was generated from results."""
    display(HTML(Markup('<div class="pclip-prose">{}</div>').format(paragraphs(text))))


class Page:
    """Keeps a place at the top of a chapter for its answer, which is known only at the end."""

    def __init__(self) -> None:
        warnings.filterwarnings("ignore", "IProgress not found")  # text progress bars are all that we need
        self._start = time.monotonic()
        self._place = display(HTML("<p><em>The answer appears here when every cell has run.</em></p>"), display_id=True)

    def finish(self, answer: str, rows: pd.DataFrame | None = None) -> None:
        """Fill in the answer and the run time, and hand the chapter's rows to the book."""
        from pclip.encode import hardware  # late, since the book build uses this module and needs no torch

        seconds = round(time.monotonic() - self._start)
        box = Markup('<div class="pclip-answer">{}<p><small>This chapter ran in {} seconds.</small></p></div>')
        records = [] if rows is None else json.loads(rows.to_json(orient="records"))
        metadata = {METADATA: {"rows": records, "seconds": seconds, "device": hardware.describe()}}
        self._place.update(HTML(box.format(paragraphs(answer), seconds)), metadata=metadata)


def split(names: str | Iterable[str]) -> list[str]:
    """A comma-separated parameter as a list."""
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names) if name.strip()]


def listing(items: Iterable[str]) -> str:
    """`a, b and c`."""
    *rest, last = list(items) or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def number(value: float, metric: str = "", digits: int = 1) -> str:
    """A figure for reading. Differences carry their sign."""
    if math.isnan(value):
        return ""
    return f"{value:{'+' * (metric in SIGNED)}.{digits}f}".replace("-", "−")


def interval(row: Any, digits: int = 1) -> str:
    return f"{number(row.low, row.metric, digits)} to {number(row.high, row.metric, digits)}"


def estimate(row: Any, digits: int = 1) -> str:
    """A result in a sentence: `+4.0 (+3.1 to +4.9)`."""
    return NOT_RUN if row.origin == NOT_RUN else f"{number(row.value, row.metric, digits)} ({interval(row, digits)})"


def cell(row: Any, ticked: bool = False, digits: int = 1) -> Markup:
    """A result in a table: its value above its interval."""
    if row.origin == NOT_RUN:
        return badge(NOT_RUN)
    note = interval(row, digits) + (f", {RECORDED}" if row.origin == RECORDED else "")
    value = Markup("<strong>{} ✓</strong>" if ticked else "{}").format(number(row.value, row.metric, digits))
    return value + Markup("<br><small>{}</small>").format(note)


def beside_published(row: Any, digits: int = 1) -> list[str]:
    """The paper's figure, then ours, ticked if its interval holds the paper's."""
    return [number(row.published, row.metric, 2), cell(row, covers(row), digits)]


def above_published(row: Any, digits: int = 1) -> Markup:
    """The same in one cell."""
    published, ours = beside_published(row, digits)
    return ours + Markup("<br><small>paper: {}</small>").format(published) if published else Markup(ours)


def head(top: str, bottom: str) -> str:
    """A column's heading on two lines."""
    return Markup("<small>{}</small><br>{}").format(top, bottom)


def badge(verdict: str, text: str | None = None) -> Markup:
    return Markup('<span class="pclip-badge {}">{}</span>').format(verdict.replace(" ", "-"), text or verdict)


def table(header: Sequence[str], rows: Iterable[Sequence[str] | str], caption: str = "", labels: int = 1) -> HTML:
    """A table whose first `labels` columns are text. A row that is one string heads the rows under it."""

    def line(cells: Sequence[str] | str, tag: str = "td") -> Markup:
        if isinstance(cells, str):
            return Markup('<tr class="heading"><th colspan="{}">{}</th></tr>').format(len(header), cells)
        each = Markup('<{0} class="{1}">{2}</{0}>')
        inner = Markup().join(each.format(tag, "label" if i < labels else "", text) for i, text in enumerate(cells))
        return Markup("<tr>{}</tr>").format(inner)

    frame = Markup('<div class="pclip-table"><table><thead>{}</thead><tbody>{}</tbody></table></div>')
    note = Markup('<div class="pclip-caption">{}</div>').format(paragraphs(caption))
    return HTML(frame.format(line(header, "th"), Markup().join(map(line, rows))) + note)
