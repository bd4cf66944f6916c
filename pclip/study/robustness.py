"""Group robustness (§7.2), chiefly Table 7 and claims R1 and R2. `pclip book robustness` runs it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pclip.classifier import Classifier
from pclip.datasets.layouts import own_path
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded, Key
from pclip.encode.models import BACKBONES, canonical_name
from pclip.errors import PclipError
from pclip.factors import SINGLE_TEMPLATE, Factor
from pclip.study import celeba, embeddings, groups, results, waterbirds
from pclip.study.claims import STANDARD
from pclip.study.groups import LEVELS, Grouped, Protocol, exact_model, outcomes
from pclip.study.results import GAINS, Row
from pclip.study.sheet import check_randomness
from pclip.study.waterbirds import GROUND, INFERRED

KNOWN, WRONG, SWEEP = "known background", "wrong background", "PerceptionCLIP, temperature sweep"
KNOWN_OVER_WRONG, STEP_ONE, SPACED = "known over wrong background", "background inference", "CLIP, names with a space"
MAIN_PROTOCOLS = [STANDARD, INFERRED.name]
SWEEP_TEMPERATURES = (0.5, 1.0, 2.0, 5.0, 10.0, 100.0)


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
    own_data: str = ""

    def __post_init__(self) -> None:
        self.models = list(dict.fromkeys(canonical_name(name) for name in self.models))
        if not self.models:
            raise PclipError("Name at least one model.")
        check_randomness(self.seed, self.draws)
        if self.own_data:
            self.own_data = own_path(self.own_data)


class Experiment:
    """One backbone under one protocol. Without embeddings, `table_7` gives its rows as "not run"."""

    def __init__(
        self, model: str, protocol: Protocol, data: Embedded | None, settings: Settings, dataset: str = "waterbirds"
    ) -> None:
        self.model, self.protocol, self.data, self.settings = model, protocol, data, settings
        self.groups = data.labels.groups if data else np.array([], str)
        where = {"table": "7", "dataset": dataset, "model": model, "protocol": protocol.name}
        self.grouped = Grouped(where, self.groups, self.outcomes(), settings.seed)
        self.rows = self.grouped.rows
        self.perception = {name: self.outcomes(factor) for name, factor in settings.factors.items()}

    def outcomes(self, factor: Factor | None = None, known: list[str] | None = None, **changes: Any) -> np.ndarray:
        """Whether each image is classified correctly, under the protocol with any `changes`."""
        if self.data is None:
            return np.array([], bool)
        return outcomes(self.model, self.data, replace(self.protocol, **changes), factor, known)

    def lines(self) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
        """The lines of Table 7: each one's outcomes and describing columns."""
        yield self.grouped.plain, {"factor": ""}
        for name, correct in self.perception.items():
            yield correct, {"factor": name, "temperature": self.protocol.temperature}

    def table_7(self) -> Iterator[Row]:
        """Average and worst-group accuracy, with CLIP's gap and PerceptionCLIP's gains, beside the paper's."""
        for correct, columns in self.lines():
            factor = self.settings.factors.get(columns["factor"])
            for row in self.grouped.summary(correct, **columns):
                row["claim"] = ("R2" if factor else "R1") * (self.protocol.name in MAIN_PROTOCOLS)
                row["published"] = waterbirds.published("waterbirds", self.model, factor, row["metric"])
                yield row

    def by_group(self) -> Iterator[Row]:
        for correct, columns in self.lines():
            yield from self.grouped.by_group(correct, **columns)

    def controls(self) -> Iterator[Row]:
        """Being told the background, rightly or wrongly."""
        land, water = GROUND.values
        on_water = np.char.endswith(self.groups, water)
        known, wrong = (self.outcomes(GROUND, known=np.where(x, water, land).tolist()) for x in (on_water, ~on_water))
        yield from self.rows(KNOWN, LEVELS + GAINS, known)
        yield from self.rows(WRONG, LEVELS + GAINS, wrong)
        yield from self.rows(KNOWN_OVER_WRONG, GAINS, known, wrong)

    def meaningless(self) -> Iterator[Row]:
        """Inferring among suffixes that mean nothing."""
        seeds = np.random.default_rng(self.settings.seed).integers(2**32, size=self.settings.draws).tolist()
        for name, factor in self.settings.factors.items():
            draws = np.stack([self.outcomes(factor.scrambled(seed)) for seed in seeds])
            yield from self.grouped.control(
                self.perception[name], draws, factor=name, temperature=self.protocol.temperature
            )

    def exercises(self, data: Embedded) -> Iterator[Row]:
        """How often step one finds the background, and what a space in the class names does to plain CLIP."""
        clip, template = exact_model(self.model), self.protocol.template
        posterior = Classifier(clip, data.labels.classes, GROUND, templates=template).infer(data.embeddings)
        inferred = np.array(list(GROUND.values))[posterior.log_context.argmax(1)]
        yield from self.rows(STEP_ONE, ["accuracy"], np.char.endswith(self.groups, inferred))
        spaced = Classifier(clip, ["land bird", "water bird"], templates=template)
        yield from self.rows(SPACED, GAINS, groups.correct(spaced, data))
        yield from self.sweep()

    def sweep(self) -> Iterator[Row]:
        """The gains at other temperatures. No result is chosen from these."""
        for name, factor in self.settings.factors.items():
            for t in SWEEP_TEMPERATURES:
                yield from self.rows(SWEEP, GAINS, self.outcomes(factor, temperature=t), factor=name, temperature=t)


