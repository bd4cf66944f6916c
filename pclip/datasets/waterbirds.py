"""Waterbirds, from its `metadata.csv`."""

from pathlib import Path

import numpy as np
import pandas as pd

from pclip.datasets.labels import Labels
from pclip.datasets.sheets import read_table
from pclip.errors import PclipError

SPLITS = ("train", "val", "test")
CLASSES = ("landbird", "waterbird")


def read(folder: Path, split: str) -> Labels:
    """A group is a class on a background, such as `landbird on water`."""
    path, columns = folder / "metadata.csv", ["img_filename", "y", "split", "place"]
    table = pd.DataFrame([row for _, row in read_table(path, columns)], columns=columns, dtype=str)
    files = table["img_filename"].str.replace("\\", "/")
    y, part, place = (pd.to_numeric(table[name], errors="coerce").to_numpy() for name in columns[1:])
    valid = (files != "").to_numpy() & np.isin(y, (0, 1)) & np.isin(place, (0, 1)) & np.isin(part, (0, 1, 2))
    if not valid.all():
        row = table[~valid].iloc[0].to_dict()
        raise PclipError(f"{path}: a row needs a file, y and place of 0 or 1, and a split of 0, 1 or 2, unlike {row}.")
    y = y.astype(int)
    names = np.array([[f"{bird} on {ground}" for ground in ("land", "water")] for bird in CLASSES])
    everything = Labels(CLASSES, files.to_numpy(str), y, names[y, place.astype(int)])
    return everything.select(part == SPLITS.index(split))
