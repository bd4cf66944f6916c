"""Scoring through records, for methods that take a long time and for images that the project does not hold."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Mapping, Sequence
from textwrap import dedent
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pclip.classifier import Classifier
from pclip.datasets.splits import OWN, dataset_and_split
from pclip.errors import PclipError
from pclip.study import records, version_1
from pclip.study.data import Data
from pclip.study.loading import load_data
from pclip.study.outcomes import Outcomes, check_fits, described, draws_of, score
from pclip.study.records import Arrays, Recompute, Settings
from pclip.study.results import COMPUTED, NOT_RUN

SLOW = 40_000  # prompts, which take a minute or more on two cores

Classifiers = Classifier | Sequence[Classifier]


def recorded(data: Data, method: Classifiers, recompute: Recompute = False, slow: int | None = None) -> Outcomes:
    """`score` for a classifier or a list of draws, through a record if it has 40,000 (or `slow`) prompts or more.

    A record is used only if the embeddings, weights, precision, prompts and options are all the same. Without one, the
    method is "not run". `recompute` computes it, and replaces the record. `recompute="missing"` computes it only if
    there is no record. Your own folder or table is never recorded.
    """
    settings = settings_of(method, data)
    if sum(draw.prompt_count for draw in draws_of(method)) < (slow or SLOW):
        return score(data, method)
    if dataset_and_split(data.name)[1] == OWN:
        return score(data, method) if recompute else described(data, method, {}, NOT_RUN)

    def compute() -> tuple[Arrays, dict[str, Any]]:
        arrays = score(data, method).arrays()
        return {name: x.astype(np.float16) if x.dtype != bool else x for name, x in arrays.items()}, data.provenance

    def older() -> Arrays | None:
        return version_1.outcomes(data, method) if isinstance(method, Classifier) else None

    found, origin = records.use(data.name, settings, compute, recompute, older)
    return described(data, method, found or {}, origin)


def recorded_predictions(
    data: Data, classifier: Classifier, recompute: Recompute = False, slow: int | None = None
) -> tuple[np.ndarray | None, Outcomes]:
    """As `recorded`, with each image's predicted class."""

    def predict() -> Tensor:
        return classifier.infer(data.embeddings).predictions

    is_slow = classifier.prompt_count >= (slow or SLOW)
    return _predictions(data, predict, lambda: {"predicting": settings_of(classifier, data)}, is_slow, recompute)


def recorded_rule(
    data: Data, rule: Callable[[Tensor, Tensor, float], Tensor], texts: Sequence[str], recompute: Recompute = False
) -> tuple[np.ndarray | None, Outcomes]:
    """The same for a `rule` from the images' and the texts' embeddings and the logit scale to each image's class.

    The record is found by the rule's code too, so the rule must depend on nothing of yours but its arguments.
    """

    def predict() -> Tensor:
        return rule(data.embeddings, data.clip.encode_text(texts), data.clip.logit_scale)

    def settings() -> Settings:
        model = {"weights_sha256": data.clip.weights_digest, "precision": data.clip.text_precision}
        return model | {"rule": code_of(rule), "texts_sha256": records.digest(texts)} | _images(data)

    return _predictions(data, predict, settings, len(texts) >= SLOW, recompute)


def _predictions(
    data: Data, predict: Callable[[], Tensor], settings: Callable[[], Settings], is_slow: bool, recompute: Recompute
) -> tuple[np.ndarray | None, Outcomes]:
    def compute() -> tuple[Arrays, dict[str, Any]]:
        return {"predictions": np.asarray(predict())}, data.provenance

    found: Arrays | None
    if is_slow and dataset_and_split(data.name)[1] != OWN:
        found, origin = records.use(data.name, settings(), compute, recompute)
    else:
        found, origin = (compute()[0], COMPUTED) if recompute or not is_slow else (None, NOT_RUN)
    if not found:
        return None, Outcomes(data.sample_digest(), origin=origin)
    return found["predictions"], Outcomes(data.sample_digest(), found["predictions"] == data.labels, origin=origin)


