"""`Page`: gathers a chapter's rows, shows its commentary and verdicts, and fills in the answer at its top."""

import json
import os
import time
import warnings
from typing import Any

import pandas as pd
from IPython.display import Markdown, display

from pclip.datasets.names import split_names
from pclip.errors import PclipError
from pclip.paths import DATA
from pclip.report import prose, verdicts
from pclip.study import claims, results
from pclip.study.results import KEYS, NOT_RUN, Row

METADATA = "pclip"  # the key under which a chapter's rows travel in its notebook, to the book build
STRICT, RESULTS = "PCLIP_DEFAULT_RUN", "PCLIP_RESULTS"  # set by the book build, for its kernels
OTHER_RUN = "> *This passage was written for the book's default run, and does not fit these results.*"
NO_ROWS = "> *A passage is left out here, because it is about results that were not run with these parameters.*"


class Page:
    """Make one in a chapter's first cell. A page that sums up the others takes the `whole_book`'s rows."""

    def __init__(self, whole_book: bool = False) -> None:
        warnings.filterwarnings("ignore", "IProgress not found")  # text progress bars are all that we need
        self._start, self._own = time.monotonic(), not whole_book
        self.rows = results.read(os.environ.get(RESULTS, DATA / "expected.csv")) if whole_book else results.as_table([])
        self._unpublished: dict[str, Any] | None = None
        self._verdicts: dict[str, list[Any]] = {}
        self._place = display(Markdown("*The answer appears here when every cell has run.*"), display_id=True)

    def without_published(self, **columns: Any) -> None:
        """Leave the source's figures off the rows that have these values, or off all, where its settings differ."""
        self._unpublished = columns

    def keep(self, *tables: pd.DataFrame) -> pd.DataFrame:
        """Add rows to the chapter's results, and return them. Running a cell again replaces its rows."""
        new = results.as_table(pd.concat(tables)).round(4)
        if self._unpublished is not None:
            new.loc[results.select(new, **self._unpublished).index, "published"] = float("nan")
        rows = results.as_table(pd.concat([self.rows, new])).drop_duplicates([*KEYS, "value"], keep="last")
        if os.environ.get(STRICT) and (twice := rows.duplicated(KEYS)).any():
            raise PclipError(f"Two different results have the same description:\n{rows[twice].iloc[0]}")
        self.rows = rows.drop_duplicates(KEYS, keep="last", ignore_index=True)
        return new.drop_duplicates(KEYS, keep="last")

    def check(self, *checks: Any) -> None:
        """Guard the text that follows: each check is something that it takes to be true of the results."""
        if not self._passes(checks, "the text that follows"):
            display(Markdown(OTHER_RUN))

    def say(self, text: str, /, *checks: Any, **values: Any) -> None:
        """Show a guarded passage, with rows or other values filled in as `prose.fill` describes."""
        display(Markdown(self._passage(text, checks, values)))

    def verdict(self, name: str) -> None:
        """Show a claim's verdict, and the rows that decide it."""
        self._verdicts[name] = [display(output, display_id=True, **more) for output, more in self._verdict(name)]

    def finish(self, text: str, /, *checks: Any, **values: Any) -> None:
        """Fill in the answer at the top, as `say` would show it, and hand the chapter's rows to the book."""
        rows = json.loads(self.rows.to_json(orient="records")) if self._own else []
        run = {"rows": rows, "seconds": round(time.monotonic() - self._start)}
        if self._place:  # there is none outside a notebook
            self._place.update(Markdown(self._passage(text, checks, values)), metadata={METADATA: run})
            for name, places in self._verdicts.items():  # later cells may have added data sets that bear on a claim
                for place, (output, more) in zip(places, self._verdict(name), strict=True):
                    place.update(output, **more)

    def _verdict(self, name: str) -> list[tuple[Any, dict[str, Any]]]:
        claim = claims.claim(name)
        marks = {"claim": name, "terms": verdicts.search_terms(claim, self.rows)}
        statement = Markdown(verdicts.statement(claim, self.rows))
        return [(statement, {"metadata": {METADATA: marks}}), (verdicts.evidence_table(claim, self.rows), {})]

    def _passage(self, text: str, checks: tuple[Any, ...], values: dict[str, Any]) -> str:
        rows: list[Any] = [value for value in values.values() if isinstance(value, Row)]
        where = f"“{' '.join(text.split())[:60]}...”"
        if not self._passes([row.origin != NOT_RUN for row in rows], f"the rows of {where}"):
            return NO_ROWS
        passage = prose.fill(text, **values)
        return passage if self._passes(checks, where) else f"{OTHER_RUN}\n\n{passage}"

    def _passes(self, checks: Any, where: str) -> bool:
        """A check may be a column of truth values, all of which must be true, and of which there must be some."""
        failed = [i for i, check in enumerate(checks, 1) if not (len(each := pd.Series(check)) and each.all())]
        if failed and os.environ.get(STRICT):
            raise PclipError(
                f"Check {failed[0]} on {where} failed, so the chapter's text no longer fits its results. If you have "
                "changed an experiment, rewrite that passage or its checks."
            )
        return not failed


def split(names: str) -> list[str]:
    """A parameter that lists names, read as `--classes` is: one that holds a comma goes in double quotes."""
    return list(dict.fromkeys(split_names(names)))
