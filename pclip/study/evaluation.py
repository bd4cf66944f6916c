"""`pclip evaluate`: PerceptionCLIP, its rivals and its controls, compared on any labelled images."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pclip import controls
from pclip.classifier import Classifier, Method
from pclip.datasets.splits import OWN, dataset_and_split
from pclip.encode.clip import imagenet_templates
from pclip.encode.files import BadImage
from pclip.encode.models import canonical_name
from pclip.errors import PclipError
from pclip.factors import Factor
from pclip.paths import data_root
from pclip.study import embeddings
from pclip.study.comparison import compare
from pclip.study.loading import load_data
from pclip.study.metrics import GAINS
from pclip.study.outcomes import score

SINGLE, ENSEMBLE, PERCEPTION = "single template", "80 templates", "PerceptionCLIP"
MEANINGLESS, REFINED = "meaningless suffixes", "with your refinements"
SHOWN = ["metric", "method", "group", "value", "low", "high", "n"]


def evaluate(
    target: str,
    model: str,
    factors: Sequence[Factor] | None = None,
    *,
    classes: Sequence[str] = (),
    template: str | None = None,
    method: Method = "two-step",
    temperature: float = 1.0,
    draws: int = controls.DRAWS,
    refinements: Mapping[str, Any] | None = None,
    images: int | None = None,
    source: str = "bundle",
    precision: str | None = None,
    on_error: Callable[[BadImage], object] | None = None,
) -> tuple[pd.DataFrame, Classifier]:
    """Rows of results for a named set, a folder of class folders or a table, and the PerceptionCLIP that they test.

    `refinements`, which are `Classifier`'s, add a method: what `pclip classify` does with the same arguments.
    """
    _check_target(target)
    if method == "additive" and not factors:
        raise PclipError("The additive method needs factors, such as all.")
    if factors is not None and not factors:
        raise PclipError("Name at least one factor, or there is no PerceptionCLIP to compare.")
    controls.check_draws(draws)
    clip, crops = embeddings.model(canonical_name(model), precision), (refinements or {}).get("crops", 1)
    where: dict[str, Any] = {"images": images, "classes": classes, "source": None}
    if source == "images" or crops > 1:  # every method must see the same images
        where["source"] = "images"
    data = load_data(target, clip, on_error=on_error, **where)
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
    if refinements:
        refined = data.classifier(factors, templates=template, **(inferring if factors else {}), **refinements)
        cropped = load_data(target, clip, crops=crops, on_error=on_error and (lambda _: None), **where)
        methods[REFINED] = score(cropped, refined)
        pairs += [(REFINED, ENSEMBLE), (REFINED, PERCEPTION)]

    has_groups, metrics = (
        data.groups is not None,
        ["accuracy", "worst_group", *(["roc_area"] if data.has_hard_groups else [])],
    )
    rows = compare(data.grouped(), methods, pairs, metrics=metrics, by_group=has_groups)
    is_gain = rows["metric"].isin(GAINS.values())
    rows.loc[is_gain & rows["method"].isin(methods), "method"] += f" over {SINGLE}"
    unwanted = (rows["group"] != "") if has_groups else (rows["metric"] == "worst_group_gain")
    return rows[~(is_gain & unwanted)], perception


def _check_target(target: str) -> None:
    dataset, split = dataset_and_split(target)
    if split != OWN and os.path.isdir(target) and Path.cwd() != data_root():  # noqa: PTH112
        raise PclipError(f"{target} is both a data set and a folder here. Write {dataset}-{split} or ./{target}.")