def recorded_counts(
    dataset: str,
    each: Sequence[Mapping[Any, Classifiers]],
    images: Mapping[str, int],
    preprocessing: str = "clip",
    recompute: Recompute = False,
) -> dict[Data, dict[Any, Outcomes]]:
    """What `compare_backbones` needs for a set that is not bundled, from each backbone's methods.

    The record only counts how many of each group's `images` had each combination of outcomes. That is enough to pair
    the methods, and does not say which image is which. `recompute` needs the user's copy of the set.
    """
    if dataset_and_split(dataset)[1] == OWN:
        raise PclipError("Your own folder or table is never recorded. Give it to load_data and compare.")
    firsts = [draws_of(next(iter(methods.values())))[0] for methods in each]
    settings: dict[str, Any] = {"preprocessing": preprocessing, "images": list(images.items())}
    settings["image_precision"] = [first.clip.image_precision for first in firsts]
    settings["methods"] = [[settings_of(method) for method in methods.values()] for methods in each]

    def compute() -> tuple[Arrays, dict[str, Any]]:
        where: dict[str, Any] = {"images": images, "source": "images", "preprocessing": preprocessing}
        sets: list[Any] = [load_data(dataset, first.clip, **where) for first in firsts]
        table: list[Any] = [[list(images).index(group) for group in sets[0].groups]]
        table += [
            score(data, one).correct for data, methods in zip(sets, each, strict=True) for one in methods.values()
        ]
        patterns, counts = np.unique(np.vstack(table).astype(np.uint8), axis=1, return_counts=True)
        arrays: Arrays = {
            "patterns": patterns,
            "counts": counts,
            "population": np.array([*sets[0].population.values()]),
        }
        return arrays, {str(data.clip.id): data.provenance for data in sets}

    found, origin = records.use(dataset, settings, compute, recompute)
    rows = iter(np.repeat(found["patterns"], found["counts"], 1) if found else [np.arange(len(images))])
    groups, result = np.array([*images])[next(rows)], dict[Data, dict[Any, Outcomes]]()
    blank, files = np.zeros(len(groups), int), np.full(len(groups), records.digest(settings))  # it pairs with no other
    population = dict(zip(images, found["population"].tolist(), strict=True)) if found else None

    def arrays(method: Classifiers) -> Arrays:
        correct = np.array([next(rows) for _ in draws_of(method)], bool)
        return {"correct": correct if isinstance(method, Sequence) else correct[0]}

    for first, methods in zip(firsts, each, strict=True):
        nothing = torch.empty(len(groups), 0)
        data = Data(dataset, first.clip, tuple(first.classes), nothing, blank, groups, files, population=population)
        result[data] = {
            name: described(data, one, arrays(one) if found else {}, origin) for name, one in methods.items()
        }
    return result


def settings_of(method: Classifiers, data: Data | None = None) -> dict[str, Any]:
    """All that decides a method's outcomes. The digests cover it, and the other entries are there to be read."""
    if not all(isinstance(draw, Classifier) for draw in draws_of(method)):
        raise PclipError("Only classifiers can be recorded, since nothing tells whether a function has changed.")
    each = [draw.settings() for draw in draws_of(method)]
    settings = {name: each[0][name] for name in ("weights_sha256", "precision", "descriptions", "method", "generic")}
    settings |= {
        "draws": len(each) if isinstance(method, Sequence) else None,
        "classifiers_sha256": records.digest(each),
    }
    if data is None:
        return settings
    for draw in draws_of(method):
        check_fits(data, draw)
    return settings | _images(data)


def code_of(function: Callable[..., Any]) -> str:
    """For a record's settings. It has no comments and one layout."""
    return ast.unparse(ast.parse(dedent(inspect.getsource(function))))


def _images(data: Data) -> dict[str, str]:
    embeddings = hashlib.sha256(np.ascontiguousarray(data.embeddings).data).hexdigest()
    return {"images_sha256": data.sample_digest(), "embeddings_sha256": embeddings}
