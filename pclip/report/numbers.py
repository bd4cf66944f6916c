"""How a result is printed, in a sentence, a table or the scoreboard alike."""

import math
from typing import Any

CORRELATIONS = ("pearson", "spearman", "partial_spearman", "spearman_gain")
DIGITS = dict.fromkeys([*CORRELATIONS, "ratio", "score_gain"], 2) | {"pearson_p": 3, "spearman_p": 3}
DIGITS |= {"rank": 0, "images_needed": 0, "images_worth": 0}


def number(value: float, metric: str = "", digits: int | None = None) -> str:
    """Differences carry their sign."""
    if math.isnan(value):
        return ""
    sign = "+" if metric.endswith("gain") or metric == "bias" else ""
    return f"{value:{sign}z,.{DIGITS.get(metric, 1) if digits is None else digits}f}".replace("-", "−")


def bound(value: float, metric: str = "") -> str:
    """An interval's end keeps its minus sign when it rounds to zero, since that shows which side it is on."""
    return "−" + number(-value, metric).lstrip("+") if value < 0 else number(value, metric)


def interval(row: Any) -> str:
    """Nothing for a result that involves no sample."""
    return "" if row.low == row.high else f"{bound(row.low, row.metric)} to {bound(row.high, row.metric)}"


def published(row: Any) -> str:
    """With as many digits as the source gives."""
    needs_two = row.metric in CORRELATIONS or round(row.published, 1) != row.published
    return number(row.published, row.metric, 2 if needs_two else 1)
