"""Records: results that need images or a long time, kept in `data/results/` under all that decides them."""

import hashlib
import json
import os
import sys
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from pclip import paths
from pclip.encode.archive import read_archive, write_archive
from pclip.errors import NotAtHand, PclipError
from pclip.study.results import COMPUTED, NOT_RUN, RECORDED

FORMAT, VERSION = "pclip-outcomes", 2
ROUNDING = 0.05  # how far another processor's arithmetic may move a stored score
COMPUTING = ContextVar("computing a record", default=False)

Arrays = dict[str, np.ndarray]
Settings = dict[str, Any]
Recompute = bool | Literal["missing"]  # every record, or only those that are not there
MISSING: Recompute = "missing"


class Record(NamedTuple):
    arrays: Arrays
    settings: Settings
    provenance: dict[str, Any]


def digest(settings: Any) -> str:
    """Equal for equal settings: keys are sorted, and 1 is 1.0."""
    text = json.dumps(json.loads(json.dumps(settings), parse_int=float), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def folder() -> Path:
    return paths.DATA / "results"


def path_for(name: str, settings: Settings) -> Path:
    return folder() / f"{name}_{digest(settings)[:12]}.npz"


def read(path: Path) -> Record:
    """A record of any version."""
    header, arrays = read_archive(path, FORMAT, VERSION)
    return Record(arrays, header["settings"], header["provenance"])


def find(name: str, settings: Settings) -> Record | None:
    """The record for exactly these settings."""
    if not (path := path_for(name, settings)).exists():
        return None
    if digest((record := read(path)).settings) != digest(settings):
        raise PclipError(f"{path} is misnamed: it was recorded with other settings.")
    return record


def use(
    name: str,
    settings: Settings,
    compute: Callable[[], tuple[Arrays, dict[str, Any]]],
    recompute: Recompute,
    older: Callable[[], Arrays | None] = lambda: None,
) -> tuple[Arrays | None, str]:
    """The arrays for these settings, if there are any, and their origin.

    `compute` returns arrays and their provenance. It runs on `recompute`, and what it gives replaces the record. If it
    needs images that the user has not got, the record stays. Standard error says when that happens, or they differ.
    `older` looks among the records of an earlier format.
    """
    if isinstance(recompute, str) and recompute != MISSING:
        raise PclipError(f'recompute must be True, False or "{MISSING}", not {recompute!r}.')
    record, path = find(name, settings), path_for(name, settings)
    held = record.arrays if record else older()
    if recompute and not (held and recompute == MISSING):
        before = COMPUTING.set(True)
        try:
            arrays, provenance = compute()
        except NotAtHand as error:
            print(f"Not recomputed: the {name} record. {error}", file=sys.stderr)
        else:
            if record and (change := _difference(record.arrays, arrays)):
                print(f"Recomputing changed {path.name}: {change}.", file=sys.stderr)
            if os.access(folder() if folder().exists() else paths.DATA.parent, os.W_OK):
                write_archive(path, FORMAT, VERSION, {"settings": settings, "provenance": provenance}, arrays)
            else:
                print(f"{folder()} is read-only, so the next build will not have this result.", file=sys.stderr)
            return arrays, COMPUTED
        finally:
            COMPUTING.reset(before)
    return (held, RECORDED) if held else (None, NOT_RUN)


def _difference(old: Arrays, new: Arrays) -> str:
    for name, values in new.items():
        if name not in old:
            continue
        if old[name].shape != values.shape:
            return f"the shape of its {name} differs"
        same = np.isclose(old[name], values, atol=ROUNDING) if values.dtype.kind == "f" else old[name] == values
        if not same.all():
            return f"{np.sum(~same):,} of the {same.size:,} values in its {name} differ"
    return ""
