"""What Tables 7 and 8 share: protocols, and the way from outcomes on grouped images to rows of results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pclip import stats
from pclip.classifier import Classifier
from pclip.encode.bundle import Embedded
from pclip.encode.clip import Clip
from pclip.factors import SINGLE_TEMPLATE, Factor
from pclip.knowledge import Intervention
from pclip.study import embeddings, results
from pclip.study.results import COMPUTED, GAINS, Row

PLAIN, PERCEPTION, MEANINGLESS = "CLIP", "PerceptionCLIP", "meaningless suffixes"
SINGLE, ENSEMBLE = "single template", "80 templates"
OVER_CONTROL = "PerceptionCLIP over meaningless suffixes"
LEVELS = ["accuracy", "worst_group"]
METRICS = dict(zip(LEVELS + GAINS, [stats.average, stats.worst_group] * 2, strict=True)) | {"gap": stats.gap}


@dataclass(frozen=True)
class Protocol:
    """The choices that the paper leaves open."""

    name: str
    preprocessing: str = "clip"
    template: str = SINGLE_TEMPLATE
    generic: str | None = None  # the word for inferring the context without y
    temperature: float = 1.0


def exact_model(name: str) -> Clip:
    """The model in float32. Where prompts are few enough, this keeps figures independent of the reader's hardware."""
    return embeddings.model(name, "float32")


def correct(classifier: Classifier, data: Embedded, intervene: Intervention | None = None) -> np.ndarray:
    """Whether each image is classified correctly."""
    return classifier.infer(data.embeddings, intervene).predictions.numpy() == data.labels.labels


def outcomes(
    model: str,
    data: Embedded,
    protocol: Protocol,
    factors: Factor | Sequence[Factor] | None = None,
    known: list[str] | None = None,
) -> np.ndarray:
    """`correct` under a protocol. `known` fixes each image's value of the first factor."""
    classifier = Classifier(
        exact_model(model),
        data.labels.classes,
        factors,
        templates=protocol.template,
        generic=protocol.generic,
        temperature=protocol.temperature,
    )
    return correct(classifier, data, {classifier.factors[0].name: known} if known else None)


def scrambled(factors: Sequence[Factor], draw: int) -> list[Factor]:
    """One draw of meaningless suffixes, in which no two factors share a seed."""
    return [factor.scrambled(len(factors) * draw + i) for i, factor in enumerate(factors)]


def published(table: str, dataset: str, model: str, factor: str, metric: str) -> float | None:
    """The paper's figure for a factor, or with none for plain CLIP. Gaps and gains come from two of its cells."""

    def cell(factor: str, metric: str) -> float | None:
        return results.published(table, dataset, model, PERCEPTION if factor else PLAIN, factor, metric)

    if (stated := cell(factor, metric)) is not None:
        return stated
    first, second = {
        "gap": (cell(factor, "accuracy"), cell(factor, "worst_group")),
        "gain": (cell(factor, "accuracy"), cell("", "accuracy")),
        "worst_group_gain": (cell(factor, "worst_group"), cell("", "worst_group")),
    }.get(metric, (None, None))
    return results.difference(first, second)


@dataclass(frozen=True)
class Grouped:
    """Makes the rows of one set of images. With no images, they read "not run"."""

    where: dict[str, Any]  # the columns that all its rows share
    groups: np.ndarray
    plain: np.ndarray  # plain CLIP's outcomes
    seed: int
    population: Mapping[str, int] | None = None  # each group's full size, where the images are a sample of it
    origin: str = COMPUTED

    def rows(
        self, method: str, metrics: list[str], correct: np.ndarray, baseline: np.ndarray | None = None, **columns: Any
    ) -> Iterator[Row]:
        """A row for each metric, over one group if `columns` names it. Gains are over plain CLIP by default."""
        within = self.groups == columns["group"] if "group" in columns else slice(None)
        baseline = self.plain if baseline is None else baseline
        correct, baseline, groups = correct[..., within], baseline[..., within], self.groups[within]
        weighted = self.population is not None and "group" not in columns
        bootstrap = stats.Bootstrap(correct, baseline, groups, self.seed, self.population) if len(groups) else None
        for metric in metrics:
            if bootstrap is None:
                estimate = None
            elif metric == "accuracy" and correct.ndim == 1 and not weighted:
                estimate = stats.accuracy(correct)
            elif metric == "worst_group" and correct.ndim == 1:
                estimate = stats.worst_group_accuracy(correct, groups)
            else:
                estimate = (bootstrap.gain if metric in GAINS else bootstrap.level)(METRICS[metric])
                if metric in GAINS:
                    smallest = np.unique(groups, return_counts=True)[1].min()
                    estimate = stats.widened(estimate, len(groups) if metric == "gain" else smallest)
            yield results.row(self.origin, estimate, **self.where, method=method, metric=metric, **columns)

    def summary(self, correct: np.ndarray, **columns: Any) -> Iterator[Row]:
        """A line of the paper's table, with CLIP's gap or, if `columns` names a factor, PerceptionCLIP's gains."""
        method, extra = (PERCEPTION, GAINS) if columns["factor"] else (PLAIN, ["gap"])
        return self.rows(method, LEVELS + extra, correct, **columns)

    def by_group(self, correct: np.ndarray, **columns: Any) -> Iterator[Row]:
        """Each group's accuracy on that line, and its gain."""
        method, extra = (PERCEPTION, ["gain"]) if columns["factor"] else (PLAIN, [])
        for group in np.unique(self.groups).tolist():
            yield from self.rows(method, ["accuracy", *extra], correct, group=group, **columns)

    def control(self, correct: np.ndarray, draws: np.ndarray, **columns: Any) -> Iterator[Row]:
        """Meaningless suffixes, [draws, images], and the real ones' lead over them."""
        yield from self.rows(MEANINGLESS, LEVELS + GAINS, draws, **columns)
        yield from self.rows(OVER_CONTROL, GAINS, correct, draws, **columns)
