"""One column of Table 6: a data set and a model, and any method's predictions on them, computed or recorded."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from pclip.classifier import Classifier, Method
from pclip.datasets.layouts import OWN
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded
from pclip.factors import SINGLE_TEMPLATE, Factor, compositions, prompts_a_class
from pclip.study import embeddings, sheet
from pclip.study.claims import STAND_INS
from pclip.study.groups import PERCEPTION
from pclip.study.recorded import Outcomes, recorded
from pclip.study.results import COMPUTED, NOT_RUN
from pclip.study.sheet import Measured

MOST_PROMPTS = 100_000  # a row with more takes minutes to encode, so it is recorded

Values = tuple[tuple[tuple[str, ...], ...], ...]  # for each factor and each of its values


@dataclass(kw_only=True)
class Settings(sheet.Settings):
    factors: dict[str, Factor] = field(default_factory=read_vocabulary)
    temperature: float = 5.0
    draws: int = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        sheet.check_randomness(self.seed, self.draws)


def label(factors: Sequence[Factor]) -> str:
    return " + ".join(factor.name for factor in factors)


def ranked(factors: Iterable[Factor], dataset: str) -> list[Factor]:
    """The factors, best first by the paper's figures for this column. Those that it lacks follow in their order."""
    paper = sheet.Sheet("6", STAND_INS.get(dataset, dataset), "ViT-B-16", 0)
    return sorted(factors, key=lambda each: -(paper.published(PERCEPTION, each.name) or 0))


@lru_cache(maxsize=1)
def _classifier(
    model: str, classes: tuple[str, ...], templates: tuple[str, ...], values: Values, additive: bool = False
) -> Classifier:
    """Kept for the next row, which often has the same prompts."""
    factors = {f"factor {i}": dict(enumerate(each)) for i, each in enumerate(values)}
    method: Method = "additive" if additive else "two-step"
    return Classifier(
        embeddings.model(model), classes, factors, templates=templates, method=method, allow_duplicates=True
    )


class Column:
    """Without embeddings, every method reads "not run"."""

    def __init__(self, settings: Settings, most_prompts: int = MOST_PROMPTS) -> None:
        self.settings, self.most_prompts = settings, most_prompts
        self.data = embeddings.embeddings_for(settings.key(), settings.source, settings.images)
        self.sheet, self._papers = settings.sheet("6"), read_vocabulary()
        self._known: dict[str, tuple[np.ndarray | None, str]] = {}

    def ranked(self) -> list[Factor]:
        return ranked(self.settings.factors.values(), self.settings.dataset)

    def measure(
        self,
        name: str,
        factors: Sequence[Factor] = (),
        templates: Sequence[str] = (SINGLE_TEMPLATE,),
        table: str = "6",
        **options: Any,
    ) -> Measured:
        """Whether each image is classified correctly. The options are `Classifier`'s."""
        if factors:
            options = {"temperature": self.settings.temperature} | options
        predictions, origin = self.predictions(factors, templates, **options)
        correct = None if predictions is None or self.data is None else predictions == self.data.labels.labels
        papers = all(factor == self._papers.get(factor.name) for factor in factors)
        published = self.settings.sheet(table).published(name, label(factors)) if papers else None
        return Measured(name, correct, label(factors), options.get("temperature"), origin, published)

    def predictions(
        self, factors: Sequence[Factor] = (), templates: Sequence[str] = (SINGLE_TEMPLATE,), **options: Any
    ) -> tuple[np.ndarray | None, str]:
        """Each image's predicted class, if there is one, and its origin."""
        if (data := self.data) is None:
            return None, NOT_RUN
        values = tuple(tuple(factor.values.values()) for factor in factors)
        described = {"templates": list(templates), "descriptions": values, **options}
        additive = options.get("method") == "additive"

        def compute() -> tuple[Outcomes, dict[str, Any]]:
            classifier = _classifier(self.settings.model, data.labels.classes, tuple(templates), values, additive)
            predictions = classifier.with_options(**options).infer(data.embeddings).predictions.numpy()
            outcomes = {"files": data.labels.files, "groups": data.labels.groups, "predictions": predictions}
            provenance = {"embeddings": data.provenance, "text_precision": classifier.clip.text_precision}
            return outcomes | {"correct": predictions == data.labels.labels}, provenance

        if (key := json.dumps(described, sort_keys=True)) not in self._known:
            found: Outcomes | None
            if (
                len(data.labels.classes) * prompts_a_class(templates, *compositions(factors, additive))
                <= self.most_prompts
            ):
                found, origin = compute()[0], COMPUTED
            elif self.settings.key().split == OWN:  # nothing of a user's own images is kept in the project
                found, origin = (compute()[0], COMPUTED) if self.settings.recompute else (None, NOT_RUN)
            else:
                name = f"tables-{self.settings.dataset}"
                found, origin = recorded(name, self._sample(data) | described, compute, self.settings.recompute)
            self._known[key] = found["predictions"] if found else None, origin
        return self._known[key]

    def _sample(self, data: Embedded) -> dict[str, Any]:
        """What a record must share with this column to be paired with it."""
        digest = hashlib.sha256("\n".join([*data.labels.classes, *data.labels.files]).encode()).hexdigest()
        sample = {"images": len(data.labels.files), "classes_and_files_sha256": digest}
        return {"model": self.settings.model, "source": self.settings.source, **sample}
