"""The bundle: image embeddings that ship with the project, so that the study runs without its data sets.

Values take eight bits, spread between the least and the greatest of their *dimension*. A few of CLIP's dimensions are
far larger than the rest, so one scale for each row would waste most of the levels.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import torch
from torch import Tensor

from pclip import paths
from pclip.datasets.labels import Labels
from pclip.encode.archive import read_archive, write_archive
from pclip.errors import PclipError

FORMAT, VERSION = "pclip-embeddings", 1


@dataclass(frozen=True)
class Key:
    """What a bundled file is found by. Precision and hardware are provenance, so that any machine finds it."""

    dataset: str
    split: str
    model: str  # a `ModelId` as text, so it names the weights too
    preprocessing: str = "clip"
    transform: str = "none"

    @property
    def path(self) -> Path:
        name = f"{self.split}_{quote(self.model, safe='+')}_{self.preprocessing}_{self.transform}.npz"
        return paths.DATA / "embeddings" / self.dataset / name


@dataclass(frozen=True)
class Embedded:
    """A split's labels, its images' embeddings in the same order, and how those were made."""

    labels: Labels
    embeddings: Tensor
    provenance: dict[str, Any] = field(default_factory=dict)


def quantise(embeddings: np.ndarray) -> dict[str, np.ndarray]:
    """[rows, width] floats to eight-bit `codes`, with each dimension's `low` and `high`."""
    low, high = embeddings.min(0), embeddings.max(0)
    codes = np.rint(255 * (embeddings - low) / np.where(high > low, high - low, 1))
    return {"codes": codes.astype(np.uint8), "low": low, "high": high}


def dequantise(codes: np.ndarray, low: np.ndarray, high: np.ndarray) -> Tensor:
    """Back to float32 unit rows, the same to the last bit on every machine, since records are found by them."""
    rows = (low + codes * ((high - low) / 255)).astype(float)
    return torch.from_numpy((rows / np.sqrt((rows * rows).sum(1, keepdims=True))).astype(np.float32))


def read(key: Key) -> Embedded:
    header, arrays = read_archive(key.path, FORMAT, VERSION)
    if header["key"] != asdict(key):
        raise PclipError(f"{key.path} is misnamed: it holds {header['key']}.")
    labels = Labels(tuple(header["classes"]), arrays["files"], arrays["labels"], arrays["groups"])
    return Embedded(labels, dequantise(arrays["codes"], arrays["low"], arrays["high"]), header["provenance"])


def check_replaceable(key: Key, labels: Labels) -> None:
    """Refuse to replace a bundled file with one that lacks some of its images."""
    if key.path.exists() and (lost := np.setdiff1d(read(key).labels.files, labels.files).size):
        raise PclipError(f"{key.path} holds {lost:,} images that your copy lacks. To replace it, delete it first.")


def write(key: Key, embedded: Embedded) -> None:
    labels = embedded.labels
    header = {"key": asdict(key), "classes": labels.classes, "provenance": embedded.provenance}
    rows = {"files": labels.files, "labels": labels.labels, "groups": labels.groups}
    write_archive(key.path, FORMAT, VERSION, header, rows | quantise(embedded.embeddings.numpy()))
