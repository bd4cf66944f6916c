"""The claims under test, from `data/claims.toml`, and the one rule that gives each its verdict."""

import math
import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd
from scipy.special import ndtri

from pclip.errors import unknown
from pclip.paths import DATA
from pclip.study.results import NOT_RUN, STANDARD, Row, select

HOLDS, IN_PART, FAILS, CANNOT_TELL = "holds", "holds in part", "does not hold", "cannot tell"


@dataclass(frozen=True)
class Part:
    """One thing that a claim says: the row that `where` finds should lie `above` one bound and `below` another."""

    measure: str
    where: dict[str, Any]
    above: float = -math.inf
    below: float = math.inf
    headline: bool = False  # whether the scoreboard shows it, as it does every claim's first part

    def rows(self, results: pd.DataFrame) -> pd.DataFrame:
        return select(results, **{"protocol": STANDARD, "group": ""} | self.where)

    def verdict(self, row: Any) -> str:
        """Whether the row's interval lies wholly within the bounds, wholly outside them, or across one."""
        if self.above < row.low and row.high < self.below:
            return HOLDS
        return FAILS if row.high < self.above or row.low > self.below else CANNOT_TELL

    def sample_needed(self, row: Any) -> float:
        """The sample that would settle it four times in five, if the source's figure (or else ours) were the truth."""
        truth = row.value if math.isnan(row.published) else row.published
        error, distance = (
            (row.high - row.low) / (2 * ndtri(0.975)),
            min(abs(truth - self.above), abs(truth - self.below)),
        )
        return row.n * ((ndtri(0.975) + ndtri(0.8)) * error / distance) ** 2 if distance else math.inf


@dataclass(frozen=True)
class Claim:
    id: str
    says: str
    source: str
    chapter: str
    parts: list[Part]
    note: str = ""  # what a reader of the verdict alone should know
    sampled: str = "images"

    def evidence(self, results: pd.DataFrame) -> list[tuple[Part, Any]]:
        """Each part's rows that were run."""
        found: list[tuple[Part, Any]] = [
            (part, Row(*row)) for part in self.parts for row in part.rows(results).itertuples(index=False)
        ]
        return [(part, row) for part, row in found if row.origin != NOT_RUN]

    def verdict(self, results: pd.DataFrame) -> str:
        """It holds if every part does, and in part if some do. Otherwise it does not hold if any part is refuted."""
        evidence = self.evidence(results)
        verdicts = {part.verdict(row) for part, row in evidence}
        if HOLDS in verdicts:
            every_part_ran = all(any(part is tested for tested, _ in evidence) for part in self.parts)
            return HOLDS if verdicts == {HOLDS} and every_part_ran else IN_PART
        return FAILS if FAILS in verdicts else CANNOT_TELL if verdicts else NOT_RUN


@cache
def claims() -> dict[str, Claim]:
    entries = tomllib.loads((DATA / "claims.toml").read_text(encoding="utf-8"))
    return {
        name: Claim(name, **entry | {"parts": [Part(**part) for part in entry.get("parts", [])]})
        for name, entry in entries.items()
    }


def claim(name: str) -> Claim:
    if name not in claims():
        raise unknown("claim", name, claims())
    return claims()[name]


def labelled(results: pd.DataFrame) -> pd.DataFrame:
    """With a claim's id on each row that decides it."""
    results = results.assign(claim="")
    for each in claims().values():
        for part in each.parts:
            results.loc[part.rows(results).index, "claim"] = each.id
    return results
