"""`Classifier`: zero-shot CLIP and PerceptionCLIP, from class names and factors to predictions."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal, get_args

import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from pclip import inference, knowledge, refinements, saving
from pclip.datasets.descriptions import for_classes, subclasses_of
from pclip.datasets.imagenet import imagenet_templates
from pclip.datasets.vocabularies import Factors, resolve_factors
from pclip.encode.clip import Clip
from pclip.encode.files import Images, as_list, path_of
from pclip.encode.pixels import check_crops
from pclip.errors import OnError, PclipError, unknown
from pclip.factors import SINGLE_TEMPLATE, Classes, as_template, class_names, compositions, prompt, repeated
from pclip.knowledge import Intervention
from pclip.predictions import COLUMNS, Layout, Posterior
from pclip.progress import progress
from pclip.prompts import Prompts

Variant = Literal["two-step", "one-step", "additive"]
Blocks = Iterator[tuple[slice, Posterior, Tensor]]

OPTIONS = ("method", "temperature", "top_k", "generic", "ignore", "crops", "balance")  # these need no new class prompts
INFERRING: dict[str, Any] = {"method": "two-step", "temperature": 1.0, "top_k": None, "generic": None}  # need factors
HELD_TO_BALANCE = 1 << 27  # scores; any more are computed again for each round of balancing
BALANCE_STRENGTH, FEWEST_BALANCED = 0.5, 10
MOST_IGNORED = 100  # each takes one of the embedding's few hundred dimensions


class Classifier:
    """With factors, infers each image's context and classifies given it. Without, averages OpenAI's 80 templates.

    Args:
        clip: from `pclip.load`.
        classes: two or more names, used as they are written, or a mapping from labels to those names.
        factors: `Factor` objects, names from Table 5, `"all"` of those, or a mapping from names to values.
        templates: one stem or several, each containing `{class}`. Several are averaged (Eq. 3.3). By default, the
            paper's single stem with factors, and the 80 without.
        method: `two-step` (Eq. 6.1), `one-step` (Eq. 6.2), or `additive`, which approximates that from one factor at
            a time. Only the first takes the next three options, and all four options need factors.
        temperature: divides the scores when the context is inferred. Above 1, it softens p(z|x).
        top_k: keeps only this many contexts for each image.
        generic: infer the context "without y", with this word in the class's place (Eq. 5.3).
        descriptions: for each class, captions that contain `{class}`, or details that follow "a photo of a {class}
            with". Together they weigh as much as the templates.
        subclasses: for any class, the kinds that it is made of, which are scored in its place. Descriptions are then
            of those.
        ignore: two or more things, such as scenes. The differences between them are removed from each image.
        crops: how many views of an image `predict` averages, from 1 to 4. Each is encoded.
        balance: lower each class's score by the log of its share of one call's images, of which there must be 10 or
            more. An image's result then depends on the others. It suits classes that are about equally common.
        allow_duplicates: let two classes have one name, as ImageNet's do. The first of them wins every tie.

    Attributes:
        contexts: each context's values, in the order of the last axis of `scores`. The additive method has the empty
            context, then each value of each factor alone.
    """

    def __init__(
        self,
        clip: Clip,
        classes: Classes,
        factors: Factors = None,
        *,
        templates: str | Iterable[str] | None = None,
        method: Variant = "two-step",
        temperature: float = 1.0,
        top_k: int | None = None,
        generic: str | None = None,
        descriptions: Mapping[str, Sequence[str]] | None = None,
        subclasses: Mapping[str, Sequence[str]] | None = None,
        ignore: Iterable[str] | None = None,
        crops: int = 1,
        balance: bool = False,
        allow_duplicates: bool = False,
    ) -> None:
        self.clip = clip
        self.classes = class_names(classes, allow_duplicates)
        kinds = subclasses_of(subclasses or {}, self.classes)
        self._subclass_counts, names = [len(each) for each in kinds], [name for each in kinds for name in each]
        captions = [] if descriptions is None else [[*map(as_template, t)] for t in for_classes(descriptions, names)]
        clip.check_script(names)
        texts = {"descriptions": descriptions, "subclasses": subclasses}
        self._texts = {kind: {name: [*each[name]] for name in each} for kind, each in texts.items() if each}
        self._additive = method == "additive"
        self._set_prompts(names, captions, factors, templates)
        self._set_options(method, temperature, top_k, generic, ignore, crops, balance)

    @property
    def prompt_embeddings(self) -> Tensor:
        """[classes or subclasses, contexts, width]. The prompts are encoded when they are first needed."""
        return self._prompts.embeddings

    @property
    def prompt_count(self) -> int:
        """How many prompts that takes."""
        return self._prompts.count

    def settings(self) -> dict[str, Any]:
        """All that decides what `infer` makes of an embedding, as values that JSON can hold."""
        return {
            "weights_sha256": self.clip.weights_digest,
            "precision": self.clip.text_precision,
            "names": self._prompts.names,
            "subclass_counts": self._subclass_counts,
            "templates": self.templates,
            "captions": self._prompts.captions,
            "descriptions": [[list(texts) for texts in factor.values.values()] for factor in self.factors],
            **{name: getattr(self, name) for name in OPTIONS if name != "crops"},
        }

    def with_factors(self, factors: Factors, templates: str | Iterable[str] | None = None) -> "Classifier":
        """A copy with other factors, and perhaps other templates. All else stays the same, if it applies."""
        other, factors = copy(self), resolve_factors(factors)
        other._additive = self._additive and bool(factors)
        other._set_prompts(self._prompts.names, self._prompts.captions, factors, templates or self.templates)
        return other.with_options(**{} if factors else INFERRING)

    def with_options(self, **changes: Any) -> "Classifier":
        """A copy that shares the prompts' embeddings, with other options.

        Those are `method`, `temperature`, `top_k`, `generic`, `ignore`, `crops` and `balance`.
        """
        if strangers := changes.keys() - OPTIONS:
            raise unknown("option", min(strangers), OPTIONS)
        other = copy(self)
        other._set_options(**{name: getattr(self, name) for name in OPTIONS} | changes)
        return other

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier and its prompts' embeddings to one file. The model's weights are only named."""
        factors = {factor.name: factor.values for factor in self.factors}
        arguments = {"classes": self.classes, "factors": factors, "templates": self.templates, **self._texts}
        arguments |= {name: getattr(self, name) for name in OPTIONS}
        saving.write(Path(path), self.clip, arguments, self.prompt_embeddings)

    @classmethod
    def load(cls, path: str | os.PathLike[str], clip: Clip | None = None) -> "Classifier":
        """What `save` wrote. Its model is loaded by name, unless you give a `clip` with the same weights."""
        clip, arguments, embeddings = saving.read(Path(path), clip)
        classifier = cls(clip, **arguments, allow_duplicates=True)
        classifier._prompts.embeddings = embeddings
        return classifier

    def predict(
        self,
        images: Images,
        intervene: Intervention | None = None,
        on_error: OnError = None,
        *,
        top: int | None = None,
        probabilities: bool = False,
        min_similarity: float | None = None,
    ) -> pd.DataFrame:
        """A row for each image: `path`, `label`, `probability`, and each factor's likeliest value.

        Args:
            images: paths, PIL images, NumPy arrays or files that are open for reading bytes.
            intervene: as for `infer`.
            on_error: gets the error of each image that cannot be read, which is then left out. Without it, that
                error is raised.
            top: give this many classes, best first, each with its `similarity`: the cosine between the image and the
                class's nearest prompt embedding. The runner-up's columns are `label_2`, `probability_2` and so on.
            probabilities: also give every class's probability, in a column such as `p(cat)`.
            min_similarity: leave `label` empty where its similarity is lower than this.
        """
        sources, layout = as_list(images), Layout(self.classes, self.factors, top, probabilities, min_similarity)
        log_weights = self._log_weights(intervene, len(sources))  # checked before the slow step
        _ = self.prompt_embeddings  # and so are the prompts
        embeddings, kept = self.clip.encode_readable(sources, on_error, self.crops)
        known = {i: each[kept] for i, each in log_weights.items()}
        return self._table(layout, [path_of(sources[row]) for row in kept], embeddings, known)

    def infer(self, embeddings: Tensor, intervene: Intervention | None = None) -> Posterior:
        """The distributions over classes and contexts for image embeddings, [images, width].

        `intervene` maps a factor's name to what the user knows about it::

            {"background": "in water"}  # fixes it, as in Eq. 5.1
            {"background": ["in sky", "at home"]}  # fixes it for each image
            {"background": {"in water": 3, "in sky": 0}}  # multiplies p(z|x)
        """
        return self._infer(embeddings, self._log_weights(intervene, len(embeddings)))

    def scores(self, embeddings: Tensor) -> Tensor:
        """CLIP(y, z; x) times the logit scale, [images, classes, contexts], whole, for use with `pclip.inference`."""
        images = self._prepared(embeddings)
        return self._pooled(inference.clip_scores(images, self.prompt_embeddings, self.clip.logit_scale))

    def _set_prompts(
        self, names: list[str], captions: list[list[str]], factors: Factors, templates: str | Iterable[str] | None
    ) -> None:
        self.factors = resolve_factors(factors)
        if twice := repeated([*COLUMNS, *(factor.name for factor in self.factors)]):
            raise PclipError(f"The factor name {twice[0]!r} is taken, by another factor or by a column of the results.")
        if templates is None:
            templates = SINGLE_TEMPLATE if self.factors else imagenet_templates()
        self.templates = [templates] if isinstance(templates, str) else list(templates)
        self._prompts = Prompts(self.clip, names, self.templates, compositions(self.factors, self._additive), captions)
        self.contexts = self._prompts.contexts

    def _set_options(
        self,
        method: Variant,
        temperature: float,
        top_k: int | None,
        generic: str | None,
        ignore: Iterable[str] | None,
        crops: int,
        balance: bool,
    ) -> None:
        if method not in get_args(Variant):
            raise unknown("method", method, get_args(Variant))
        if (method == "additive") != self._additive:
            raise PclipError("The additive method has prompts of its own, so make a new Classifier.")
        if self._additive and not self.factors:
            raise PclipError("The additive method needs factors, such as all.")
        check_temperature(temperature)
        if top_k is not None and not (isinstance(top_k, Integral) and top_k >= 1):
            raise PclipError(f"top_k must be a whole number of 1 or more, not {top_k!r}.")
        if method != "two-step" and (temperature != 1 or top_k or generic is not None):
            raise PclipError(f"The {method} method takes no temperature, top_k or generic. Use method='two-step'.")
        inferring = {"method": method, "temperature": temperature, "top_k": top_k, "generic": generic}
        if not self.factors and (idle := [name for name in INFERRING if inferring[name] != INFERRING[name]]):
            raise PclipError(f"{idle[0]} only changes how a context is inferred, so it needs factors.")
        check_crops(crops)
        things = [ignore] if isinstance(ignore, str) else [] if ignore is None else list(ignore)
        if things and not 2 <= len({str(each).strip().casefold() for each in things}) <= MOST_IGNORED:
            raise PclipError(
                f"ignore removes the differences between things, so name 2 to {MOST_IGNORED} different ones."
            )
        self.method, self.temperature, self.top_k, self.generic = (
            method,
            float(temperature),
            top_k and int(top_k),
            generic,
        )
        self.ignore, self.crops, self.balance = things, int(crops), bool(balance)
        self._generic_embeddings = None if generic is None else self._prompts.of_name(generic)
        self._ignored_embeddings = (
            self.clip.encode_text(prompt(SINGLE_TEMPLATE, str(t)) for t in things) if things else None
        )

    def _prepared(self, embeddings: Tensor) -> Tensor:
        """Float32 unit rows on the CPU, whichever library or device they came from, less what is to be ignored."""
        embeddings = torch.as_tensor(embeddings).detach().to("cpu", torch.float32)
        if embeddings.shape[1:] != (self.clip.width,):
            raise PclipError(f"{self.clip.name} needs [images, {self.clip.width}], not {list(embeddings.shape)}.")
        if not (lengths := embeddings.norm(dim=1)).isfinite().all():
            raise PclipError("The embeddings hold values that are not numbers.")
        if self._ignored_embeddings is None:
            return embeddings if ((lengths - 1).abs() < 1e-6).all() else F.normalize(embeddings, dim=-1)
        return refinements.without_differences(embeddings, self._ignored_embeddings)

    def _pooled(self, scores: Tensor) -> Tensor:
        return refinements.pooled_scores(scores, self._subclass_counts) if max(self._subclass_counts) > 1 else scores

    @torch.autocast("cpu", enabled=False)
    def _table(self, layout: Layout, paths: list[str], embeddings: Tensor, known: dict[int, Tensor]) -> pd.DataFrame:
        return layout.table(paths, self._balanced_blocks(self._prepared(embeddings), known))

    @torch.autocast("cpu", enabled=False)
    def _infer(self, embeddings: Tensor, log_weights: dict[int, Tensor]) -> Posterior:
        embeddings = self._prepared(embeddings)
        self._check_balanced(len(embeddings))
        log_class = torch.empty(len(embeddings), len(self.classes))
        log_context = torch.empty(len(embeddings), len(self.contexts) - self._additive)
        for rows, posterior, _ in self._blocks(embeddings, log_weights):
            log_class[rows], log_context[rows] = posterior.log_class, posterior.log_context
        if self.balance:
            log_class = refinements.log_balanced(log_class, BALANCE_STRENGTH)
        return Posterior(log_class, log_context, self.factors, self._additive)

    def _blocks(self, embeddings: Tensor, log_weights: dict[int, Tensor], shown: bool = True) -> Blocks:
        """Before any balancing, with the scores of every class or subclass in every context."""
        blocks = inference.score_blocks(embeddings, self.prompt_embeddings, self.clip.logit_scale)
        with progress(len(embeddings), "Scoring", "images", shown) as bar:
            for rows, scores in blocks:
                known = {i: each[rows] for i, each in log_weights.items()}
                found = self._block(embeddings[rows], self._pooled(scores), known)
                yield rows, Posterior(*found, self.factors, self._additive), scores
                bar.update(len(scores))

    def _balanced_blocks(self, embeddings: Tensor, log_weights: dict[int, Tensor]) -> Blocks:
        """After any balancing, with each class's similarity."""

        def log_classes() -> Iterator[Tensor]:
            return (posterior.log_class for _, posterior, _ in self._blocks(embeddings, log_weights, shown=False))

        self._check_balanced(len(embeddings))
        if self.balance:
            held = list(log_classes()) if len(embeddings) * len(self.classes) <= HELD_TO_BALANCE else None
            bias = refinements.balancing_bias(lambda: held or log_classes(), BALANCE_STRENGTH)
        for rows, posterior, scores in self._blocks(embeddings, log_weights):
            if self.balance:
                posterior = replace(posterior, log_class=(posterior.log_class + bias).log_softmax(1))
            nearest = scores.amax(2)
            if max(self._subclass_counts) > 1:
                nearest = torch.stack([kinds.amax(1) for kinds in nearest.split(self._subclass_counts, 1)], 1)
            yield rows, posterior, nearest / self.clip.logit_scale

    def _check_balanced(self, images: int) -> None:
        if self.balance and images < FEWEST_BALANCED:
            raise PclipError(f"Balancing needs {FEWEST_BALANCED} images or more in one call, not {images}.")

    def _block(self, embeddings: Tensor, scores: Tensor, log_weights: dict[int, Tensor]) -> tuple[Tensor, Tensor]:
        """log p(y|x) and log p̂(z|x). Truncation comes last, so that it cannot remove a value that the user fixed."""
        sizes = [len(factor.values) for factor in self.factors]
        if self._additive:
            by_factor = list(scores[..., 1:].split(sizes, 2))
            for i, weights in log_weights.items():
                by_factor[i] = by_factor[i] + weights[:, None]
            log_class, log_factors = refinements.log_additive(scores[..., 0], by_factor)
            return log_class, torch.cat(log_factors, 1)
        if not self.factors:
            return inference.log_class_given_context(scores)[..., 0], scores.new_zeros(len(scores), 1)
        if self._generic_embeddings is None:
            log_context = inference.log_context_with_y(scores, self.temperature)
        else:
            generic_scores = inference.clip_scores(embeddings, self._generic_embeddings, self.clip.logit_scale)
            log_context = inference.log_context_without_y(generic_scores, self.temperature)
        if self.method == "one-step":
            return inference.log_class_one_step(scores), log_context
        for i, weights in log_weights.items():
            log_context = inference.log_reweighted(log_context, knowledge.over_contexts(weights, sizes, i))
        if self.top_k:
            log_context = inference.log_top_k(log_context, self.top_k)
        return inference.log_class_two_step(scores, log_context), log_context

    def _log_weights(self, intervene: Intervention | None, images: int) -> dict[int, Tensor]:
        if intervene and self.method == "one-step":
            raise PclipError("The one-step method allows no intervention. Use method='two-step'.")
        return knowledge.log_weights(self.factors, intervene or {}, images)


def check_temperature(temperature: float) -> None:
    if not (isinstance(temperature, Real) and temperature >= 1e-6):
        raise PclipError(f"The temperature must be a positive number (1e-6 or more), not {temperature!r}.")
