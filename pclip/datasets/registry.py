"""The named data sets. Each entry says where a set comes from, how it is read, and how the paper prompts for it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pclip.datasets import celeba, cub, flowers, imagenet, waterbirds
from pclip.datasets.labels import Labels, read_class_folders
from pclip.datasets.source import Source
from pclip.errors import unknown
from pclip.factors import SINGLE_TEMPLATE


@dataclass(frozen=True)
class Prompting:
    """How the paper prompts for a set. The defaults also serve for a user's own images."""

    template: str = SINGLE_TEMPLATE
    generic: str = "object"  # stands in the class's place, to infer a context without y
    vocabulary: str = "general"
    factors: tuple[str, ...] = ("background",)  # what `pclip evaluate` infers


@dataclass(frozen=True)
class Dataset:
    source: Source
    splits: tuple[str, ...]  # the last is the one that is evaluated
    read: Callable[[Path, str], Labels]
    prompting: Prompting = Prompting()
    hard_groups: tuple[str, ...] = ()  # of two classes, the two groups that a spurious cue misleads on
    shuffled: bool = False  # whether its makers numbered the images at random
    locate: Callable[[], Path] | None = None  # its folder, if that is not the one that is downloaded
    may_be_bundled: bool = True
    evaluated: int = 0  # how many images the full study encodes


def _read_pacs(folder: Path, split: str) -> Labels:
    classes = ("dog", "elephant", "giraffe", "guitar", "horse", "house", "person")
    return read_class_folders(folder, split, classes, classes)


def _read_eurosat(folder: Path, split: str) -> Labels:
    names = {  # as the paper's authors word them
        "AnnualCrop": "annual crop land",
        "Forest": "forest",
        "HerbaceousVegetation": "brushland or shrubland",
        "Highway": "highway or road",
        "Industrial": "industrial buildings or commercial buildings",
        "Pasture": "pasture land",
        "PermanentCrop": "permanent crop land",
        "Residential": "residential buildings or homes or apartments",
        "River": "river",
        "SeaLake": "lake or sea",
    }
    return read_class_folders(folder, "2750", list(names), list(names.values()))


_ILSVRC = "https://image-net.org/data/ILSVRC/2012"
_HUB = "https://huggingface.co/datasets"
_BERKELEY = "https://people.eecs.berkeley.edu/~hendrycks"
_PACS_COMMIT = "d586a6cf3db84896fb6cc465c7bf51bdaf6d65d8"

