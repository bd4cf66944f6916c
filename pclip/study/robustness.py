"""Group robustness on Waterbirds: §7.2 and Table 7, claims R1 and R2. `pclip book robustness` runs it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pclip import stats
from pclip.classifier import Classifier
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded, Key
from pclip.encode.models import BACKBONES, canonical_name
from pclip.errors import PclipError
from pclip.factors import SINGLE_TEMPLATE, Factor
from pclip.study import embeddings, results, waterbirds
from pclip.study.claims import STANDARD
from pclip.study.results import GAINS, Row
from pclip.study.waterbirds import GROUND, INFERRED, PERCEPTION, PLAIN, Protocol

KNOWN, WRONG, MEANINGLESS = "known background", "wrong background", "meaningless suffixes"
OVER_CONTROL, SWEEP = "PerceptionCLIP over meaningless suffixes", "PerceptionCLIP, temperature sweep"
KNOWN_OVER_WRONG, STEP_ONE, SPACED = "known over wrong background", "background inference", "CLIP, names with a space"
MAIN_PROTOCOLS = [STANDARD, INFERRED.name]
SWEEP_TEMPERATURES = (0.5, 1.0, 2.0, 5.0, 10.0, 100.0)

LEVELS = ["accuracy", "worst_group"]
METRICS = dict(zip(LEVELS + GAINS, [stats.average, stats.worst_group] * 2, strict=True)) | {"gap": stats.gap}


@dataclass
class Settings:
    """The chapter's parameters, which its notebook describes."""

    models: list[str] = field(default_factory=lambda: list(BACKBONES))
    factors: dict[str, Factor] = field(default_factory=lambda: read_vocabulary("waterbirds"))
    template: str = SINGLE_TEMPLATE
    temperature: float = 1.0
    draws: int = 20
    seed: int = 0
    source: str = "bundle"
    recompute: bool = False

    def __post_init__(self) -> None:
        self.models = list(dict.fromkeys(canonical_name(name) for name in self.models))
        if not self.models:
            raise PclipError("Name at least one model.")
        if not 2 <= self.draws <= 1000:
            raise PclipError(f"draws must be from 2 to 1,000, not {self.draws}.")
        if self.seed < 0:
            raise PclipError(f"The seed must be 0 or more, not {self.seed}.")


