"""`load_data`: from the bundle, or from the user's own images through the cache."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from pclip.datasets.labels import Labels
from pclip.datasets.own import read_own
from pclip.datasets.registry import named
from pclip.datasets.splits import OWN, check_columns, name_of, open_split, sample_rows
from pclip.datasets.transforms import ALTERATIONS, Transform
from pclip.encode import bundle
from pclip.encode.clip import Clip, mean_of_views
from pclip.encode.models import ModelId
from pclip.encode.pixels import CROPS, check_crops, check_preprocessing
from pclip.errors import NotAtHand, OnError, PclipError, unknown
from pclip.factors import Classes
from pclip.study import embeddings
from pclip.study.data import Data

SOURCES = ("bundle", "images")

Sample = int | Mapping[str, int] | None


def load_data(
    dataset: str | Path,
    model: str | Clip = "ViT-B-32",
    *,
    images: Sample = None,
    source: str | None = None,
    transform: str = "none",
    preprocessing: str = "clip",
    crops: int = 1,
    classes: Classes = (),
    columns: Sequence[str] = (),
    on_error: OnError = None,
) -> Data:
    """The embeddings and labels of a named data set, of a folder of class folders, or of a table.

    Args:
        dataset: a name such as `waterbirds`, `waterbirds-val` or `pacs-sketch`, or a path.
        model: a name as `pclip.load` takes it, for that model in float32 with any prompts that are bundled for it. Or a
            model that is already loaded.
        images: take a fixed random sample of at most this many. Or give a number for each group that you want, and
            averages are then weighted back by the groups' full sizes.
        source: `bundle` for the embeddings that ship with pclip, or `images` to encode your own copy. By default the
            bundle is used where it has them.
        transform: alters each image first, as `blur` does.
        preprocessing: `clip` is the model's own. `authors-waterbirds` and `authors-celeba` are the paper's.
        crops: how many views of each image to average, from 1 to 4.
        classes: for a folder or a table, the classes to offer, or a mapping from its labels to their names.
        columns: for a table, the columns of images, of labels and perhaps of groups, if it has other headers.
        on_error: gets the error of each image or subfolder that cannot be read, which is then left out.
    """
    if source not in (None, *SOURCES):
        raise unknown("source", source, SOURCES)
    if transform.lower() not in ("none", *ALTERATIONS):
        raise unknown("transform", transform, ALTERATIONS)
    check_preprocessing(preprocessing)
    check_crops(crops)
    typed = str(dataset.absolute()) if isinstance(dataset, Path) else dataset
    key = embeddings.key_for(typed, None, model, preprocessing, transform)
    if classes and key.split != OWN:
        raise PclipError(f"{key.dataset} has classes of its own. Other classes are for a folder or a table.")
    check_columns(key.split, columns)
    views = [key, *(replace(key, preprocessing=view) for view in CROPS[1:crops])]
    absent = [view for view in views if not os.path.exists(view.path)]  # noqa: PTH110, as this never raises
    if key.split != OWN and source == "bundle" and absent:
        raise _not_bundled(absent[0])

    folder: Path | None
    if key.split == OWN or source == "images" or absent:
        alter = None if key.transform == "none" else Transform(key.transform)
        if as_published := key.split != OWN:
            folder, whole = open_split(key.dataset, key.split)
        else:
            folder, whole = read_own(Path(key.dataset).expanduser(), classes, columns, on_error)
        labels, clip = whole.select(_sample(key, whole, images)), _clip(model)
        files = [folder / file for file in labels.files]
        if on_error:
            if not (kept := clip.encode_readable(files, on_error, as_published=as_published)[1]):
                raise PclipError("None of the images could be read.")
            labels, files = labels.select(np.array(kept)), [files[row] for row in kept]
        vectors = [clip.encode_images(files, view.preprocessing, alter, as_published=as_published) for view in views]
        provenance = {} if key.split == OWN else embeddings.provenance(clip.provenance(), files, alter)
    else:
        folder = None
        found, clip = [bundle.read(view) for view in views], _clip(model)
        whole, provenance = found[0].labels, found[0].provenance
        labels = whole.select(_sample(key, whole, images))
        vectors = [_bundled(view, each, labels, clip) for view, each in zip(views, found, strict=True)]

    population = {name: int(np.sum(whole.groups == name)) for name in images} if isinstance(images, Mapping) else None
    extras: dict[str, Any] = {"population": population, "crops": crops, "provenance": provenance, "folder": folder}
    if key.split != OWN:
        extras |= {"prompting": named(key.dataset).prompting, "hard_groups": named(key.dataset).hard_groups}
    return Data(
        name_of(key.dataset, key.split),
        clip,
        labels.classes,
        mean_of_views(vectors) if crops > 1 else vectors[0],
        labels.labels,
        labels.groups if labels.groups[0] else None,
        labels.files,
        **extras,
    )


def is_bundled(dataset: str, model: str | Clip, preprocessing: str = "clip", transform: str = "none") -> bool:
    """Whether `load_data` can do without the images."""
    return os.path.exists(embeddings.key_for(dataset, None, model, preprocessing, transform).path)  # noqa: PTH110


def _clip(model: str | Clip) -> Clip:
    return model if isinstance(model, Clip) else embeddings.model(str(ModelId.parse(model)), "float32")


def _sample(key: bundle.Key, labels: Labels, images: Sample) -> np.ndarray:
    if not isinstance(images, Mapping):
        return sample_rows(key.dataset, labels.files, images)
    rows = []
    for group, size in images.items():
        if len(members := np.flatnonzero(labels.groups == group)) < size:
            raise PclipError(f"{name_of(key.dataset, key.split)} has {len(members)} images of {group}, and not {size}.")
        names = np.array([file.rpartition("/")[2] for file in labels.files[members]])  # editions differ in folders
        rows.append(members[sample_rows(key.dataset, names, size)])
    return np.concatenate(rows)


def _bundled(key: bundle.Key, found: bundle.Embedded, wanted: Labels, clip: Clip) -> Tensor:
    if found.provenance.get("weights_sha256", clip.weights_digest) != clip.weights_digest:
        raise PclipError(f"{key.path} was made by other weights than those of {clip.id}. Set source to images.")
    rows = {file: row for row, file in enumerate(found.labels.files)}
    if lacking := [file for file in wanted.files if file not in rows]:
        raise PclipError(f"{key.path} lacks {len(lacking):,} of the images. Ask for fewer, or export it again.")
    return found.embeddings[[rows[file] for file in wanted.files]]


def _not_bundled(key: bundle.Key) -> NotAtHand:
    altered = "" if key.transform == "none" else f" and the transform {key.transform}"
    return NotAtHand(
        f"The bundle has no {name_of(key.dataset, key.split)} embeddings for {key.model} with {key.preprocessing} "
        f"preprocessing{altered}. {named(key.dataset).source.how_to_get(key.dataset)} Then set source to images."
    )
