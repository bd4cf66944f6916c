"""Waterbirds' protocols and published figures, and the check of our code against the authors' scripts."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any

from pclip import stats
from pclip.datasets.layouts import open_split
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded
from pclip.factors import Factor
from pclip.study import embeddings, groups, results
from pclip.study.claims import STANDARD
from pclip.study.groups import PERCEPTION, PLAIN, Protocol, exact_model, outcomes
from pclip.study.recorded import Outcomes, recorded

GROUND = Factor("background", ["on land", "on water"])
MINORITY = {"landbird on water": 184, "waterbird on land": 56}  # with their sizes in the training split
TRAIN, WITHOUT_Y = "waterbirds-train", "standard + without y"


SCRIPTS = Protocol("authors' scripts", "authors-waterbirds")
INFERRED = Protocol("inferred", "authors-waterbirds", "a picture of a {class}.", "bird")


def protocols(template: str, temperature: float) -> list[Protocol]:
    """The standard protocol, each of the inferred one's three changes alone, and the inferred one as it is."""
    standard = Protocol(STANDARD, template=template, temperature=temperature)
    return [
        standard,
        replace(standard, name="standard + preprocessing", preprocessing=INFERRED.preprocessing),
        replace(standard, name="standard + stem", template=INFERRED.template),
        replace(standard, name=WITHOUT_Y, generic=INFERRED.generic),
        INFERRED,
    ]


def published(dataset: str, model: str, factor: Factor | None, metric: str) -> float | None:
    """The paper's figure for plain CLIP, or for one of its own lists."""
    if factor and factor != read_vocabulary("waterbirds").get(factor.name):
        return None
    return groups.published("7", dataset, model, factor.name if factor else "", metric)


def scripts_check(factors: Sequence[Factor], temperature: float, recompute: bool) -> Iterator[results.Row]:
    """ViT-B/32 as the authors' scripts run it, on the two minority groups of the *training* split.

    The paper's long version reports these worst-group accuracies. The rows need images, so they are recorded.
    """
    model = "ViT-B-32"

    @cache
    def encoded() -> Embedded:
        folder, labels = open_split("waterbirds", "train", MINORITY)
        clip, files = exact_model(model), [folder / file for file in labels.files]
        return Embedded(
            labels, clip.encode_images(files, SCRIPTS.preprocessing), embeddings.provenance(clip.provenance(), files)
        )

    def compute(protocol: Protocol, factor: Factor | None) -> tuple[Outcomes, dict[str, Any]]:
        data = encoded()
        correct = outcomes(model, data, protocol, factor)
        return {"files": data.labels.files, "groups": data.labels.groups, "correct": correct}, data.provenance

    for factor in (None, *factors):
        protocol = replace(SCRIPTS, temperature=temperature) if factor else SCRIPTS
        settings: dict[str, Any] = {"model": model, "precision": "float32", "groups": MINORITY, **asdict(protocol)}
        columns: dict[str, Any] = {"table": "7", "dataset": TRAIN, "model": model, "protocol": protocol.name}
        if factor:
            settings["descriptions"] = list(factor.values.values())
            columns |= {"factor": factor.name, "temperature": temperature}
        found, origin = recorded(TRAIN, settings, partial(compute, protocol, factor), recompute)
        columns["method"] = PERCEPTION if factor else PLAIN
        for group in MINORITY:
            estimate = stats.accuracy(found["correct"][found["groups"] == group]) if found else None
            yield results.row(origin, estimate, **columns, group=group, metric="accuracy")
        worst = stats.worst_group_accuracy(found["correct"], found["groups"]) if found else None
        figure = published(TRAIN, model, factor, "worst_group") if protocol == SCRIPTS else None
        yield results.row(origin, worst, **columns, metric="worst_group", published=figure)