def keys_for(model: str) -> list[Key]:
    return [Key("waterbirds", "test", model, preprocessing) for preprocessing in ("clip", INFERRED.preprocessing)]


def backbone_rows(model: str, settings: Settings) -> Iterator[Row]:
    """One backbone under each protocol whose embeddings are to be had. The standard one's must be."""
    data = {key.preprocessing: embeddings.embeddings_for(key, settings.source) for key in keys_for(model)}
    for protocol in waterbirds.protocols(settings.template, settings.temperature):
        experiment = Experiment(model, protocol, data["clip"] and data[protocol.preprocessing], settings)
        if experiment.data or protocol.name in MAIN_PROTOCOLS:
            yield from experiment.table_7()
        if experiment.data and protocol.name in MAIN_PROTOCOLS:
            yield from experiment.by_group()
            yield from experiment.controls()
            yield from experiment.meaningless()
        if experiment.data and protocol.name == STANDARD:
            yield from experiment.exercises(experiment.data)


def own_rows(model: str, settings: Settings) -> Iterator[Row]:
    """The standard protocol on a user's images. Without groups, each class is one."""
    data = embeddings.encode_split(embeddings.key_for(settings.own_data, None, model))
    data = replace(data, labels=replace(data.labels, groups=data.labels.groups_or_classes))
    standard, *_ = waterbirds.protocols(settings.template, settings.temperature)
    experiment = Experiment(model, standard, data, settings, settings.own_data)
    for correct, columns in experiment.lines():
        yield from experiment.grouped.summary(correct, **columns)
    yield from experiment.by_group()
    yield from experiment.meaningless()


def run(settings: Settings) -> pd.DataFrame:
    """Every row of the chapter."""
    factors = list(settings.factors.values())
    check = list(waterbirds.scripts_check(factors, settings.temperature, settings.recompute))
    rows = [row for model in settings.models for row in backbone_rows(model, settings)]
    if all(row["origin"] == results.NOT_RUN for row in rows):
        raise embeddings.not_bundled([key for model in settings.models for key in keys_for(model)])
    faces = celeba.rows(settings.models, settings.temperature, settings.seed, settings.recompute)
    own = [row for model in settings.models if settings.own_data for row in own_rows(model, settings)]
    return results.as_table([*rows, *check, *faces, *own])
