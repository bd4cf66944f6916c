"""`pclip evaluate`: PerceptionCLIP, its rivals and its controls, compared on any labelled images."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pclip import controls
from pclip.classifier import Classifier, Variant
from pclip.datasets.imagenet import imagenet_templates
from pclip.datasets.splits import OWN, dataset_and_split
from pclip.encode.models import ModelId
from pclip.errors import OnError, PclipError
from pclip.factors import Classes, Factor
from pclip.paths import data_root
from pclip.study import embeddings
from pclip.study.comparison import compare
from pclip.study.loading import load_data
from pclip.study.metrics import GAINS
from pclip.study.mistakes import Mistakes, worst_group
from pclip.study.outcomes import score

SINGLE, ENSEMBLE, PERCEPTION = "single template", "80 templates", "PerceptionCLIP"
MEANINGLESS, REFINED = "meaningless suffixes", "with your refinements"
SHOWN = ["metric", "method", "group", "value", "low", "high", "n"]


@dataclass(frozen=True, eq=False)
class Assessment:
    """All that `pclip evaluate` finds.

    Attributes:
        rows: the methods compared, with the columns of `results.csv`.
        perception: the PerceptionCLIP that they test.
        worst: the name of the worst group, for each method that has no random draws.
        mistakes: those of what `pclip classify` runs with the same arguments.
    """

    rows: pd.DataFrame
    perception: Classifier
    worst: dict[str, str]
    mistakes: Mistakes

    def table(self) -> pd.DataFrame:
        """What the command prints."""
        worst = self.rows["method"].map(self.worst).where(self.rows["metric"] == "worst_group")
        table = pd.concat([self.rows[SHOWN].assign(worst=worst), self.mistakes.rows()], ignore_index=True)
        return table.assign(**{name: table[name].astype(object).fillna("") for name in ("worst", "taken_for")})


def evaluate(
    target: str, model: str, factors: Sequence[Factor] | None = None, **options: Any
) -> tuple[pd.DataFrame, Classifier]:
    """The rows of `assess`, whose options it takes, and the PerceptionCLIP that they test."""
    found = assess(target, model, factors, **options)
    return found.rows, found.perception


def assess(
    target: str,
    model: str,
    factors: Sequence[Factor] | None = None,
    *,
    classes: Classes = (),
    columns: Sequence[str] = (),
    template: str | None = None,
    method: Variant = "two-step",
    temperature: float = 1.0,
    draws: int = controls.DRAWS,
    refinements: Mapping[str, Any] | None = None,
    images: int | None = None,
    source: str = "bundle",
    precision: str | None = None,
    device: str | None = None,
    on_error: OnError = None,
) -> Assessment:
    """Compare the methods on a named set, a folder of class folders or a table.

    `refinements`, which are `Classifier`'s, add a method: what `pclip classify` does with the same arguments.
    """
    _check_target(target)
    if method == "additive" and not factors:
        raise PclipError("The additive method needs factors, such as all.")
    if factors is not None and not factors:
        raise PclipError("Name at least one factor, or there is no PerceptionCLIP to compare.")
    controls.check_draws(draws)
    clip, crops = embeddings.model(str(ModelId.parse(model)), precision, device), (refinements or {}).get("crops", 1)
    where: dict[str, Any] = {"images": images, "classes": classes, "columns": columns, "source": None}
    if source == "images" or crops > 1:  # every method must see the same images
        where["source"] = "images"
    data = load_data(target, clip, on_error=on_error, **where)
    if precision == "int8" and data.folder is None:
        raise PclipError("int8 only changes how images are encoded, and these are bundled. Set the source to images.")
    stem: dict[str, Any] = {"templates": data.prompting.template if template is None else template}
    inferring: dict[str, Any] = {"method": method, "temperature": temperature}

    perception = data.classifier(factors or data.prompting.factors, **stem, **inferring)
    methods: dict[str, Any] = {
        SINGLE: data.classifier(**stem),
        ENSEMBLE: data.classifier(templates=imagenet_templates()),
        PERCEPTION: perception,
        controls.NO_INFERENCE: controls.no_inference(perception),
        controls.IRRELEVANT: score(data, controls.irrelevant(perception, draws)),
        MEANINGLESS: score(data, controls.gibberish(perception, draws)),
    }
    pairs = [(PERCEPTION, rival) for rival in methods if rival not in (SINGLE, PERCEPTION)]
    name = PERCEPTION if factors else ENSEMBLE if template is None else SINGLE
    judged, seen = methods[name], data
    if refinements:
        name, judged = (
            REFINED,
            data.classifier(factors, templates=template, **(inferring if factors else {}), **refinements),
        )
        seen = load_data(target, clip, crops=crops, on_error=on_error and (lambda _: None), **where)
        methods[REFINED] = score(seen, judged)
        pairs += [(REFINED, ENSEMBLE), (REFINED, PERCEPTION)]

    has_groups, metrics = (
        data.groups is not None,
        ["accuracy", "worst_group", *(["roc_area"] if data.has_hard_groups else [])],
    )
    found = {each: score(data, method) for each, method in methods.items()}
    rows = compare(data.grouped(), found, pairs, metrics=metrics, by_group=has_groups)
    is_gain = rows["metric"].isin(GAINS.values())
    rows.loc[is_gain & rows["method"].isin(methods), "method"] += f" over {SINGLE}"
    unwanted = (rows["group"] != "") if has_groups else (rows["metric"] == "worst_group_gain")
    outcomes = {each: np.asarray(one.correct) for each, one in found.items()}
    worst = {each: worst_group(data, correct) for each, correct in outcomes.items() if correct.ndim == 1}
    return Assessment(rows[~(is_gain & unwanted)], perception, worst, Mistakes.find(name, seen, judged))


def _check_target(target: str) -> None:
    dataset, split = dataset_and_split(target)
    if split != OWN and os.path.isdir(target) and Path.cwd() != data_root():  # noqa: PTH112
        raise PclipError(f"{target} is both a data set and a folder here. Write {dataset}-{split} or ./{target}.")
