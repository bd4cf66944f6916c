"""The values that pass between a test and a student's code: plain data, whatever kind of array held it."""

import base64
import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch

KINDS = ("numpy", "torch", "floats in torch")  # the last is how `Data` holds its embeddings and its labels


def plain(value: Any) -> Any:
    """As numbers, text, tuples, dictionaries and NumPy arrays only."""
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu()
        value = (value.double() if value.is_floating_point() else value).numpy()
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping) or (isinstance(value, pd.Series) and value.index.inferred_type == "string"):
        return {plain(key): plain(each) for key, each in value.items()}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array if array.dtype.kind in "biufU" else plain(array.tolist())
    if isinstance(value, Collection | Iterator):
        return tuple(map(plain, value))
    raise TypeError("A `...` is still to be replaced." if value is ... else f"A {type(value).__name__} is no answer.")


def as_kind(value: Any, kind: str) -> Any:
    """A test's argument, with a copy of each array as one of the `KINDS`."""
    if not isinstance(value, np.ndarray):
        return value
    if kind != "numpy" and value.dtype.kind == "f":
        return torch.tensor(value.copy(), dtype=torch.float32)
    return torch.tensor(value.copy()) if kind == "torch" and value.dtype.kind != "U" else value.copy()


def dumps(value: Any) -> bytes:
    """A plain value as one line of JSON. Unlike a pickle, it cannot run anything when it is read."""
    return json.dumps(_encoded(value)).encode() + b"\n"


def loads(line: bytes) -> Any:
    return _decoded(json.loads(line))


def _encoded(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.str, "shape": value.shape, "data": base64.b64encode(value.tobytes()).decode()}
    if isinstance(value, dict):
        return {"items": _encoded(tuple(value.items()))}
    return [*map(_encoded, value)] if isinstance(value, tuple | list) else value


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_decoded, value))
    if not isinstance(value, dict):
        return value
    if "items" in value:
        return dict(_decoded(value["items"]))
    return np.frombuffer(base64.b64decode(value["data"]), str(value["dtype"])).reshape(value["shape"]).copy()