DATASETS = {
    "imagenet": Dataset(
        Source(
            "imagenet/val",
            {
                f"{_ILSVRC}/ILSVRC2012_devkit_t12.tar.gz": "md5:fa75699e90414af021442c21a62c3abf",
                f"{_ILSVRC}/ILSVRC2012_img_val.tar": "md5:29b22e2961454d5413ddabcf34fc5622",
            },
            gigabytes=6.7,
        ),
        ("val",),
        imagenet.read,
        shuffled=True,
        evaluated=50_000,
    ),
    "imagenet-dev": Dataset(
        Source(
            "imagenet-dev",
            by_hand="This set is for choosing settings, and has one image of each class. Get them from "
            "github.com/EliSchwartz/imagenet-sample-images, sort them into a folder for each wnid",
        ),
        ("dev",),
        imagenet.read,
    ),
    "imagenetv2": Dataset(
        Source(
            "imagenetv2-matched-frequency-format-val",
            {
                f"{_HUB}/vaishaal/ImageNetV2/resolve/main/imagenetv2-matched-frequency.tar.gz": (
                    "sha256:f0c37fdf925916b19ea1323cd9a2208cdb6959ba2c32eef2a7fc393835c9ca7c"
                )
            },
            gigabytes=1.3,
        ),
        ("test",),
        imagenet.read_v2,
        evaluated=10_000,
    ),
    "imagenet-r": Dataset(
        Source("imagenet-r", {f"{_BERKELEY}/imagenet-r.tar": "md5:a61312130a589d0ca1a8fca1f2bd3337"}, gigabytes=2.2),
        ("test",),
        partial(imagenet.read, subset="imagenet_r"),
        evaluated=30_000,
    ),
    "imagenet-a": Dataset(
        Source("imagenet-a", {f"{_BERKELEY}/imagenet-a.tar": "md5:c3e55429088dc681f30d81f4726b6595"}, gigabytes=0.7),
        ("test",),
        partial(imagenet.read, subset="imagenet_a"),
        evaluated=7_500,
    ),
    "imagenet-sketch": Dataset(
        Source(
            "sketch",
            {
                f"{_HUB}/songweig/imagenet_sketch/resolve/main/data/ImageNet-Sketch.zip": (
                    "sha256:4d3ce6b82a7c48aabf14aeac105eb533e75707f152cc858f55bfc022031a72ed"
                )
            },
            images=50_889,
            gigabytes=7.6,
        ),
        ("test",),
        imagenet.read,
        evaluated=50_889,
    ),
    "pacs": Dataset(
        Source(
            "PACS",
            {f"https://github.com/MachineLearning2020/Homework3-PACS/archive/{_PACS_COMMIT}.zip": None},
            images=9_991,
            gigabytes=0.2,
            unpacks_as=f"Homework3-PACS-{_PACS_COMMIT}/PACS",
        ),
        ("photo", "art_painting", "cartoon", "sketch"),
        _read_pacs,
        evaluated=9_991,
    ),
    "waterbirds": Dataset(
        Source(
            "waterbird_complete95_forest2water2",
            {
                "https://downloads.cs.stanford.edu/nlp/data/dro/waterbird_complete95_forest2water2.tar.gz": (
                    "sha256:56c51b77f7d17283ac97003d973e9107e8af9ceebffcb0c8be14d024f846f951"
                )
            },
            gigabytes=0.5,
        ),
        waterbirds.SPLITS,
        waterbirds.read,
        Prompting(generic="bird", vocabulary="waterbirds", factors=("short list",)),
        hard_groups=("landbird on water", "waterbird on land"),
        evaluated=5_794,
    ),
    "celeba": Dataset(
        Source(
            "celeba",
            by_hand="CelebA has no address that a program can rely on. Get its aligned images and its two label "
            "files, list_attr_celeba and list_eval_partition, from its makers, Kaggle or WILDS",
        ),
        celeba.SPLITS,
        celeba.read,
        Prompting("a photo of a celebrity with {class}.", "hair", "celeba", ("gender", "age", "race")),
        may_be_bundled=False,
    ),
    "cub": Dataset(
        cub.SOURCE, cub.SPLITS, cub.read, Prompting(generic="bird"), locate=cub.cropped_folder, evaluated=5_794
    ),
    "flowers102": Dataset(
        flowers.SOURCE,
        tuple(flowers.SPLITS),
        flowers.read,
        Prompting(
            "a photo of a {class}, a type of flower.",
            "flower",
            "flowers102",
            ("background", "illumination", "condition", "quality"),
        ),
        evaluated=6_149,
    ),
    "eurosat": Dataset(
        Source(
            "eurosat/2750",
            {
                f"{_HUB}/torchgeo/eurosat/resolve/c877bcd43f099cd0196738f714544e355477f3fd/EuroSAT.zip": (
                    "md5:c8fa014336c82ac7804f0398fcb19387"
                )
            },
            into="eurosat",
            gigabytes=0.1,
        ),
        ("test",),  # its makers give no splits, so this is all of it
        _read_eurosat,
        Prompting("a centered satellite photo of {class}.", "land", "eurosat", ("source", "condition")),
        evaluated=27_000,
    ),
}


def named(name: str) -> Dataset:
    if name not in DATASETS:
        raise unknown("data set", name, DATASETS)
    return DATASETS[name]
