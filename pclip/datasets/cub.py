"""CUB-200-2011: its birds cropped to their boxes, and descriptions made from its attributes."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

from pclip.datasets.labels import Labels, class_name, read_class_folders
from pclip.datasets.source import Source
from pclip.errors import NotAtHand, PclipError
from pclip.paths import data_root
from pclip.progress import progress

SPLITS = ("train", "test")
CROPPED = "cub200_cropped"
SOURCE = Source(
    "CUB_200_2011",
    {
        "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz": (
            "sha256:0c685df5597a8b24909f6a7c9db6d11e008733779a671760afef78feb49bf081"
        )
    },
    beside=("attributes.txt",),
    gigabytes=1.2,
)


def annotation(name: str, index: int | None = 0) -> pd.DataFrame:
    """One of the set's text files, whose columns are numbered. Most begin with an id."""
    try:
        return pd.read_csv(SOURCE.path / name, sep=r"\s+", header=None, index_col=index)
    except (OSError, ValueError) as error:
        raise NotAtHand(f"Cannot read CUB's {name}: {error}. {SOURCE.how_to_get('cub')}") from error


def boxes() -> dict[str, np.ndarray]:
    """Each bird's box as x, y, width and height, by file. Waterbirds keeps CUB's file names and sizes."""
    files, table = annotation("images.txt"), annotation("bounding_boxes.txt")
    if table.shape[1] != 4 or not files.index.isin(table.index).all():
        raise PclipError(f"CUB's bounding boxes must give four numbers for each image. {SOURCE.how_to_get('cub')}")
    return dict(zip(files[1], table.loc[files.index].to_numpy(float), strict=True))


def cropped_folder() -> Path:
    """The folder of cropped birds. The first call makes it, whole or not at all, from the official photographs."""
    target, originals = data_root() / CROPPED, SOURCE.path / "images"
    if target.exists() or not originals.is_dir():
        return target
    files, training, box = annotation("images.txt")[1], annotation("train_test_split.txt")[1], boxes()
    with TemporaryDirectory(prefix=".cropping-", dir=data_root()) as scratch:
        for number, file in progress(len(files), "Cropping", "birds", items=files.items()):
            path = Path(scratch, CROPPED, f"{'train' if training[number] else 'test'}_cropped", *Path(file).parts[-2:])
            path.parent.mkdir(parents=True, exist_ok=True)
            x, y, width, height = box[file]
            with Image.open(originals / file) as image:
                edges = x, y, min(x + width, image.width), min(y + height, image.height)
                image.convert("RGB").crop(edges).save(path, quality=95)
        Path(scratch, CROPPED).rename(target)
    return target


def read(folder: Path, split: str) -> Labels:
    """From `<split>_cropped/<number>.<species>/`."""
    names = sorted(path.name for path in folder.glob(f"{split}_cropped/[0-9]*.*/"))
    return read_class_folders(folder, f"{split}_cropped", names, [class_name(name) for name in names])


def attribute_descriptions(count: int = 12, seed: int = 0) -> dict[str, list[str]]:
    """For each species, `count` descriptions that each name three of its eight strongest colour attributes."""
    places = "attributes.txt", "attributes/attributes.txt", "../attributes.txt"  # the last is the archive's own
    names = annotation(next((place for place in places if (SOURCE.path / place).exists()), places[0]))[1]
    names = names.str.extract(r"has_(.+)_color::(.+)")
    strengths = annotation("attributes/class_attribute_labels_continuous.txt", None).to_numpy()
    coloured = names[0].notna().to_numpy()
    parts = names[0][coloured].replace({"primary": "plumage", "wing": "wings", "leg": "legs", "eye": "eyes"})
    phrases = (names[1][coloured] + " " + parts.str.replace("_", " ")).to_numpy()
    rng, result = np.random.default_rng(seed), {}
    for species, row in zip(annotation("classes.txt")[1], strengths[:, coloured], strict=True):
        strongest = phrases[np.argsort(-row, kind="stable")[:8]]
        triples: dict[frozenset[str], str] = {}
        while len(triples) < count:
            three = rng.choice(strongest, 3, replace=False)
            triples.setdefault(frozenset(three), "{}, {} and {}".format(*three))
        result[class_name(species)] = list(triples.values())
    return result
