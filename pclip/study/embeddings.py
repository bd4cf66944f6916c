"""Where an experiment's image embeddings come from: the bundle, or the user's own copy of a set."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from pclip.datasets.layouts import OWN, dataset_and_split, open_split, sample_rows
from pclip.datasets.sources import how_to_get
from pclip.datasets.transforms import Transform
from pclip.encode import bundle, cluster
from pclip.encode.clip import Clip, load
from pclip.encode.files import content_digest
from pclip.encode.models import BACKBONES, canonical_name
from pclip.errors import PclipError, unknown
from pclip.progress import progress

SOURCES = ("bundle", "images")


@lru_cache(maxsize=2)
def model(name: str, precision: str | None = None) -> Clip:
    """OpenAI's weights for a backbone. The last two stay loaded."""
    return load(name, precision=precision)


def key_for(
    dataset: str, split: str | None, name: str, preprocessing: str = "clip", transform: str = "none"
) -> bundle.Key:
    """The key for names as a user types them. The default split is the one that is evaluated."""
    dataset, named_split = dataset_and_split(dataset)
    if split and named_split == OWN:
        raise PclipError(f"{dataset} is a folder or table of your own, which has no splits.")
    return bundle.Key(dataset, split or named_split, canonical_name(name), preprocessing, transform.lower())


def provenance(encoder: dict[str, Any], files: list[Path], transform: Transform | None = None) -> dict[str, Any]:
    """What someone would need to encode these images again, or to see why their values differ."""
    digests = map(content_digest, progress(len(files), "Noting provenance", "images", items=files))
    versions = encoder["versions"] | {name: version(name) for name in (transform.libraries if transform else ())}
    return {
        "images_sha256": hashlib.sha256(b"".join(digests)).hexdigest(),
        **encoder,
        "versions": versions,
        "date": datetime.now(UTC).date().isoformat(),
    } | ({"transform_seed": transform.seed} if transform else {})


def encode_split(
    key: bundle.Key, export_from: str | None = None, images: int | None = None, scheduler: str | None = None
) -> bundle.Embedded:
    """Encode the user's copy, or a sample of its images, through the cache: here, or on a Dask scheduler's workers.

    Given where that copy came from, also write it to the bundle.
    """
    transform = None if key.transform == "none" else Transform(key.transform)
    folder, labels = open_split(key.dataset, key.split)
    labels = labels.select(sample_rows(key.dataset, labels.files, images))
    if export_from is not None:
        _check_exportable(key)
        bundle.check_replaceable(key, labels)
    files = [(folder / file).absolute() if scheduler else folder / file for file in labels.files]
    if scheduler:
        vectors, encoder = cluster.encode(scheduler, key.model, files, key.preprocessing, key.transform)
    else:
        vectors, encoder = model(key.model).encode_images(files, key.preprocessing, transform), None
    embedded = bundle.Embedded(labels, vectors)
    if export_from is not None:
        made = provenance(encoder or model(key.model).provenance(), files, transform)
        bundle.write(key, replace(embedded, provenance={"images_from": export_from} | made))
    return embedded


def _check_exportable(key: bundle.Key) -> None:
    if key.split == OWN:
        raise PclipError("The bundle is shared with the project, so it holds only the named data sets.")
    if key.dataset == "celeba":
        raise PclipError("CelebA's terms cover what is derived from it, so its embeddings are never bundled.")
    if key.model not in BACKBONES:
        raise PclipError(f"The bundle holds only {', '.join(BACKBONES)}, not {key.model}.")


def embeddings_for(key: bundle.Key, source: str, images: int | None = None) -> bundle.Embedded | None:
    """From `bundle` or from `images`, for all or a sample. None if the bundle was asked and does not have them."""
    if source not in SOURCES:
        raise unknown("source", source, SOURCES)
    if source == "images" or key.split == OWN:
        return encode_split(key, images=images)
    if not key.path.exists():
        return None
    whole = bundle.read(key)
    return whole.select(sample_rows(key.dataset, whole.labels.files, images))


def paired(keys: Mapping[str, bundle.Key], source: str, images: int) -> dict[str, bundle.Embedded]:
    """The same images under each key, by its name."""
    found = {name: data for name, key in keys.items() if (data := embeddings_for(key, source, images))}
    if len(found) < len(keys):
        raise not_bundled(list(keys.values()))
    (first, some), *others = found.items()
    for name, data in others:
        if not np.array_equal(data.labels.files, some.labels.files):
            sizes = len(some.labels.files), len(data.labels.files)
            raise PclipError(
                f"The bundle holds other images for {first} ({sizes[0]:,}) than for {name} ({sizes[1]:,}), so they "
                "cannot be paired. Set the parameter images to the smaller number, or export both from one copy."
            )
    return found


def not_bundled(keys: list[bundle.Key]) -> PclipError:
    """The error for an experiment with nothing to run on."""
    absent = [key for key in keys if not key.path.exists()]
    models = " or ".join(dict.fromkeys(f"{key.model} with {key.preprocessing} preprocessing" for key in absent))
    transforms = ", ".join(key.transform for key in absent if key.transform != "none")
    return PclipError(
        f"The bundle has no {keys[0].dataset} embeddings for {models}{f' ({transforms})' * bool(transforms)}. "
        f"{how_to_get(keys[0].dataset)} Then set the parameter source to images."
    )
