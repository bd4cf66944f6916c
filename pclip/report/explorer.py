"""An interactive figure in which the reader moves the decision threshold on Waterbirds."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from importlib.resources import files

import numpy as np
from IPython.display import HTML

from pclip.errors import PclipError
from pclip.report.figures import BLUE, ORANGE
from pclip.stats import roc_placements

THRESHOLDS = np.arange(-80, 81) / 10  # These are both the slider's steps and the edges of the bins.
FALLBACK = "The controls need JavaScript, and the figure above shows one of their settings."


def histogram(scores: np.ndarray) -> np.ndarray:
    """Counts, with a bin for each tail, whose first i + 1 add up to the scores at or below `THRESHOLDS[i]`."""
    return np.bincount(np.searchsorted(THRESHOLDS, scores, side="left"), minlength=len(THRESHOLDS) + 1)


def explorer(
    odds: Mapping[tuple[str, str, float | None], np.ndarray],
    groups: np.ndarray,
    is_waterbird: np.ndarray,
    hard_groups: Sequence[str],
) -> HTML:
    """Each group's scores and accuracy at a threshold that the reader moves, as HTML that needs no other file.

    `odds` maps a backbone, a method and a temperature (None if the method has none) to each image's log odds of
    "waterbird". The figure opens on the first key. The ROC area is between the images of `hard_groups`.
    """
    groups, is_waterbird = np.asarray(groups, str), np.asarray(is_waterbird, bool)
    members = {str(name): groups == name for name in np.unique(groups)}
    hard = np.isin(groups, list(hard_groups))
    positive = is_waterbird[hard]
    if not odds or any(np.shape(each) != groups.shape or np.isnan(each).any() for each in odds.values()):
        raise PclipError("The figure needs at least one setting, and a score for every image in each setting.")
    if any(np.unique(is_waterbird[inside]).size > 1 for inside in members.values()):
        raise PclipError("Each group must hold only landbirds or only waterbirds.")
    if positive.all() or not positive.any():
        raise PclipError(f"The hard groups must include landbirds and waterbirds. The groups are {list(members)}.")

    # As plain JSON, the counts of a whole chapter would take twice the room.
    counts = np.array([[histogram(each[inside]) for inside in members.values()] for each in odds.values()], "<u4")
    data = {
        "thresholds": THRESHOLDS.tolist(),
        "hard": list(hard_groups),
        "groups": [
            {"name": name, "size": int(inside.sum()), "waterbird": bool(is_waterbird[inside][0])}
            for name, inside in members.items()
        ],
        "settings": [
            [backbone, method, "none" if temperature is None else f"{temperature:g}"]
            for backbone, method, temperature in odds
        ],
        "areas": [f"{roc_placements(each[hard], positive)[positive].mean():.1f}" for each in odds.values()],
        "counts": base64.b64encode(zlib.compress(counts.tobytes())).decode(),
    }
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    style, script = ((files("pclip.report") / f"explorer.{kind}").read_text("utf-8") for kind in ("css", "js"))
    return HTML(
        f"<style>{style}</style>"
        f'<div class="pclip-explorer tex2jax_ignore mathjax_ignore" style="--landbird:{ORANGE};--waterbird:{BLUE}">'
        f'<p>{FALLBACK}</p><script type="application/json">{text}</script></div>'
        f"<script>{script}</script>"
    )
