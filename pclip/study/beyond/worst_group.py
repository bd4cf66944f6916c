"""One recipe for Waterbirds' worst group on every backbone, its ablation, and its transfer to CelebA."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pclip import stats
from pclip.classifier import Classifier
from pclip.datasets.sources import has_copy
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded, Key
from pclip.encode.clip import imagenet_templates
from pclip.factors import SINGLE_TEMPLATE
from pclip.study import celeba, groups, results
from pclip.study.beyond.settings import Settings, ignored, required
from pclip.study.beyond.targets import LOWEST, MEAN, OURS, TABLE
from pclip.study.claims import STANDARD
from pclip.study.groups import ENSEMBLE, LEVELS, METRICS, PERCEPTION, PLAIN, Grouped, exact_model
from pclip.study.recorded import Outcomes, recorded
from pclip.study.results import COMPUTED, GAINS, Row
from pclip.study.sheet import over
from pclip.study.waterbirds import GROUND

VALIDATION, NO_SPECIES = "waterbirds-val", "best without species"
ABLATIONS = {"without subclasses": "subclasses", "without ignoring": "ignore", "without inferring": "factors"}

Recipes = Mapping[str, Mapping[str, Any]]  # for each method, its arguments to Classifier


def recipes(settings: Settings) -> Recipes:
    plain = {"templates": SINGLE_TEMPLATE}
    ours = plain | {"subclasses": settings.species, "ignore": settings.scenes, "factors": GROUND}
    return {
        PLAIN: plain,
        PERCEPTION: plain | {"factors": read_vocabulary("waterbirds")["long list"]},
        NO_SPECIES: {"templates": imagenet_templates(), "ignore": settings.scenes, "factors": GROUND},
        OURS: ours,
        **{name: {key: value for key, value in ours.items() if key != part} for name, part in ABLATIONS.items()},
    }


def outcomes(model: str, data: Embedded, methods: Recipes, stem: str = "{}") -> dict[str, np.ndarray]:
    clip, names = exact_model(model), [stem.format(name) for name in data.labels.classes]
    return {name: groups.correct(Classifier(clip, names, **options), data) for name, options in methods.items()}


def backbone_rows(
    dataset: str, model: str, found: Mapping[str, np.ndarray], names: np.ndarray, seed: int
) -> Iterator[Row]:
    grouped = Grouped(
        {"table": TABLE, "dataset": dataset, "model": model, "protocol": STANDARD}, names, found[PLAIN], seed
    )
    for method, correct in found.items():
        for row in grouped.rows(method, LEVELS + GAINS * (method != PLAIN), correct):
            if method in (PLAIN, PERCEPTION):
                factor = "long list" * (method == PERCEPTION)
                row["published"] = groups.published("7", dataset, model, factor, row["metric"])
            yield row
    for group in np.unique(names).tolist():
        yield from grouped.rows(OURS, ["accuracy"], found[OURS], group=group)


def mean_rows(dataset: str, each: list[dict[str, np.ndarray]], names: np.ndarray, seed: int) -> Iterator[Row]:
    """Over the backbones, which stay fixed while the images are resampled."""
    where = {"table": TABLE, "dataset": dataset, "model": MEAN, "protocol": STANDARD}
    found = {method: np.stack([one[method] for one in each]) for method in each[0]}
    for method, correct in found.items():
        bootstrap = stats.Bootstrap(correct, found[OURS], names, seed, fixed_draws=True)
        for metric in LEVELS:
            yield results.row(COMPUTED, bootstrap.level(METRICS[metric]), **where, method=method, metric=metric)
        for metric in GAINS * (method != OURS):
            yield results.row(
                COMPUTED, bootstrap.gain(METRICS[metric]), **where, method=over(method, OURS), metric=metric
            )


def lowest_rows(rows: list[Row]) -> Iterator[Row]:
    """Our least worst group and least gain on the test split, between the least of the backbones' bounds."""
    for metric in "worst_group", "gain":
        found = results.select(results.as_table(rows), dataset="waterbirds", method=OURS, metric=metric)
        yield found.iloc[0].to_dict() | found[["value", "low", "high"]].min().to_dict() | {"model": LOWEST}


def waterbirds(settings: Settings) -> Iterator[Row]:
    """The test split, and the validation split for the backbones on which the recipe was chosen."""
    found: dict[str, list[dict[str, np.ndarray]]] = {}
    names, rows = {}, list[Row]()
    for model in settings.backbones:
        for dataset, split in ("waterbirds", "test"), (VALIDATION, "val"):
            if (key := Key("waterbirds", split, model)).path.exists() or split == "test":
                names[dataset] = (data := required(key)).labels.groups
                found.setdefault(dataset, []).append(outcomes(model, data, recipes(settings)))
                rows += backbone_rows(dataset, model, found[dataset][-1], names[dataset], settings.seed)
    yield from (*rows, *lowest_rows(rows))
    for dataset, each in found.items():
        yield from mean_rows(dataset, each, names[dataset], settings.seed)


def faces(model: str, settings: Settings) -> Iterator[Row]:
    """The recipe without species, with gender in the background's place. Nothing was chosen on CelebA."""
    gender, ensemble = read_vocabulary("celeba")["gender alone"], {"templates": imagenet_templates()}
    methods: Recipes = {
        PLAIN: {"templates": SINGLE_TEMPLATE},
        ENSEMBLE: ensemble,
        NO_SPECIES: ensemble | {"factors": gender, "ignore": ignored("celeba")},
    }

    def compute() -> tuple[Outcomes, dict[str, Any]]:
        data, population = celeba.encoded(model, "clip")
        found = np.stack(list(outcomes(model, data, methods, "celebrity with {}").values()))
        return {"counts": celeba.to_counts(found, data.labels.groups), "population": population}, data.provenance

    described = {"model": model, "faces_a_group": celeba.FACES_A_GROUP, "methods": list(methods), **ensemble}
    described |= {"descriptions": list(gender.values.values()), "ignore": ignored("celeba")}
    record, origin = recorded("beyond-celeba", described, compute, settings.recompute and has_copy("celeba"))
    if record:
        where = {"table": TABLE, "dataset": "celeba", "model": model, "protocol": STANDARD}
        found, grouped = celeba.unpack(record, where, settings.seed, origin)
        for method, correct in zip(methods, found, strict=True):
            yield from grouped.rows(method, LEVELS + GAINS * (method != PLAIN), correct)


def rows(settings: Settings) -> Iterator[Row]:
    yield from waterbirds(settings)
    for model in settings.backbones:
        yield from faces(model, settings) if model in celeba.MODELS else ()
