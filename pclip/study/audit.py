"""`pclip audit`: which classes CLIP will probably get wrong, before any image is labelled."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from torch import Tensor

from pclip import textspace
from pclip.classifier import Classifier
from pclip.datasets.descriptions import Descriptions
from pclip.encode.clip import Clip
from pclip.errors import OnError, PclipError
from pclip.factors import Classes, class_names
from pclip.study.class_scores import Space

GENERIC = "object"
MAX_CLASSES = 25_000  # above ImageNet-21k, and 2.5 GB of cosines


def from_text(space: Space, descriptions: Descriptions | None, rank_all: bool) -> Tensor:
    if descriptions is not None:
        named, nameless = space.described(descriptions), space.described(descriptions, named=False)
        return textspace.familiarity(space.plain, named, nameless)
    if rank_all:
        return textspace.recognition(space.plain, space.plain.split(1))
    distances = textspace.nearest_distance(space.specific)
    return distances.where(distances < textspace.CLOSE, math.nan)


def audit(
    clip: Clip,
    classes: Classes,
    descriptions: Descriptions | None = None,
    images: Sequence[Path] = (),
    on_error: OnError = None,
    rank_all: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """`class`, `score` and `nearest`, hardest first. The score is the best that what is given allows.

    It is `textspace.expected_recall` with images, which judge the `Classifier` that has these descriptions and
    `options`. Otherwise it is `familiarity` with descriptions. Names alone only show which classes have a close
    neighbour, so those get their `nearest_distance` and the rest get none, unless `rank_all` asks for `recognition`.
    """
    if len(names := class_names(classes)) > MAX_CLASSES:
        raise PclipError(f"There are {len(names):,} classes, and the limit is {MAX_CLASSES:,}.")
    if not images and (idle := [name for name, value in options.items() if value]):
        raise PclipError(f"{idle[0]} changes how images are classified, so here it needs images.")
    if rank_all and (images or descriptions is not None):
        raise PclipError("With descriptions or images every class is ranked already, so leave out --rank-all.")
    space = Space(clip, names, GENERIC)
    if images:
        classifier = Classifier(clip, names, descriptions=descriptions, **options)
        vectors, _ = clip.encode_readable(images, on_error, classifier.crops)
        if len(vectors) < len(names):
            raise PclipError(f"{len(vectors)} images are too few for {len(names)} classes. Give several for each.")
        scores = textspace.expected_recall(classifier.infer(vectors).log_class)
    else:
        clip.check_script(names)
        scores = from_text(space, descriptions, rank_all)
    by_neighbour = not (images or descriptions or rank_all)
    nearest = [names[i] for i in textspace.nearest_class(space.specific if by_neighbour else space.plain)]
    table = pd.DataFrame({"class": names, "score": scores.tolist(), "nearest": nearest})
    return table.sort_values("score", kind="stable", ignore_index=True)
