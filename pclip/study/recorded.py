"""Recorded outcomes: results that need images or hours, kept in `data/results/` under their exact settings."""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pclip import paths
from pclip.encode.archive import read_archive, write_archive
from pclip.errors import PclipError
from pclip.study.results import COMPUTED, NOT_RUN, RECORDED

FORMAT, VERSION = "pclip-outcomes", 1

Outcomes = dict[str, np.ndarray]
Settings = dict[str, Any]


def _canonical(settings: Settings) -> str:
    """Equal settings give equal text: keys are sorted, and 1 is 1.0."""
    return json.dumps(json.loads(json.dumps(settings), parse_int=float), sort_keys=True)


def path_for(name: str, settings: Settings) -> Path:
    return paths.DATA / "results" / f"{name}_{hashlib.sha256(_canonical(settings).encode()).hexdigest()[:12]}.npz"


def recorded(
    name: str, settings: Settings, compute: Callable[[], tuple[Outcomes, dict[str, Any]]], recompute: bool
) -> tuple[Outcomes | None, str]:
    """Per-image outcomes for exactly these settings, if there are any, and their origin.

    `compute` returns outcomes and their provenance. It runs only on `recompute`. Its outcomes are recorded if these
    settings have no record yet: an existing one is never overwritten, and stays there to be compared with.
    """
    path = path_for(name, settings)
    if recompute:
        outcomes, provenance = compute()
        if not path.exists() and os.access(paths.DATA.parent, os.W_OK):  # an installed copy may be read-only
            write_archive(path, FORMAT, VERSION, {"settings": settings, "provenance": provenance}, outcomes)
        return outcomes, COMPUTED
    if not path.exists():
        return None, NOT_RUN
    header, outcomes = read_archive(path, FORMAT, VERSION)
    if _canonical(header["settings"]) != _canonical(settings):
        raise PclipError(f"{path} is misnamed: it was recorded with {header['settings']}.")
    return outcomes, RECORDED
