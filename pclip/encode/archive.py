"""The container of everything that the project stores: named arrays and a JSON header in one `.npz`.

NumPy alone opens it, nothing in it is pickled, and the zip format checksums every member.
"""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from pclip.errors import PclipError
from pclip.paths import replacing


def _number(value: Any) -> Any:
    """NumPy's numbers, which JSON does not know."""
    return np.asarray(value).item()


def write_archive(path: Path, kind: str, version: int, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Write the file in one step."""
    if any(np.asarray(each).dtype.hasobject for each in arrays.values()):  # savez can refuse these only from NumPy 2.2
        raise ValueError("An archive holds no Python objects, which would be pickled.")
    text = json.dumps({"format": kind, "version": version, **header}, default=_number)
    with replacing(path) as scratch, scratch.open("wb") as file:
        # The header goes last, so that damage which cuts the list of members short is noticed.
        np.savez_compressed(file, **arrays, header=np.array(text))


def read_archive(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays of a file in this format, and this version or an earlier one."""
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        header = json.loads(arrays.pop("header").item())
        found = header.pop("format"), header.pop("version")
    except (OSError, EOFError, ValueError, KeyError, TypeError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise PclipError(
            f"{path} is damaged ({error}). Restore it from git, or delete it and make it again."
        ) from error
    if found[0] != kind or found[1] not in range(1, version + 1):
        raise PclipError(f"{path} holds {found[0]} version {found[1]}; this pclip reads {kind} up to {version}.")
    return header, arrays
