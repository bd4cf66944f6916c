"""`Outcomes`: what a method made of each image. `score` gets them, and `pool` averages them."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pclip.classifier import Classifier
from pclip.errors import PclipError
from pclip.progress import progress
from pclip.study.data import Data
from pclip.study.results import COMPUTED, NOT_RUN, RECORDED

ARRAYS = ("correct", "margins", "scores")

Scorer = Classifier | Callable[[Tensor], Any]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a method made of each image.

    Attributes:
        correct: whether each image is classified correctly, [images]. For a list of draws it is [draws, images], and
            for a pool [members, draws, images]. It is None if the method was not run.
        margins: the true class's log probability minus that of its best rival, in the same shape. A function's scores
            are taken as log probabilities.
        scores: the true class's score, in the same shape, for a classifier with one prompt embedding a class.
        origin: `computed`, `recorded` or `not run`.
    """

    sample: str  # `Data.sample_digest`, so that only outcomes on the same images are paired
    correct: np.ndarray | None = None
    margins: np.ndarray | None = None
    scores: np.ndarray | None = None
    origin: str = COMPUTED
    factor: str = ""
    temperature: float | None = None

    def arrays(self) -> dict[str, np.ndarray]:
        """Those that it has, by name."""
        return {name: values for name in ARRAYS if (values := getattr(self, name)) is not None}


Method = Scorer | Sequence[Scorer] | Outcomes


def score(data: Data, method: Method) -> Outcomes:
    """Classify every image.

    A method is a `Classifier`, any function from embeddings, [images, width], to scores, [images, classes], or a list
    of either, whose members are the random draws of one method.
    """
    if isinstance(method, Outcomes):
        if method.sample != data.sample_digest():
            raise PclipError(
                f"Those outcomes are not for these {len(data):,} images of {data.name}, so cannot be paired."
            )
        return method
    draws = draws_of(method)
    if len(draws) > 1:  # copies, so that each draw's prompt embeddings are freed once it is scored
        fresh: Any = (draw.with_factors(draw.factors) if isinstance(draw, Classifier) else draw for draw in draws)
    else:
        fresh = draws
    each = [_outcomes(data, draw) for draw in progress(len(draws), "Draws", "draws", len(draws) > 1, fresh)]
    return described(data, method, _joined(each, np.stack) if isinstance(method, Sequence) else each[0], COMPUTED)


def pool(members: Iterable[Outcomes]) -> Outcomes:
    """One method's average over backbones or factors that share their images.

    Each image's outcomes stay together, so an interval does not mistake them for more images.
    """
    if not (each := list(members)):
        raise PclipError("There is nothing to pool.")
    if len({one.sample for one in each}) > 1:
        raise PclipError("Only outcomes on the same images can be pooled. Ask for a number of images that all have.")
    if len({one.correct.shape for one in each if one.correct is not None}) > 1:
        raise PclipError("The members of a pool must have the same number of draws.")
    arrays = _joined([one.arrays() for one in each], lambda some: np.concatenate([np.array(x, ndmin=3) for x in some]))
    factor = each[0].factor if len({one.factor for one in each}) == 1 else ""
    return Outcomes(each[0].sample, **arrays, origin=origin_of(each), factor=factor, temperature=each[0].temperature)


def origin_of(each: Iterable[Outcomes]) -> str:
    """Of something that is made from all of these."""
    return min((one.origin for one in each), key=[NOT_RUN, RECORDED, COMPUTED].index)


def draws_of(method: Any) -> list[Any]:
    draws = list(method) if isinstance(method, Sequence) else [method]
    if not draws or not all(isinstance(draw, Classifier) or callable(draw) for draw in draws):
        raise PclipError("A method must be a Classifier, a function from embeddings to scores, or a list of those.")
    return draws


def described(data: Data, method: Any, arrays: dict[str, Any], origin: str) -> Outcomes:
    """With the columns that a classifier's own settings fill in."""
    first, found = draws_of(method)[0], Outcomes(data.sample_digest(), **arrays, origin=origin)
    if not (isinstance(first, Classifier) and first.factors):
        return found
    infers = first.method == "two-step" and len(first.contexts) > 1 and math.isfinite(first.temperature)
    name = " + ".join(factor.name for factor in first.factors)
    return replace(found, factor=name, temperature=float(first.temperature) if infers else None)


def check_fits(data: Data, classifier: Classifier) -> None:
    """Refuse a classifier whose numbers would mean nothing for these images. Its classes may be worded differently."""
    if classifier.clip is not data.clip and classifier.clip.weights_digest != data.clip.weights_digest:
        raise PclipError(
            f"These images were encoded by {data.clip.id}, so the prompts of {classifier.clip.id} cannot score them. "
            "Make the classifier with data.clip."
        )
    ours, theirs = ([name.casefold() for name in each.classes] for each in (classifier, data))
    moved = [a for a, b in zip(ours, theirs, strict=False) if a != b and a in theirs]
    if moved or len(classifier.classes) != len(data.classes):
        raise PclipError(f"The classifier must have the {len(data.classes):,} classes of data.classes, in their order.")
    if classifier.crops not in (1, data.crops):
        raise PclipError(
            f"The classifier averages {classifier.crops} crops, so give load_data crops={classifier.crops}."
        )


def _joined(each: list[dict[str, np.ndarray]], join: Callable[[list[np.ndarray]], np.ndarray]) -> dict[str, Any]:
    """The arrays that all of them have."""
    return {name: join([one[name] for one in each]) for name in ARRAYS if all(name in one for one in each)}


def _outcomes(data: Data, scorer: Scorer) -> dict[str, np.ndarray]:
    labels, found = torch.as_tensor(data.labels, dtype=torch.long)[:, None], {}
    if isinstance(scorer, Classifier):
        check_fits(data, scorer)
        scores, prompts = scorer.infer(data.embeddings).log_class, scorer.prompt_embeddings
        if prompts.shape[:2] == (len(data.classes), 1) and not scorer.ignore:
            found["scores"] = data.clip.logit_scale * torch.linalg.vecdot(data.embeddings, prompts[labels[:, 0], 0])
    else:  # it gets a copy, so that it cannot change what the next method sees
        scores = torch.as_tensor(scorer(data.embeddings.clone())).detach().to("cpu", torch.float64)
    if scores.shape != (len(data), len(data.classes)):
        raise PclipError(
            f"A method must give a score for each image and class, {[len(data), len(data.classes)]}, and not "
            f"{list(scores.shape)}."
        )
    if scores.isnan().any():
        raise PclipError("A method gave scores that are not numbers.")
    margins = scores.gather(1, labels)[:, 0] - scores.scatter(1, labels, -torch.inf).amax(1)
    found |= {"correct": scores.argmax(1) == labels[:, 0], "margins": margins.float().nan_to_num()}
    return {name: values.numpy() for name, values in found.items()}
