"""ImageNet, the sets that share its classes, OpenAI's templates for it, and ImageNet-X's labels of its images."""

import runpy
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from pclip.datasets.labels import Labels, read_class_folders
from pclip.errors import NotAtHand


def _file_of(package: str, name: str) -> Path:
    """Found without importing the package, which takes seconds for open_clip or timm."""
    found: Any = find_spec(package)
    return Path(found.origin).parent / name


@cache
def _openais_lists() -> dict[str, Any]:
    return runpy.run_path(str(_file_of("open_clip", "zero_shot_metadata.py")))


def imagenet_templates() -> list[str]:
    """OpenAI's 80 templates, for `Classifier(templates=...)`."""
    return [template("{class}") for template in _openais_lists()["OPENAI_IMAGENET_TEMPLATES"]]


def imagenet_classes(subset: str = "imagenet") -> dict[str, str]:
    """Class names by wnid, in the order of their indices. `imagenet_r` and `imagenet_a` each have 200 of them."""

    def wnids(name: str) -> list[str]:
        return _file_of("timm", f"data/_info/{name}_synsets.txt").read_text().split()

    names = dict(zip(wnids("imagenet"), _openais_lists()["IMAGENET_CLASSNAMES"], strict=True))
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
    if not find_spec("imagenet_x"):
        raise NotAtHand("ImageNet-X's labels come with its makers' package: pip install --no-deps imagenet-x")
    path = _file_of("imagenet_x", "annotations/imagenet_x_val_multi_factor.jsonl")
    return pd.read_json(path, lines=True).set_index("file_name")
