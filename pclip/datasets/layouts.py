"""Reads the user's copy of a data set, from its usual layout under the data root."""

import hashlib
import os
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pclip.datasets import celeba, cub
from pclip.datasets.labels import Labels, read_class_folders
from pclip.datasets.own import read_own
from pclip.datasets.sheets import read_table
from pclip.datasets.sources import SOURCES, how_to_get
from pclip.errors import PclipError, unknown
from pclip.paths import data_root

OWN = "own"  # the split of a set that is named by its path
WATERBIRDS_SPLITS = ("train", "val", "test")


def read_waterbirds(folder: Path, split: str) -> Labels:
    """From `metadata.csv`. A group is a class on a background, such as `landbird on water`."""
    path, columns = folder / "metadata.csv", ["img_filename", "y", "split", "place"]
    table = pd.DataFrame([row for _, row in read_table(path, columns)], columns=columns, dtype=str)
    files = table["img_filename"].str.replace("\\", "/")
    y, part, place = (pd.to_numeric(table[name], errors="coerce").to_numpy() for name in columns[1:])
    valid = (files != "").to_numpy() & np.isin(y, (0, 1)) & np.isin(place, (0, 1)) & np.isin(part, (0, 1, 2))
    if not valid.all():
        row = table[~valid].iloc[0].to_dict()
        raise PclipError(f"{path}: a row needs a file, y and place of 0 or 1, and a split of 0, 1 or 2, unlike {row}.")
    classes, y = ("landbird", "waterbird"), y.astype(int)
    names = np.array([[f"{bird} on {ground}" for ground in ("land", "water")] for bird in classes])
    everything = Labels(classes, files.to_numpy(str), y, names[y, place.astype(int)])
    return everything.select(part == WATERBIRDS_SPLITS.index(split))


def imagenet_classes(subset: str = "imagenet") -> dict[str, str]:
    """Class names by wnid, in the order of their indices. `imagenet_r` and `imagenet_a` each have 200 of them."""
    from open_clip import IMAGENET_CLASSNAMES

    def wnids(name: str) -> list[str]:
        return (pkgutil.get_data("timm.data", f"_info/{name}_synsets.txt") or b"").decode().split()

    names = dict(zip(wnids("imagenet"), IMAGENET_CLASSNAMES, strict=True))
    return {wnid: names[wnid] for wnid in wnids(subset)}


def read_imagenet(folder: Path, split: str, subset: str = "imagenet") -> Labels:
    """From `<wnid>/`, which in ImageNet itself is under `val/`."""
    classes = imagenet_classes(subset)
    return read_class_folders(folder, "val" if split == "val" else "", list(classes), list(classes.values()))


def read_imagenet_v2(folder: Path, split: str) -> Labels:
    """From `<class index>/`."""
    classes = list(imagenet_classes().values())
    return read_class_folders(folder, "", [str(i) for i in range(len(classes))], classes)


def read_pacs(folder: Path, split: str) -> Labels:
    """From `<domain>/<class>/`. Each domain is a split."""
    classes = ("dog", "elephant", "giraffe", "guitar", "horse", "house", "person")
    return read_class_folders(folder, split, classes, classes)


@dataclass(frozen=True)
class Layout:
    """How a set is read."""

    splits: tuple[str, ...]  # the last is the one that is evaluated
    read: Callable[[Path, str], Labels]
    shuffled: bool = False  # whether its makers numbered the images at random
    locate: Callable[[], Path] | None = None  # its folder, if that is not the one that is downloaded


LAYOUTS = {
    "imagenet": Layout(("val",), read_imagenet, shuffled=True),
    "imagenet-dev": Layout(("dev",), read_imagenet),
    "imagenetv2": Layout(("test",), read_imagenet_v2),
    "imagenet-r": Layout(("test",), partial(read_imagenet, subset="imagenet_r")),
    "imagenet-a": Layout(("test",), partial(read_imagenet, subset="imagenet_a")),
    "imagenet-sketch": Layout(("test",), read_imagenet),
    "pacs": Layout(("photo", "art_painting", "cartoon", "sketch"), read_pacs),
    "waterbirds": Layout(WATERBIRDS_SPLITS, read_waterbirds),
    "celeba": Layout(celeba.SPLITS, celeba.read),
    "cub": Layout(cub.SPLITS, cub.read, locate=cub.cropped_folder),
}


def layout_of(dataset: str) -> Layout:
    if dataset not in LAYOUTS:
        raise unknown("data set", dataset, LAYOUTS)
    return LAYOUTS[dataset]


def dataset_and_split(name: str) -> tuple[str, str]:
    """For a name as a user types it: `ImageNet` is the split that is evaluated, and `pacs-photo` names one.

    Anything else that exists is the path of the user's own folder or table.
    """
    lower = name.strip().lower()
    dataset, _, split = lower.rpartition("-")
    if dataset in LAYOUTS and split in LAYOUTS[dataset].splits:
        return dataset, split
    if lower not in LAYOUTS and os.path.exists(os.path.expanduser(name)):  # noqa: PTH110, PTH111, as these never raise
        return name, OWN
    if set(name) & set("./\\"):
        raise PclipError(f"There is no folder or file {name}.")
    return lower, layout_of(lower).splits[-1]


def own_path(path: str) -> str:
    """The path of a user's folder or table, spelt so that it cannot be taken for a set's name."""
    return path if dataset_and_split(path)[1] == OWN else dataset_and_split(f"./{path}")[0]


def sample_rows(dataset: str, files: np.ndarray, size: int | None) -> np.ndarray:
    """A fixed random sample of at most `size` files, in their order. It contains every smaller sample."""
    if size is not None and size < 1:
        raise PclipError(f"The number of images must be 1 or more, not {size}.")
    if dataset in LAYOUTS and LAYOUTS[dataset].shuffled:
        return np.arange(len(files))[:size]
    return np.sort(np.argsort([hashlib.sha256(file.encode()).hexdigest() for file in files])[:size])


def open_split(dataset: str, split: str, groups: Mapping[str, int] | None = None) -> tuple[Path, Labels]:
    """The set's folder, and the labels of one split, or of just some groups, which must have the given sizes."""
    if split == OWN:
        return read_own(Path(dataset).expanduser())
    layout = layout_of(dataset)
    if split not in layout.splits:
        raise unknown(f"split of {dataset}:", split, layout.splits)
    folder = layout.locate() if layout.locate else data_root() / Path(SOURCES[dataset].folder).parts[0]
    labels = layout.read(folder, split) if folder.is_dir() else None
    if labels is None or not len(labels.files):
        raise PclipError(f"No images of the {split} split of {dataset} were found. {how_to_get(dataset)}")
    for group, size in (groups or {}).items():
        if (count := np.sum(labels.groups == group)) != size:
            raise PclipError(f"The {split} split in {folder} has {count} images of {group}, and should have {size}.")
    return folder, labels.select(np.isin(labels.groups, list(groups))) if groups else labels
