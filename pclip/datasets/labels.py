"""`Labels`, which every reader returns, and the commonest layout: a folder for each class."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pclip.errors import PclipError


@dataclass(frozen=True)
class Labels:
    """One split of a data set: its class names, and each image's file, class index and group."""

    classes: tuple[str, ...]
    files: np.ndarray  # relative to the set's folder, with forward slashes
    labels: np.ndarray
    groups: np.ndarray  # names; empty where the set has no groups

    def select(self, rows: np.ndarray) -> "Labels":
        return Labels(self.classes, self.files[rows], self.labels[rows], self.groups[rows])


def class_name(folder: str) -> str:
    """A named set's folder as its published class: `001.Laysan_Albatross` is `Laysan Albatross`."""
    return " ".join(re.sub(r"^\d+\.(?=[^\W\d])", "", folder).replace("_", " ").split())


def image_files(folder: Path, within: str) -> list[Path]:
    """The images in the folders that match a pattern, without hidden files."""
    return [path for path in folder.glob(f"{within}/[!.]*") if path.suffix.lower() in (".jpeg", ".jpg", ".png")]


def read_class_folders(folder: Path, within: str, names: Sequence[str], classes: Sequence[str]) -> Labels:
    """From a folder for each class. A copy may lack some, so indices come from `names`, never from the listing."""
    index = {name.lower(): i for i, name in enumerate(names)}
    paths = sorted(image_files(folder / within, "[!.]*"), key=lambda path: (path.name, path.parent.name))
    if strangers := sorted({path.parent.name for path in paths if path.parent.name.lower() not in index}):
        raise PclipError(f"{folder / within / strangers[0]} is not named after a class of this set, as {names[0]} is.")
    files = np.array([path.relative_to(folder).as_posix() for path in paths], str)
    labels = np.array([index[path.parent.name.lower()] for path in paths], int)
    return Labels(tuple(classes), files, labels, np.full(len(paths), ""))
