"""CelebA as a test of hair colour, from its official text files or from the Kaggle and WILDS tables."""

from pathlib import Path

import numpy as np
import pandas as pd

from pclip.datasets.labels import Labels, image_files
from pclip.datasets.sheets import read_table
from pclip.errors import PclipError

SPLITS = ("train", "val", "test")
CLASSES = ("dark hair", "blond hair")  # the paper's names. The first stands for all that is not labelled blond
GROUPS = ("not blond, female", "not blond, male", "blond, female", "blond, male")
SAMPLE = dict(zip(GROUPS, (1000, 1000, 1000, 176), strict=True))  # the book's. The test split has few blond men


def _columns(folder: Path, name: str, wanted: list[str], **text_layout: object) -> pd.DataFrame:
    """Numeric columns of a label file in either edition, by image."""
    path = next((path for kind in ("txt", "csv") if (path := folder / f"{name}.{kind}").exists()), None)
    if path is None:
        raise PclipError(f"{folder} needs {name}.txt or {name}.csv.")
    try:
        if path.suffix == ".txt":
            table = pd.read_csv(path, sep=r"\s+", index_col=0, encoding="utf-8-sig", **text_layout)
        else:
            table = pd.DataFrame([row for _, row in read_table(path, ["image_id", *wanted])]).set_index("image_id")
        return table.rename(columns=lambda column: column.strip().lower())[wanted].astype(int)
    except (ValueError, KeyError) as error:
        raise PclipError(f"{path} must be as CelebA publishes it, with {' and '.join(wanted)}: {error}") from error


def read(folder: Path, split: str) -> Labels:
    """The images that the copy has. The label files list all of them, whichever those are."""
    attributes = _columns(folder, "list_attr_celeba", ["blond_hair", "male"], skiprows=1)
    parts = _columns(folder, "list_eval_partition", ["partition"], names=["image", "partition"])["partition"]
    present = {path.name: path.relative_to(folder).as_posix() for path in image_files(folder, "img_align_celeba/**")}
    names = sorted(set(parts.index[parts == SPLITS.index(split)]) & present.keys())
    if unlabelled := set(names) - set(attributes.index):
        raise PclipError(f"CelebA's attribute file in {folder} has no line for {min(unlabelled)}.")
    blond, male = (attributes.loc[names].to_numpy() == 1).astype(int).T
    return Labels(CLASSES, np.array([present[name] for name in names], str), blond, np.array(GROUPS)[2 * blond + male])
