"""Can CLIP tell whether an image was altered? §5.2 and Table 4, claim I1. `pclip book inference` runs it."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pclip import stats
from pclip.classifier import Classifier
from pclip.study import altered, embeddings, results
from pclip.study.altered import Settings
from pclip.study.results import Row
from pclip.study.sheet import AVERAGE, Measured, average

WITH_Y, WITHOUT_Y = METHODS = ["with y", "without y"]
UNALTERED, ALTERED = "unaltered", "altered"
DRAWS = 5

LogOdds = dict[tuple[str, str], np.ndarray]
"""By factor and method: log p(altered | x) − log p(unaltered | x), as [unaltered and altered, images]."""


def log_odds(settings: Settings) -> LogOdds:
    data = altered.load(settings, ["none", *settings.factors], settings.images)
    clip, classes, found = embeddings.model(settings.model), data["none"].labels.classes, {}
    for name, factor in settings.factors.items():
        with_y = Classifier(clip, classes, factor, temperature=settings.temperature, allow_duplicates=True)
        for method, classifier in zip(METHODS, [with_y, with_y.with_options(generic=settings.generic)], strict=True):
            log_context = np.stack([classifier.infer(data[each].embeddings).log_context for each in ("none", name)])
            found[name, method] = log_context[..., 1] - log_context[..., 0]
    return found


def halves(images: int, seed: int, factor: str) -> np.ndarray:
    """Which images are altered in each draw: [DRAWS, images], half of each row true."""
    rng = np.random.default_rng([seed, zlib.crc32(factor.encode())])
    return rng.permuted(np.tile(np.arange(images) < images // 2, (DRAWS, 1)), axis=1)


def per_image(odds: np.ndarray, is_altered: np.ndarray) -> dict[str, np.ndarray]:
    """Values whose means are the chapter's measures. Accuracy is on the draws; the rest use both versions of all."""
    says_altered = odds > 0
    return {
        "accuracy": np.where(is_altered, says_altered[1], ~says_altered[0]),
        UNALTERED: ~says_altered[0],
        ALTERED: says_altered[1],
        "bias": 100 * says_altered.mean(0) - 50,
        "roc_area": stats.roc_influence(odds[1], odds[0]),
    }


def line(methods: list[dict[str, Measured]], settings: Settings) -> Iterator[Row]:
    """One factor's rows, or those of the average."""
    sheet, accuracies = settings.sheet("4"), []
    for each in methods:
        of = each["accuracy"]
        if settings.is_the_papers(of.factor):
            of = replace(of, published=sheet.published(of.method, of.factor))
        accuracies.append(of)
        yield sheet.share(of, claim="I1")
        yield from (sheet.share(each[group], group=group) for group in (UNALTERED, ALTERED))
        yield sheet.row(of, "bias", stats.mean(np.asarray(each["bias"].values), settings.seed))
        area = stats.t_mean(np.asarray(each["roc_area"].values))
        yield sheet.row(of, "roc_area", area._replace(low=max(area.low, 0), high=min(area.high, 100)))
    yield sheet.lead(accuracies[1], accuracies[0])


def run(odds: LogOdds, settings: Settings) -> pd.DataFrame:
    """Every row of the chapter."""
    lines: dict[str, list[dict[str, Measured]]] = {name: [] for name in settings.factors}
    for (name, method), each in odds.items():
        found = per_image(each, halves(each.shape[1], settings.seed, name))
        lines[name].append({key: Measured(method, x, name, settings.temperature) for key, x in found.items()})
    lines[AVERAGE] = [
        {key: average(each[key] for each in factors) for key in factors[0]}
        for factors in zip(*lines.values(), strict=True)
    ]
    return results.as_table(row for methods in lines.values() for row in line(methods, settings))
