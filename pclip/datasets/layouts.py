"""Reads the user's copy of a data set, from its usual layout under the data root."""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pclip.errors import PclipError, unknown
from pclip.paths import data_root


@dataclass(frozen=True)
class Labels:
    """One split of a data set: its class names, and each image's file, class index and group."""

    classes: tuple[str, ...]
    files: np.ndarray  # relative to the set's folder, with forward slashes
    labels: np.ndarray
    groups: np.ndarray  # names; empty where the set has no groups

    def select(self, rows: np.ndarray) -> "Labels":
        return Labels(self.classes, self.files[rows], self.labels[rows], self.groups[rows])


WATERBIRDS_SPLITS = ("train", "val", "test")


def read_waterbirds(folder: Path, split: str) -> Labels:
    """From `metadata.csv`. A group is a class on a background, such as `landbird on water`."""
    path, columns = folder / "metadata.csv", ["img_filename", "y", "split", "place"]
    try:
        table = pd.read_csv(path, sep=None, engine="python", encoding="utf-8-sig", dtype=str).dropna(how="all")
        table = table.rename(columns=lambda name: name.strip().lower())[columns]
        files = table["img_filename"].str.strip().str.replace("\\", "/")
        y, part, place = (pd.to_numeric(table[name], errors="coerce").to_numpy() for name in columns[1:])
    except (OSError, ValueError, KeyError, csv.Error) as error:
        raise PclipError(
            f"{path} must be a UTF-8 table whose first line names {', '.join(columns)}: {error}"
        ) from error
    valid = files.notna().to_numpy() & np.isin(y, (0, 1)) & np.isin(place, (0, 1)) & np.isin(part, (0, 1, 2))
    if not valid.all():
        row = table[~valid].iloc[0].to_dict()
        raise PclipError(f"{path}: a row needs a file, y and place of 0 or 1, and a split of 0, 1 or 2, unlike {row}.")
    classes, y = ("landbird", "waterbird"), y.astype(int)
    names = np.array([[f"{bird} on {ground}" for ground in ("land", "water")] for bird in classes])
    everything = Labels(classes, files.to_numpy(str), y, names[y, place.astype(int)])
    return everything.select(part == WATERBIRDS_SPLITS.index(split))


def read_imagenet(folder: Path, split: str) -> Labels:
    """From `val/<wnid>/`. A copy may lack classes, so their indices come from the full list of wnids."""
    from open_clip import IMAGENET_CLASSNAMES
    from timm.data import ImageNetInfo

    index = {wnid: i for i, wnid in enumerate(ImageNetInfo("imagenet-1k").label_names())}
    found = [path for path in (folder / split).glob("*/[!.]*") if path.suffix.lower() in (".jpeg", ".jpg", ".png")]
    paths = sorted(found, key=lambda path: path.name)
    if strangers := sorted({path.parent.name for path in paths} - index.keys()):
        raise PclipError(f"{folder / split / strangers[0]} is not named after an ImageNet class, as n01440764 is.")
    files = np.array([path.relative_to(folder).as_posix() for path in paths], str)
    labels = np.array([index[path.parent.name] for path in paths], int)
    return Labels(tuple(IMAGENET_CLASSNAMES), files, labels, np.full(len(paths), ""))


@dataclass(frozen=True)
class Layout:
    """Where a set lies under the data root, how it is read, and where a user gets it."""

    folder: str
    splits: tuple[str, ...]  # the last is the one that is evaluated
    read: Callable[[Path, str], Labels]
    source: str


LAYOUTS = {
    "waterbirds": Layout(
        "waterbird_complete95_forest2water2",
        WATERBIRDS_SPLITS,
        read_waterbirds,
        "https://downloads.cs.stanford.edu/nlp/data/dro/waterbird_complete95_forest2water2.tar.gz",
    ),
    "imagenet": Layout(
        "imagenet", ("val",), read_imagenet, "https://image-net.org/data/ILSVRC/2012/ILSVRC2012_img_val.tar"
    ),
}


def layout_of(dataset: str) -> Layout:
    if dataset not in LAYOUTS:
        raise unknown("data set", dataset, LAYOUTS)
    return LAYOUTS[dataset]


def how_to_get(dataset: str) -> str:
    layout = layout_of(dataset)
    return (
        f"Download {layout.source} and lay it out as {data_root() / layout.folder}, or set PCLIP_DATA to the folder "
        f"that holds {layout.folder}."
    )


def open_split(dataset: str, split: str, groups: Mapping[str, int] | None = None) -> tuple[Path, Labels]:
    """The set's folder, and the labels of one split, or of just some groups, which must have the given sizes."""
    layout = layout_of(dataset)
    if split not in layout.splits:
        raise unknown(f"split of {dataset}:", split, layout.splits)
    folder = data_root() / layout.folder
    labels = layout.read(folder, split) if folder.is_dir() else None
    if labels is None or not len(labels.files):
        raise PclipError(f"No images of the {split} split of {dataset} were found. {how_to_get(dataset)}")
    for group, size in (groups or {}).items():
        if (count := np.sum(labels.groups == group)) != size:
            raise PclipError(f"The {split} split in {folder} has {count} images of {group}, and should have {size}.")
    return folder, labels.select(np.isin(labels.groups, list(groups))) if groups else labels