class Experiment:
    """One backbone under one protocol. Without embeddings, `table_7` gives its rows as "not run"."""

    def __init__(self, model: str, protocol: Protocol, data: Embedded | None, settings: Settings) -> None:
        self.model, self.protocol, self.data, self.settings = model, protocol, data, settings
        self.groups = data.labels.groups if data else np.array([], str)
        self.plain = self.outcomes()
        self.perception = {name: self.outcomes(factor) for name, factor in settings.factors.items()}

    def outcomes(self, factor: Factor | None = None, known: list[str] | None = None, **changes: Any) -> np.ndarray:
        """Whether each image is classified correctly, under the protocol with any `changes`."""
        if self.data is None:
            return np.array([], bool)
        return waterbirds.outcomes(self.model, self.data, replace(self.protocol, **changes), factor, known)

    def rows(
        self, method: str, metrics: list[str], correct: np.ndarray, baseline: np.ndarray | None = None, **columns: Any
    ) -> Iterator[Row]:
        """A row for each metric, over one group if `columns` names it. Gains are over plain CLIP by default."""
        within = self.groups == columns["group"] if "group" in columns else slice(None)
        baseline = self.plain if baseline is None else baseline
        correct, baseline, groups = correct[..., within], baseline[..., within], self.groups[within]
        where = {"table": "7", "dataset": "waterbirds", "model": self.model, "protocol": self.protocol.name}
        bootstrap = stats.Bootstrap(correct, baseline, groups, self.settings.seed) if self.data else None
        for metric in metrics:
            if bootstrap is None:
                estimate = None
            elif metric == "accuracy" and correct.ndim == 1:
                estimate = stats.accuracy(correct)
            elif metric == "worst_group" and correct.ndim == 1:
                estimate = stats.worst_group_accuracy(correct, groups)
            else:
                estimate = (bootstrap.gain if metric in GAINS else bootstrap.level)(METRICS[metric])
            yield results.row(results.COMPUTED, estimate, **where, method=method, metric=metric, **columns)

    def lines(self) -> Iterator[tuple[str, np.ndarray, dict[str, Any]]]:
        """The lines of Table 7: each one's method, outcomes and describing columns."""
        yield PLAIN, self.plain, {"factor": ""}
        for name, correct in self.perception.items():
            yield PERCEPTION, correct, {"factor": name, "temperature": self.protocol.temperature}

    def table_7(self) -> Iterator[Row]:
        """Average and worst-group accuracy, with CLIP's gap and PerceptionCLIP's gains, beside the paper's."""
        for method, correct, columns in self.lines():
            claim, metrics = ("R1", [*LEVELS, "gap"]) if method == PLAIN else ("R2", LEVELS + GAINS)
            factor = self.settings.factors.get(columns["factor"])
            for row in self.rows(method, metrics, correct, **columns):
                row["claim"] = claim if self.protocol.name in MAIN_PROTOCOLS else ""
                row["published"] = waterbirds.published("waterbirds", self.model, factor, row["metric"])
                yield row

    def by_group(self) -> Iterator[Row]:
        """Each group's accuracy, and its gain."""
        for method, correct, columns in self.lines():
            for group in np.unique(self.groups).tolist():
                metrics = ["accuracy"] if method == PLAIN else ["accuracy", "gain"]
                yield from self.rows(method, metrics, correct, group=group, **columns)

    def controls(self) -> Iterator[Row]:
        """Being told the background, rightly or wrongly, and inferring among suffixes that mean nothing."""
        land, water = GROUND.values
        on_water = np.char.endswith(self.groups, water)
        known, wrong = (self.outcomes(GROUND, known=np.where(x, water, land).tolist()) for x in (on_water, ~on_water))
        yield from self.rows(KNOWN, LEVELS + GAINS, known)
        yield from self.rows(WRONG, LEVELS + GAINS, wrong)
        yield from self.rows(KNOWN_OVER_WRONG, GAINS, known, wrong)
        seeds = np.random.default_rng(self.settings.seed).integers(2**32, size=self.settings.draws).tolist()
        for name, factor in self.settings.factors.items():
            columns: dict[str, Any] = {"factor": name, "temperature": self.protocol.temperature}
            draws = np.stack([self.outcomes(factor.scrambled(seed)) for seed in seeds])
            yield from self.rows(MEANINGLESS, LEVELS + GAINS, draws, **columns)
            yield from self.rows(OVER_CONTROL, GAINS, self.perception[name], draws, **columns)

    def exercises(self, data: Embedded) -> Iterator[Row]:
        """How often step one finds the background, and what a space in the class names does to plain CLIP."""
        clip, template = waterbirds.exact_model(self.model), self.protocol.template
        posterior = Classifier(clip, data.labels.classes, GROUND, templates=template).infer(data.embeddings)
        inferred = np.array(list(GROUND.values))[posterior.log_context.argmax(1)]
        yield from self.rows(STEP_ONE, ["accuracy"], np.char.endswith(self.groups, inferred))
        spaced = Classifier(clip, ["land bird", "water bird"], templates=template).infer(data.embeddings)
        yield from self.rows(SPACED, GAINS, spaced.predictions.numpy() == data.labels.labels)
        yield from self.sweep()

    def sweep(self) -> Iterator[Row]:
        """The gains at other temperatures. No result is chosen from these."""
        for name, factor in self.settings.factors.items():
            for t in SWEEP_TEMPERATURES:
                yield from self.rows(SWEEP, GAINS, self.outcomes(factor, temperature=t), factor=name, temperature=t)


def keys_for(model: str) -> list[Key]:
    return [Key("waterbirds", "test", model, preprocessing) for preprocessing in ("clip", INFERRED.preprocessing)]


def backbone_rows(model: str, settings: Settings) -> Iterator[Row]:
    """One backbone under every protocol. It runs only if both of its sets of embeddings are to be had."""
    data = {key.preprocessing: embeddings.embeddings_for(key, settings.source) for key in keys_for(model)}
    complete = all(data.values())
    for protocol in waterbirds.protocols(settings.template, settings.temperature):
        experiment = Experiment(model, protocol, data[protocol.preprocessing] if complete else None, settings)
        if complete or protocol.name in MAIN_PROTOCOLS:
            yield from experiment.table_7()
        if complete and protocol.name in MAIN_PROTOCOLS:
            yield from experiment.by_group()
            yield from experiment.controls()
        if experiment.data and protocol.name == STANDARD:
            yield from experiment.exercises(experiment.data)


def run(settings: Settings) -> pd.DataFrame:
    """Every row of the chapter."""
    factors = list(settings.factors.values())
    check = list(waterbirds.scripts_check(factors, settings.temperature, settings.recompute))
    rows = [row for model in settings.models for row in backbone_rows(model, settings)]
    if all(row["origin"] == results.NOT_RUN for row in rows):
        raise embeddings.not_bundled([key for model in settings.models for key in keys_for(model)])
    return results.as_table(rows + check)
