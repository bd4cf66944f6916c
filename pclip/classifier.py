"""`Classifier`: zero-shot CLIP and PerceptionCLIP, from class names and factors to predictions."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import pandas as pd
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F

from pclip import inference
from pclip.datasets.vocabularies import Factors, resolve_factors
from pclip.encode.clip import Clip
from pclip.encode.files import BadImage, Source, as_list
from pclip.errors import PclipError, unknown
from pclip.factors import (
    SINGLE_TEMPLATE,
    Factor,
    check_prompts,
    class_names,
    contexts,
    prompts,
    prompts_a_class,
    repeated,
)
from pclip.progress import progress

Intervention = Mapping[str, str | Mapping[str, float] | Iterable[str]]
"""For each factor named: one value for all images, weights for some values, or one known value for each image."""

Method = Literal["two-step", "one-step"]

PROMPTS_AT_ONCE = 1 << 15
COLUMNS = ("path", "label", "probability")


@dataclass(frozen=True)
class Posterior:
    """What a classifier believes about some images.

    Attributes:
        log_class: [images, classes].
        log_context: [images, contexts], after temperature, intervention and truncation.
    """

    log_class: Tensor
    log_context: Tensor
    factors: list[Factor]

    @property
    def predictions(self) -> Tensor:
        """Each image's likeliest class, as an index."""
        return self.log_class.argmax(1)

    def log_factor(self, name: str) -> Tensor:
        """[images, values] for one factor, with the others summed out."""
        sizes = [len(factor.values) for factor in self.factors]
        return inference.log_factor(self.log_context, sizes, _position(self.factors, name))


