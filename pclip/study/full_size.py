"""The study at full size: what it will cost, and then downloading and encoding every set that has an address."""

import shutil
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pclip import paths
from pclip.classifier import Classifier
from pclip.datasets.downloads import download, is_saved
from pclip.datasets.imagenet import imagenet_classes, imagenet_templates
from pclip.datasets.names import split_names
from pclip.datasets.registry import DATASETS
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.cache import Cache
from pclip.encode.clip import load
from pclip.errors import PclipError
from pclip.factors import prompts_a_class
from pclip.study import published
from pclip.study.data import Data
from pclip.study.loading import is_bundled, load_data

CHAPTER = "tables"
COLUMNS = {"imagenet": 1000, "imagenetv2": 1000, "imagenet-r": 200, "imagenet-a": 200, "imagenet-sketch": 1000}
"""The sets of Table 6, with their numbers of classes."""
EVERY_IMAGE = max(entry.evaluated for entry in DATASETS.values())
CACHED_BYTES = 2.5  # for each dimension of an embedding, with the index


@dataclass(frozen=True)
class Plan:
    model: str
    sets: list[str]
    images: int  # of each set, at most
    downloads: float  # gigabytes, as are the next two
    disk: float
    cache: float
    hours: float

    def __str__(self) -> str:
        return (
            f"The full study uses {len(self.sets)} data sets: {', '.join(self.sets)}.\n"
            f"It has about {self.downloads:.1f} GB left to download, which takes {self.disk:.1f} GB in "
            f"{paths.data_root()} once everything is unpacked beside its archives.\n"
            f"The cache in {paths.cache_folder()} grows by up to {self.cache:.1f} GB.\n"
            f"From the start, computing takes about {self.hours:.1f} hours here. A run that is stopped resumes."
        )


def plan(parameters: Mapping[str, Any]) -> Plan:
    """For the chapter's parameters. The time is scaled up from a few seconds' work on this machine."""
    sets = {name: entry for name, entry in DATASETS.items() if entry.source.archives}
    sizes = {name: min(entry.evaluated, parameters["images"]) for name, entry in sets.items()}
    factors = read_vocabulary(parameters["vocabulary"], split_names(parameters["factors"])).values()
    singles = prompts_a_class([""], *([factor] for factor in factors))
    prompts, scores = 0, 0
    for name, classes in COLUMNS.items():
        best = published.best_first(factors, name)[:4]
        each = len(imagenet_templates()) + prompts_a_class([""], *(best[:n] for n in range(2, len(best) + 1)))
        each += singles * (1 + 2 * parameters["draws"] * (name == "imagenet"))
        prompts, scores = prompts + classes * each, scores + classes * each * sizes[name]
    images = sum(sizes.values())

    clip = load(parameters["model"], precision="float32", cache=False)
    pictures = np.random.default_rng(0).integers(256, size=(9, 375, 500, 3), dtype=np.uint8)
    clip.encode_images(pictures[0])
    clip.encode_text("")
    method = Classifier(clip, list(imagenet_classes().values())[:: 1000 // 20], "background")
    seconds = _timed(lambda: clip.encode_images(pictures[1:])) * images / len(pictures[1:])
    seconds += _timed(lambda: method.prompt_embeddings) * prompts / method.prompt_count
    seconds += _timed(lambda: method.infer(torch.ones(20_000, clip.width))) * scores / (20_000 * method.prompt_count)
    absent = [entry.source for entry in sets.values() if not entry.source.is_present()]
    downloads = sum(source.gigabytes for source in absent if not all(map(is_saved, source.archives)))
    disk = downloads + sum(source.gigabytes for source in absent)
    cache = (prompts + images) * clip.width * CACHED_BYTES / 1e9
    return Plan(parameters["model"], list(sets), parameters["images"], downloads, disk, cache, seconds / 3600)


def _timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def prepare(plan: Plan) -> tuple[dict[str, str], list[str]]:
    """Get and encode each set. Returns the chapter's parameters, and the sets that failed, which stop no other."""
    _check_room(paths.data_root(), plan.disk)
    Cache().reserve(plan.cache)  # or the prompts would push the images out
    copies, failed = [], []
    for name in plan.sets:
        try:
            download(name)
            for part in [f"{name}-{domain}" for domain in DATASETS[name].splits] if name == "pacs" else [name]:
                print(_described(load_data(part, plan.model, images=plan.images, source="images")), file=sys.stderr)
                copies += [part] if name in COLUMNS or name == "pacs" else []
        except PclipError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
    source = "images" if "imagenet" in copies else "bundle"
    return {"images": str(plan.images), "source": source, "copies": ", ".join(copies)}, failed


def _check_room(folder: Path, gigabytes: float) -> None:
    free = shutil.disk_usage(next(path for path in [folder, *folder.parents] if path.exists())).free / 1e9
    if free < gigabytes:
        raise PclipError(f"{folder} has {free:.1f} GB free, and needs {gigabytes:.1f}. Set PCLIP_DATA to another.")


def _described(data: Data) -> str:
    """With how well the bundle agrees, since its images came from third parties' copies."""
    line = f"{data.name}: {len(data):,} images are encoded."
    if is_bundled(data.name, data.clip):
        bundled = load_data(data.name, data.clip, source="bundle")
        _, ours, theirs = np.intersect1d(data.files, bundled.files, return_indices=True)
        if len(ours):
            cosine = torch.linalg.vecdot(data.embeddings[ours], bundled.embeddings[theirs]).median()
            line += f" The median cosine to the {len(ours):,} that are bundled is {cosine:.4f}."
    return line
