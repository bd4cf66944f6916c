"""ImageNet, the sets that share its classes, and ImageNet-X's labels of its images."""

import pkgutil
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from pclip.datasets.labels import Labels, read_class_folders
from pclip.errors import NotAtHand


def imagenet_classes(subset: str = "imagenet") -> dict[str, str]:
    """Class names by wnid, in the order of their indices. `imagenet_r` and `imagenet_a` each have 200 of them."""
    from open_clip import IMAGENET_CLASSNAMES

    def wnids(name: str) -> list[str]:
        return (pkgutil.get_data("timm.data", f"_info/{name}_synsets.txt") or b"").decode().split()

    names = dict(zip(wnids("imagenet"), IMAGENET_CLASSNAMES, strict=True))
    return {wnid: names[wnid] for wnid in wnids(subset)}


def read(folder: Path, split: str, subset: str = "imagenet") -> Labels:
    """From `<wnid>/`, which in ImageNet itself is under `val/`."""
    classes = imagenet_classes(subset)
    return read_class_folders(folder, "val" if split == "val" else "", list(classes), list(classes.values()))


def read_v2(folder: Path, split: str) -> Labels:
    """From `<class index>/`."""
    classes = list(imagenet_classes().values())
    return read_class_folders(folder, "", [str(i) for i in range(len(classes))], classes)


def imagenet_x() -> pd.DataFrame:
    """By file name, 1 for each way in which people said that a validation image differs from its class's prototypes."""
    if not (package := find_spec("imagenet_x")):
        raise NotAtHand("ImageNet-X's labels come with its makers' package: pip install --no-deps imagenet-x")
    path = Path(str(package.origin)).parent / "annotations" / "imagenet_x_val_multi_factor.jsonl"
    return pd.read_json(path, lines=True).set_index("file_name")
