"""Where each data set is published, and the folder that it becomes under the data root."""

from dataclasses import dataclass

from pclip.errors import unknown
from pclip.paths import data_root


@dataclass(frozen=True)
class Source:
    """A set's archives, each with its checksum. Where none is known, the images are counted."""

    folder: str
    archives: dict[str, str | None]
    images: int | None = None
    unpacks_as: str | None = None  # where the archives put it, if that is not `folder`
    by_hand: str = ""  # how to get a set that has no archive to fetch


_ILSVRC = "https://image-net.org/data/ILSVRC/2012"
_HUB = "https://huggingface.co/datasets"
_BERKELEY = "https://people.eecs.berkeley.edu/~hendrycks"
_PACS_COMMIT = "d586a6cf3db84896fb6cc465c7bf51bdaf6d65d8"

SOURCES = {
    "imagenet": Source(
        "imagenet/val",
        {
            f"{_ILSVRC}/ILSVRC2012_devkit_t12.tar.gz": "md5:fa75699e90414af021442c21a62c3abf",
            f"{_ILSVRC}/ILSVRC2012_img_val.tar": "md5:29b22e2961454d5413ddabcf34fc5622",
        },
    ),
    "imagenet-dev": Source(
        "imagenet-dev",
        {},
        by_hand="This set is for choosing settings, and has one image of each class. Get them from "
        "github.com/EliSchwartz/imagenet-sample-images, sort them into a folder for each wnid",
    ),
    "imagenetv2": Source(
        "imagenetv2-matched-frequency-format-val",
        {
            f"{_HUB}/vaishaal/ImageNetV2/resolve/main/imagenetv2-matched-frequency.tar.gz": (
                "sha256:f0c37fdf925916b19ea1323cd9a2208cdb6959ba2c32eef2a7fc393835c9ca7c"
            )
        },
    ),
    "imagenet-r": Source("imagenet-r", {f"{_BERKELEY}/imagenet-r.tar": "md5:a61312130a589d0ca1a8fca1f2bd3337"}),
    "imagenet-a": Source("imagenet-a", {f"{_BERKELEY}/imagenet-a.tar": "md5:c3e55429088dc681f30d81f4726b6595"}),
    "imagenet-sketch": Source(
        "sketch", {f"{_HUB}/songweig/imagenet_sketch/resolve/main/data/ImageNet-Sketch.zip": None}, images=50_889
    ),
    "pacs": Source(
        "PACS",
        {f"https://github.com/MachineLearning2020/Homework3-PACS/archive/{_PACS_COMMIT}.zip": None},
        images=9_991,
        unpacks_as=f"Homework3-PACS-{_PACS_COMMIT}/PACS",
    ),
    "waterbirds": Source(
        "waterbird_complete95_forest2water2",
        {
            "https://downloads.cs.stanford.edu/nlp/data/dro/waterbird_complete95_forest2water2.tar.gz": (
                "sha256:56c51b77f7d17283ac97003d973e9107e8af9ceebffcb0c8be14d024f846f951"
            )
        },
    ),
    "celeba": Source(
        "celeba",
        {},
        by_hand="CelebA has no address that a program can rely on. Get its aligned images and its two label files, "
        "list_attr_celeba and list_eval_partition, from its makers, Kaggle or WILDS",
    ),
    "cub": Source(
        "CUB_200_2011",
        {
            "https://data.caltech.edu/records/65de6-vp158/files/CUB_200_2011.tgz": (
                "sha256:0c685df5597a8b24909f6a7c9db6d11e008733779a671760afef78feb49bf081"
            )
        },
    ),
}


def source_of(dataset: str) -> Source:
    if dataset not in SOURCES:
        raise unknown("data set", dataset, SOURCES)
    return SOURCES[dataset]


def has_copy(dataset: str) -> bool:
    """Whether the set's folder is there, with something in it."""
    return any((data_root() / source_of(dataset).folder).glob("*"))


def how_to_get(dataset: str) -> str:
    source = source_of(dataset)
    first = (
        f"{source.by_hand}, and put them in"
        if source.by_hand
        else f"Run `pclip data download {dataset}`, which lays {list(source.archives)[-1]} out as"
    )
    return f"{first} {data_root() / source.folder}, or set PCLIP_DATA to the folder that holds {source.folder}."
