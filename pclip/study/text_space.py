"""Predicting each class's accuracy from text: the post's claims S1 to S5. `pclip book text-space` runs it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from pclip import inference, stats, textspace
from pclip.datasets.descriptions import Descriptions, for_classes, read_descriptions
from pclip.datasets.labels import class_name
from pclip.datasets.layouts import own_path
from pclip.encode.bundle import Embedded
from pclip.encode.models import canonical_name
from pclip.errors import PclipError
from pclip.study import analogies, embeddings, results
from pclip.study.class_scores import COMPACTNESS, CONSISTENCY, NEAREST, PLAIN_STEM, SCENES, Space, variant
from pclip.study.groups import PLAIN, exact_model
from pclip.study.results import Row
from pclip.study.sheet import Measured, Sheet, check_randomness

CORRELATIONS = ["pearson", "spearman"]
CLAIMS = {COMPACTNESS: "S2", **dict.fromkeys(SCENES, "S2"), NEAREST: "S3", CONSISTENCY: "S4"}
CENTRAL, OFFSET, OWN_NAME = (
    "plain prompt is the most central",
    "plain prompt's offset",
    "centre is nearest its own name",
)
COMMONEST, ERRORS = "commonest error is the nearest class", "errors that go to the nearest class"
CONFIDENCE, CEILING, DISTINCT = "confidence on unlabelled images", "noise ceiling", "without duplicate names"
SWAPPED = "consistency with another species' descriptions"
FEWEST_CLASSES = 10


@dataclass
class Settings:
    """The chapter's parameters, which its notebook describes."""

    models: list[str] = field(default_factory=lambda: ["ViT-B-32", "RN50"])
    descriptions: dict[str, Descriptions] = field(
        default_factory=lambda: {name: read_descriptions(name) for name in ("model-written", "attributes")}
    )
    stem: str = PLAIN_STEM
    seed: int = 0
    source: str = "bundle"
    own_data: str = ""

    def __post_init__(self) -> None:
        self.models = list(dict.fromkeys(canonical_name(name) for name in self.models))
        if not (self.models and self.descriptions):
            raise PclipError("Name at least one backbone and one set of descriptions.")
        if self.own_data:
            self.own_data = own_path(self.own_data)
        check_randomness(self.seed)


