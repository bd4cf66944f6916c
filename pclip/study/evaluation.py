"""`pclip evaluate`: the book's four methods, and a user's refinements, compared on any labelled images."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pclip import stats
from pclip.classifier import Classifier, Method
from pclip.datasets.labels import Labels
from pclip.datasets.layouts import OWN, open_split, sample_rows
from pclip.datasets.own import read_own
from pclip.datasets.vocabularies import resolve_factors
from pclip.encode.bundle import Embedded, Key
from pclip.encode.clip import Clip, imagenet_templates
from pclip.encode.files import BadImage
from pclip.errors import PclipError
from pclip.factors import SINGLE_TEMPLATE, Factor
from pclip.paths import data_root
from pclip.study import embeddings, results
from pclip.study.column import label
from pclip.study.groups import ENSEMBLE, MEANINGLESS, PERCEPTION, SINGLE, correct, scrambled
from pclip.study.results import Row
from pclip.study.sheet import Measured, Sheet, over

DRAWS = 5
REFINED = "with your refinements"
SHOWN = ["metric", "method", "group", "value", "low", "high", "n"]


def over_draws(each: Sequence[stats.Estimate]) -> stats.Estimate:
    """The draws' mean, within an interval that holds all of theirs. A bootstrap would collapse on a few easy images."""
    values, lows, highs, sizes = zip(*each, strict=True)
    return stats.Estimate(float(np.mean(values)), min(lows), max(highs), sizes[0])


def compare(outcomes: dict[str, Measured], labels: Labels, sheet: Sheet) -> Iterator[Row]:
    """Only the groups that have images take part."""
    grouped, groups = bool(labels.groups[0]), labels.groups_or_classes
    pairs = [(name, SINGLE) for name in outcomes if name != SINGLE] + [
        (PERCEPTION, ENSEMBLE),
        (PERCEPTION, MEANINGLESS),
    ]
    pairs += [(REFINED, ENSEMBLE), (REFINED, PERCEPTION)] * (REFINED in outcomes)
    values = {name: np.asarray(measured.values) for name, measured in outcomes.items()}
    for name, measured in outcomes.items():
        yield sheet.row(
            measured, "accuracy", over_draws([stats.accuracy(draw) for draw in np.atleast_2d(values[name])])
        )
    yield from (sheet.lead(outcomes[first], outcomes[second]) for first, second in pairs)
    for name, measured in outcomes.items():
        each = [stats.worst_group_accuracy(draw, groups) for draw in np.atleast_2d(values[name])]
        yield sheet.row(measured, "worst_group", over_draws(each))
    if grouped:
        names, sizes = np.unique(groups, return_counts=True)
        for first, second in pairs:
            gain = stats.Bootstrap(values[first], values[second], groups, sheet.seed).gain(stats.worst_group)
            yield sheet.row(
                outcomes[first], "worst_group_gain", stats.widened(gain, sizes.min()), method=over(first, second)
            )
        for group in names.tolist():
            for name in (name for name in outcomes if name != MEANINGLESS):
                yield sheet.row(outcomes[name], "accuracy", stats.accuracy(values[name][groups == group]), group=group)


def readable(clip: Clip, folder: Path, labels: Labels, on_error: Callable[[BadImage], object] | None) -> Embedded:
    """Given `on_error`, an image that cannot be read is handed to it and left out."""
    vectors, kept = clip.encode_readable([folder / file for file in labels.files], on_error)
    if not kept:
        raise PclipError("None of the images could be read.")
    return Embedded(labels.select(np.array(kept)), vectors)


def _check_target(target: str, key: Key, classes: Sequence[str]) -> None:
    if key.split != OWN and classes:
        raise PclipError(f"{key.dataset} has classes of its own. --classes is for a folder or a table.")
    if key.split != OWN and os.path.isdir(target) and Path.cwd() != data_root():  # noqa: PTH112
        raise PclipError(
            f"{target} is both a data set and a folder here. Write {key.dataset}-{key.split} or ./{target}."
        )


def evaluate(
    target: str,
    model: str,
    factors: Sequence[Factor] | None = None,
    *,
    classes: Sequence[str] = (),
    template: str | None = None,
    method: Method = "two-step",
    temperature: float = 1.0,
    refinements: Mapping[str, Any] | None = None,
    images: int | None = None,
    source: str = "bundle",
    precision: str | None = None,
    on_error: Callable[[BadImage], object] | None = None,
) -> pd.DataFrame:
    """Rows of results for a named set, a folder of class folders, or a table.

    A named set comes from the bundle if that has it and `source` allows, and otherwise from the user's copy.
    `refinements`, which are `Classifier`'s, add a fifth method: what `pclip classify` does with the same arguments.
    """
    key = embeddings.key_for(target, None, model)
    _check_target(target, key, classes)
    if method == "additive" and not factors:
        raise PclipError("The additive method needs factors, such as all.")
    if not (inferred := resolve_factors("background" if factors is None else factors)):
        raise PclipError("Name at least one factor, or there is no PerceptionCLIP to compare.")
    crops = (refinements or {}).get("crops", 1)
    bundled = key.split != OWN and source != "images" and crops == 1
    if (data := embeddings.embeddings_for(key, source, images) if bundled else None) is None:
        folder, labels = read_own(Path(target).expanduser(), classes) if classes else open_split(key.dataset, key.split)
        labels = labels.select(sample_rows(key.dataset, labels.files, images))
    clip, names = embeddings.model(key.model, precision), (data.labels if data else labels).classes

    def classifier(factors: Sequence[Factor] | None, templates: Any = template, **options: Any) -> Classifier:
        options |= {"method": method, "temperature": temperature} if factors else {}
        return Classifier(clip, names, factors, templates=templates, allow_duplicates=True, **options)

    # The prompts go first, so that one which is too long is found before the images' turn.
    methods = {
        SINGLE: classifier([], SINGLE_TEMPLATE if template is None else template),
        PERCEPTION: classifier(inferred),
        ENSEMBLE: classifier([], imagenet_templates()),
    } | ({REFINED: classifier(factors, **refinements)} if refinements else {})
    data = data or readable(clip, folder, labels, on_error)

    def outcome(classifier: Classifier) -> np.ndarray:
        if classifier.crops == 1:
            return correct(classifier, data)
        vectors, _ = clip.encode_readable([folder / file for file in data.labels.files], None, classifier.crops)
        return correct(classifier, Embedded(data.labels, vectors))

    found = {name: outcome(methods.pop(name)) for name in (SINGLE, ENSEMBLE, PERCEPTION)}
    found[MEANINGLESS] = np.stack([outcome(classifier(scrambled(inferred, draw))) for draw in range(DRAWS)])
    found |= {name: outcome(each) for name, each in methods.items()}
    outcomes = {name: Measured(name, values) for name, values in found.items()}
    table = results.as_table(compare(outcomes, data.labels, Sheet("beyond", target, key.model, 0)))
    table["factor"], table.attrs["classes"] = label(inferred), names
    return table
