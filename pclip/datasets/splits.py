"""From a name as a user types it to the labels of a split, and to a fixed sample of them."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pclip.datasets.labels import Labels
from pclip.datasets.own import list_own
from pclip.datasets.registry import DATASETS, Prompting, named
from pclip.errors import NotAtHand, OnError, PclipError, unknown
from pclip.paths import data_root

OWN = "own"  # the split of a set that is named by its path


def dataset_and_split(name: str) -> tuple[str, str]:
    """For a name as a user types it: `ImageNet` is the split that is evaluated, and `pacs-photo` names one.

    Anything else that exists is the path of the user's own folder or table.
    """
    lower = name.strip().lower()
    dataset, _, split = lower.rpartition("-")
    if dataset in DATASETS and split in DATASETS[dataset].splits:
        return dataset, split
    if lower not in DATASETS and os.path.exists(os.path.expanduser(name)):  # noqa: PTH110, PTH111, as these never raise
        return name, OWN
    if set(name) & set("./\\"):
        raise PclipError(f"There is no folder or file {name}.")
    return lower, named(lower).splits[-1]


def name_of(dataset: str, split: str) -> str:
    """The reverse of `dataset_and_split`: the name that results give a split."""
    implied = split == OWN or (split in ("val", "dev", "test") and split == named(dataset).splits[-1])
    return dataset if implied else f"{dataset}-{split}"


def prompting_of(name: str) -> Prompting:
    """How the paper prompts for a set, by its name as a user types it."""
    dataset, split = dataset_and_split(name)
    return Prompting() if split == OWN else named(dataset).prompting


def own_path(path: str) -> str:
    """The path of a user's folder or table, spelt so that it cannot be taken for a set's name."""
    return path if dataset_and_split(path)[1] == OWN else dataset_and_split(f"./{path}")[0]


def sample_rows(dataset: str, files: np.ndarray, size: int | None) -> np.ndarray:
    """A fixed random sample of at most `size` files, in their order. It contains every smaller sample."""
    if size is not None and size < 1:
        raise PclipError(f"The number of images must be 1 or more, not {size}.")
    if dataset in DATASETS and DATASETS[dataset].shuffled:
        return np.arange(len(files))[:size]
    return np.sort(np.argsort([hashlib.sha256(file.encode()).hexdigest() for file in files])[:size])


def check_columns(split: str, columns: Sequence[str]) -> None:
    if columns and split != OWN:
        raise PclipError("Columns are for a table of your own, and not for a named set.")


def open_split(dataset: str, split: str, columns: Sequence[str] = (), on_error: OnError = None) -> tuple[Path, Labels]:
    """The folder of the user's copy, and the labels of one split. The user's own labels are left as they stand."""
    check_columns(split, columns)
    if split == OWN:
        own, rows, _ = list_own(Path(dataset).expanduser(), columns, on_error)
        files, names, groups = map(np.array, zip(*rows, strict=True))
        classes, indices = np.unique(names, return_inverse=True)
        return own, Labels(tuple(classes.tolist()), files, indices, groups)
    entry = named(dataset)
    if split not in entry.splits:
        raise unknown(f"split of {dataset}:", split, entry.splits)
    folder = entry.locate() if entry.locate else data_root() / Path(entry.source.folder).parts[0]
    labels = entry.read(folder, split) if folder.is_dir() else None
    if labels is None or not len(labels.files):
        raise NotAtHand(f"No images of the {split} split of {dataset} were found. {entry.source.how_to_get(dataset)}")
    return folder, labels