class Trial:
    """One model's scores for a set's classes, beside how well it really classifies each.

    A class with one image has no usable accuracy. It stays a candidate, but is left out of the correlations.
    """

    def __init__(self, space: Space, data: Embedded, sets: Mapping[str, Descriptions], sheet: Sheet) -> None:
        self.space, self.data, self.sets, self.sheet = space, data, sets, sheet
        self.labels, classes = data.labels.labels, len(space.classes)
        self.probabilities = inference.clip_scores(data.embeddings, space.plain, space.clip.logit_scale).softmax(1)
        self.predictions = self.probabilities.argmax(1).numpy()
        self.images = np.bincount(self.labels, minlength=classes)
        self.accuracy = np.bincount(self.labels, self.predictions == self.labels, classes) / self.images.clip(1)
        self.kept = self.images >= 2
        if self.kept.sum() < FEWEST_CLASSES:
            raise PclipError(
                f"Correlations need {FEWEST_CLASSES} classes of two images or more, unlike {sheet.dataset}."
            )

    @cached_property
    def scores(self) -> dict[tuple[str, str], np.ndarray]:
        return self.space.scores(self.sets) | {(CONFIDENCE, ""): textspace.confidence(self.probabilities).numpy()}

    def row(self, method: str, metric: str, estimate: stats.Estimate, factor: str = "", claim: str = "") -> Row:
        """Only CUB, which the post seems to use, decides its claims."""
        published = self.sheet.published(method, "", metric)
        claim *= self.sheet.dataset == "cub"
        return self.sheet.row(Measured(method, None, factor), metric, estimate, claim=claim, published=published)

    def correlations(self) -> Iterator[Row]:
        """Each score against accuracy, with its permutation test, and with the nearest class's distance held fixed."""
        seed, accuracy, distance = self.sheet.seed, self.accuracy[self.kept], self.scores[NEAREST, ""][self.kept]
        yield self.row(PLAIN, "accuracy", stats.accuracy(self.predictions == self.labels))
        yield self.row(CEILING, "pearson", stats.noise_ceiling(accuracy, self.images[self.kept], seed))
        for (name, used), values in self.scores.items():
            for metric, ranks in zip(CORRELATIONS, (False, True), strict=True):
                pair = values[self.kept], accuracy
                yield self.row(name, metric, stats.correlation(*pair, ranks, seed=seed), used, CLAIMS.get(name, ""))
                yield self.row(name, f"{metric}_p", stats.permutation_p(*pair, ranks, seed), used)
            if name.startswith(CONSISTENCY):
                partial = stats.correlation(values[self.kept], accuracy, ranks=True, given=distance, seed=seed)
                yield self.row(name, "partial_spearman", partial, used)
        if not (distinct := distance > 0).all():
            without = stats.correlation(distance[distinct], accuracy[distinct], ranks=True, seed=seed)
            yield self.row(NEAREST, "spearman", without, DISTINCT)

    def control(self) -> Iterator[Row]:
        """Consistency where each class keeps its name and takes the descriptions of one halfway down the list."""
        (name, descriptions), classes = next(iter(self.sets.items())), self.space.classes
        texts = for_classes(descriptions, classes)
        swapped = self.space.described(dict(zip(classes, texts[len(texts) // 2 :] + texts, strict=False)))
        pair = textspace.consistency(self.space.plain, swapped).numpy()[self.kept], self.accuracy[self.kept]
        for metric, given in ("spearman", None), ("partial_spearman", self.scores[NEAREST, ""][self.kept]):
            estimate = stats.correlation(*pair, ranks=True, given=given, seed=self.sheet.seed)
            yield self.row(SWAPPED, metric, estimate, variant(name, True))

    def centres(self) -> Iterator[Row]:
        """Is the plain prompt in the middle of its class's descriptive ones?"""
        plain = self.space.plain
        for name, descriptions in self.sets.items():
            described, used = self.space.described(descriptions), variant(name, True)
            yield self.row(CENTRAL, "share", stats.accuracy(textspace.plain_is_central(plain, described)), used, "S1")
            yield self.row(OFFSET, "ratio", stats.t_mean(textspace.plain_offset(plain, described)), used)
            own = (textspace.centres(described) @ plain.T).argmax(1).numpy() == np.arange(len(plain))
            yield self.row(OWN_NAME, "share", stats.accuracy(own), used)

    def confusions(self) -> Iterator[Row]:
        """Is the nearest class in text the one that images are taken for? Classes with no error are left out."""
        classes, wrong = len(self.space.classes), self.predictions != self.labels
        errors = np.zeros((classes, classes), int)
        np.add.at(errors, (self.labels[wrong], self.predictions[wrong]), 1)
        erring = errors.any(1)
        to_nearest = errors[np.arange(classes), textspace.nearest_class(self.space.plain).numpy()][erring]
        if erring.any():
            yield self.row(COMMONEST, "share", stats.accuracy(to_nearest == errors[erring].max(1)))
            yield self.row(ERRORS, "share", stats.ratio(to_nearest, errors[erring].sum(1), self.sheet.seed))


def by_species(waterbirds: Embedded) -> Embedded:
    """Waterbirds keeps CUB's folders, so each image's path gives its species."""
    folders, labels = np.unique([file.split("/")[0] for file in waterbirds.labels.files], return_inverse=True)
    species = tuple(class_name(folder) for folder in folders)
    return replace(waterbirds, labels=replace(waterbirds.labels, classes=species, labels=labels))


def trial(dataset: str, model: str, settings: Settings) -> Trial | None:
    """None without embeddings. `source` applies to CUB, and the other sets are as bundled."""
    birds = dataset in ("cub", "waterbirds")
    key = embeddings.key_for(dataset, None, model)
    if (data := embeddings.embeddings_for(key, settings.source if dataset == "cub" else "bundle")) is None:
        return None
    data = by_species(data) if dataset == "waterbirds" else data
    space = Space(exact_model(model), data.labels.classes, "bird" if birds else "object", settings.stem)
    return Trial(
        space, data, settings.descriptions if birds else {}, Sheet("text-space", dataset, model, settings.seed)
    )


def run(settings: Settings) -> tuple[pd.DataFrame, Trial]:
    """Every row of the chapter, and the first backbone's trial on CUB."""
    rows: list[Row] = []
    trials = []
    for model in settings.models:
        if (cub := trial("cub", model, settings)) is None:
            raise embeddings.not_bundled([embeddings.key_for("cub", None, model)])
        trials.append(cub)
        rows += [*cub.centres(), *cub.control(), *analogies.rows(cub.space.clip, replace(cub.sheet, dataset="words"))]
        others = (
            trial(name, model, settings)
            for name in dict.fromkeys(["waterbirds", "imagenet", settings.own_data])
            if name
        )
        for each in filter(None, [cub, *others]):
            rows += [*each.correlations(), *each.confusions()]
    return results.as_table(rows), trials[0]
