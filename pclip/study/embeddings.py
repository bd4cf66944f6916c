"""Encoding the user's copy of a data set, into the cache and perhaps into the bundle."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from pclip.datasets.registry import named
from pclip.datasets.splits import OWN, dataset_and_split, open_split, sample_rows
from pclip.datasets.transforms import Transform
from pclip.encode import bundle, cluster
from pclip.encode.clip import Clip, load
from pclip.encode.files import content_digest
from pclip.encode.models import ModelId
from pclip.errors import OnError, PclipError
from pclip.progress import progress
from pclip.study.bundled_model import BundledModel

_IN_USE = WeakValueDictionary[tuple[str | None, ...], Clip]()


def model(name: str, precision: str | None = None, device: str | None = None) -> Clip:
    """The model that a `ModelId` names, as text. The last two stay loaded, unless their files are the user's own."""
    if ModelId.parse(name).is_local:  # which may have been trained since
        return load(name, precision=precision, device=device)
    return _downloaded(name, precision, device)


@lru_cache(maxsize=2)
def _downloaded(name: str, precision: str | None, device: str | None) -> Clip:
    if not (clip := _IN_USE.get(key := (name, precision, device))):  # a second copy would build its towers again
        bundled = precision == "float32" and device is None
        clip = _IN_USE[key] = BundledModel(name) if bundled else load(name, precision=precision, device=device)
    return clip


def key_for(
    dataset: str, split: str | None, encoder: str | Clip, preprocessing: str = "clip", transform: str = "none"
) -> bundle.Key:
    """The key for names as a user types them. The default split is the one that is evaluated."""
    dataset, named_split = dataset_and_split(dataset)
    if split and named_split == OWN:
        raise PclipError(f"{dataset} is a folder or table of your own, which has no splits.")
    weights = encoder.id if isinstance(encoder, Clip) else ModelId.parse(encoder)
    return bundle.Key(dataset, split or named_split, str(weights), preprocessing, transform.lower())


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
    key: bundle.Key,
    export_from: str | None = None,
    images: int | None = None,
    scheduler: str | None = None,
    device: str | None = None,
    columns: Sequence[str] = (),
    on_error: OnError = None,
) -> bundle.Embedded:
    """Encode the user's copy, or a sample of its images, through the cache: here, or on a Dask scheduler's workers.

    Given where that copy came from, also write it to the bundle. `on_error` gets the error of each subfolder of the
    user's own that cannot be read.
    """
    if scheduler and device:
        raise PclipError("A cluster's workers choose their own devices, so give a scheduler or a device.")
    as_published = key.split != OWN
    transform = None if key.transform == "none" else Transform(key.transform)
    folder, labels = open_split(key.dataset, key.split, columns, on_error)
    labels = labels.select(sample_rows(key.dataset, labels.files, images))
    if export_from is not None:
        _check_exportable(key)
        bundle.check_replaceable(key, labels)
    files = [(folder / file).absolute() if scheduler else folder / file for file in labels.files]
    if scheduler:
        vectors, encoder = cluster.encode(scheduler, key.model, files, key.preprocessing, key.transform, as_published)
    else:
        clip = model(key.model, None, device)
        vectors = clip.encode_images(files, key.preprocessing, transform, as_published=as_published)
        encoder = clip.provenance()
    embedded = bundle.Embedded(labels, vectors)
    if export_from is not None:
        made = provenance(encoder, files, transform)
        bundle.write(key, replace(embedded, provenance={"images_from": export_from} | made))
    return embedded


def _check_exportable(key: bundle.Key) -> None:
    if key.split == OWN:
        raise PclipError("The bundle is shared with the project, so it holds only the named data sets.")
    if not named(key.dataset).may_be_bundled:
        raise PclipError(f"The terms of {key.dataset} cover what is derived from it, so it is never bundled.")
    if ModelId.parse(key.model).is_local:
        raise PclipError(f"The bundle holds only models that others can download, not {key.model}.")