class Classifier:
    """Infers each image's context, then classifies given it. With no factors, this is plain zero-shot CLIP.

    Args:
        clip: from `pclip.load`.
        classes: two or more names.
        factors: `Factor` objects, names from Table 5, or a mapping from names to values. Several are composed.
        templates: one stem or several, each containing `{class}`. Several are averaged (Eq. 3.3).
        method: `two-step` (Eq. 6.1), or `one-step` (Eq. 6.2), which takes none of the next three options.
        temperature: divides the scores when the context is inferred. Above 1, it softens p(z|x).
        top_k: keeps only this many contexts for each image.
        generic: infer the context "without y", with this word in the class's place (Eq. 5.3).
        allow_duplicates: let two classes have one name, as ImageNet's do. The first of them wins every tie.

    Attributes:
        contexts: each context's values, in the order of the last axis of `scores`.
        prompt_embeddings: [classes, contexts, width].
    """

    def __init__(
        self,
        clip: Clip,
        classes: Iterable[str],
        factors: Factors = None,
        *,
        templates: str | Iterable[str] = SINGLE_TEMPLATE,
        method: Method = "two-step",
        temperature: float = 1.0,
        top_k: int | None = None,
        generic: str | None = None,
        allow_duplicates: bool = False,
    ) -> None:
        self.clip = clip
        self.classes = class_names(classes, allow_duplicates)
        self.factors = resolve_factors(factors)
        self.templates = [templates] if isinstance(templates, str) else list(templates)
        self._check_prompts()
        self.contexts = contexts(self.factors)
        self._set_options(method, temperature, top_k, generic)
        self.prompt_embeddings = self._embed(self.classes)

    def with_options(self, **changes: Any) -> "Classifier":
        """A copy with another `method`, `temperature`, `top_k` or `generic`. It shares the prompts' embeddings."""
        options = {name: getattr(self, name) for name in ("method", "temperature", "top_k", "generic")}
        if strangers := changes.keys() - options.keys():
            raise unknown("option", min(strangers), options)
        other = copy(self)
        other._set_options(**options | changes)
        return other

    def predict(
        self,
        images: Source | Iterable[Source],
        intervene: Intervention | None = None,
        on_error: Callable[[BadImage], object] | None = None,
    ) -> pd.DataFrame:
        """A row for each path or PIL image: `path`, `label`, `probability`, and each factor's likeliest value.

        An image that cannot be read is an error. Given `on_error`, it gets that error, and the image is left out.
        """
        sources = as_list(images)
        log_weights = self._log_weights(intervene or {}, len(sources))  # checked before the slow step
        embeddings, kept = self.clip.encode_readable(sources, on_error)
        sources, posterior = (
            [sources[row] for row in kept],
            self._infer(embeddings, [each[kept] for each in log_weights]),
        )
        paths = [getattr(s, "filename", "") if isinstance(s, Image.Image) else os.fspath(s) for s in sources]
        labels = [self.classes[i] for i in posterior.predictions.tolist()]
        table = dict(
            zip(COLUMNS, (paths, labels, posterior.log_class.amax(1).exp().clamp(max=1).tolist()), strict=True)
        )
        for factor in self.factors:
            values = list(factor.values)
            table[factor.name] = [values[i] for i in posterior.log_factor(factor.name).argmax(1).tolist()]
        return pd.DataFrame(table)

    def infer(self, embeddings: Tensor, intervene: Intervention | None = None) -> Posterior:
        """The distributions over classes and contexts for image embeddings, [images, width].

        `intervene` maps a factor's name to what the user knows about it::

            {"background": "in water"}  # fixes it, as in Eq. 5.1
            {"background": ["in sky", "at home"]}  # fixes it for each image
            {"background": {"in water": 3, "in sky": 0}}  # multiplies p(z|x)
        """
        return self._infer(embeddings, self._log_weights(intervene or {}, len(embeddings)))

    def scores(self, embeddings: Tensor) -> Tensor:
        """CLIP(y, z; x) times the logit scale, [images, classes, contexts], whole, for use with `pclip.inference`."""
        return inference.clip_scores(self._checked(embeddings), self.prompt_embeddings, self.clip.logit_scale)

    def _checked(self, embeddings: Tensor) -> Tensor:
        """Float32 unit rows on the CPU, whichever library or device they came from."""
        embeddings = torch.as_tensor(embeddings).detach().to("cpu", torch.float32)
        if embeddings.shape[1:] != (self.clip.width,):
            raise PclipError(f"{self.clip.name} needs [images, {self.clip.width}], not {list(embeddings.shape)}.")
        if not embeddings.sum().isfinite():
            raise PclipError("The embeddings hold values that are not numbers.")
        return F.normalize(embeddings, dim=-1)

    @torch.autocast("cpu", enabled=False)
    def _infer(self, embeddings: Tensor, log_weights: list[Tensor]) -> Posterior:
        embeddings = self._checked(embeddings)
        log_class, log_context = (torch.empty(len(embeddings), len(axis)) for axis in (self.classes, self.contexts))
        with progress(len(embeddings), "Scoring", "images") as bar:
            for rows, scores in inference.score_blocks(embeddings, self.prompt_embeddings, self.clip.logit_scale):
                log_context[rows] = self._step_one(embeddings[rows], scores, [each[rows] for each in log_weights])
                if self.method == "one-step":
                    log_class[rows] = inference.log_class_one_step(scores)
                else:
                    log_class[rows] = inference.log_class_two_step(scores, log_context[rows])
                bar.update(len(scores))
        return Posterior(log_class, log_context, self.factors)

    def _step_one(self, embeddings: Tensor, scores: Tensor, log_weights: list[Tensor]) -> Tensor:
        """p̂(z|x). Truncation comes last, so that it cannot remove a value that the user has fixed."""
        if self._generic_embeddings is None:
            log_context = inference.log_context_with_y(scores, self.temperature)
        else:
            generic_scores = inference.clip_scores(embeddings, self._generic_embeddings, self.clip.logit_scale)
            log_context = inference.log_context_without_y(generic_scores, self.temperature)
        for weights in log_weights:
            over_contexts = weights.expand(-1, *(len(factor.values) for factor in self.factors)).flatten(1)
            log_context = inference.log_reweighted(log_context, over_contexts)
        return inference.log_top_k(log_context, self.top_k) if self.top_k else log_context

    def _log_weights(self, intervene: Intervention, images: int) -> list[Tensor]:
        """For each factor intervened on, log weights that broadcast over [images, first factor, second, ...]."""
        if intervene and self.method == "one-step":
            raise PclipError("The one-step method allows no intervention. Use method='two-step'.")
        result = []
        for name, knowledge in intervene.items():
            position = _position(self.factors, name)
            shape = [len(factor.values) if i == position else 1 for i, factor in enumerate(self.factors)]
            result.append(_weights(self.factors[position], knowledge, images).log().reshape(images, *shape))
        return result

    def _embed(self, names: Sequence[str]) -> Tensor:
        """[names, contexts, width], a few names at a time. Long ones go first, so an over-long prompt fails early."""
        embeddings = torch.empty(len(names), len(self.contexts), self.clip.width)
        order = sorted(range(len(names)), key=lambda i: -len(names[i]))
        step = max(1, PROMPTS_AT_ONCE // prompts_a_class(self.templates, self.factors))
        with progress(len(names), "Classes", "classes", shown=len(names) > step) as bar:
            for start in range(0, len(names), step):
                some = order[start : start + step]
                groups = [group for i in some for group in prompts(self.templates, names[i], self.factors)]
                encoded = self.clip.encode_text([text for group in groups for text in group])
                means = inference.mean_embeddings(encoded, [len(group) for group in groups])
                embeddings[some] = means.unflatten(0, (len(some), -1))
                bar.update(len(some))
        return embeddings

    def _set_options(self, method: Method, temperature: float, top_k: int | None, generic: str | None) -> None:
        if method not in ("two-step", "one-step"):
            raise unknown("method", method, ("two-step", "one-step"))
        check_temperature(temperature)
        if top_k is not None and not (isinstance(top_k, Integral) and top_k >= 1):
            raise PclipError(f"top_k must be a whole number of 1 or more, not {top_k!r}.")
        if method == "one-step" and (temperature != 1 or top_k or generic is not None):
            raise PclipError("The one-step method takes no temperature, top_k or generic. Use method='two-step'.")
        self.method, self.temperature, self.top_k, self.generic = method, temperature, top_k, generic
        self._generic_embeddings = None if generic is None else self._embed([generic])[0]

    def _check_prompts(self) -> None:
        if twice := repeated([*COLUMNS, *(factor.name for factor in self.factors)]):
            raise PclipError(f"The factor name {twice[0]!r} is taken, by another factor or by a column of the results.")
        check_prompts(len(self.classes), self.templates, self.factors)


def check_temperature(temperature: float) -> None:
    if not (isinstance(temperature, Real) and temperature >= 1e-6):
        raise PclipError(f"The temperature must be a positive number (1e-6 or more), not {temperature!r}.")


def _position(factors: Sequence[Factor], name: str) -> int:
    names = [factor.name for factor in factors]
    if name not in names:
        raise unknown("factor of this classifier:", name, names)
    return names.index(name)


def _weights(factor: Factor, knowledge: str | Mapping[str, float] | Iterable[str], images: int) -> Tensor:
    """One factor's intervention as weights, [images, values]."""
    if isinstance(knowledge, Mapping):
        weights = torch.ones(len(factor.values))
        for value, weight in knowledge.items():
            weights[factor.index(value)] = float(weight) if isinstance(weight, Real) else math.nan
        if not (weights.isfinite().all() and weights.min() >= 0 and weights.max() > 0):
            raise PclipError(f"The weights of {factor.name} must be numbers of 0 or more, and not all 0.")
        return weights.expand(images, -1)
    known = [knowledge] * images if isinstance(knowledge, str) else list(knowledge)
    if len(known) != images:
        raise PclipError(f"There are {images} images, but {len(known)} known values of {factor.name}.")
    return torch.eye(len(factor.values))[[factor.index(value) for value in known]]
