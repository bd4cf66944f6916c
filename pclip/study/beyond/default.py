"""The default against all else that needs only class names, on each of the book's sets."""

from collections.abc import Iterator

import numpy as np

from pclip.classifier import Classifier
from pclip.encode.bundle import Embedded
from pclip.factors import SINGLE_TEMPLATE
from pclip.study import embeddings
from pclip.study.beyond import additive
from pclip.study.beyond.settings import Settings, required
from pclip.study.beyond.targets import ADDITIVE, ALL_FACTORS, TABLE
from pclip.study.claims import STAND_INS
from pclip.study.groups import ENSEMBLE, SINGLE, correct
from pclip.study.results import Row
from pclip.study.sheet import Measured, Sheet

UNBALANCED, BALANCED = "cub-unbalanced", "80 templates, balanced"
RAREST = 0.1  # in the unbalanced sample, the share of its images that the rarest class keeps


def unbalanced(labels: np.ndarray) -> np.ndarray:
    """Which images a fixed long-tailed sample keeps. The classes' shares fall geometrically, in a random order."""
    rng = np.random.default_rng(1)
    return RAREST ** rng.permutation(np.linspace(0, 1, labels.max() + 1))[labels] > rng.random(len(labels))


class Candidates:
    """One template, the default, the additive method and balancing, for one model and list of classes."""

    def __init__(self, model: str, classes: tuple[str, ...]) -> None:
        clip = embeddings.model(model)
        default = Classifier(clip, classes, allow_duplicates=True)
        self.classifiers = {
            SINGLE: Classifier(clip, classes, templates=SINGLE_TEMPLATE, allow_duplicates=True),
            ENSEMBLE: default,
            ADDITIVE: additive.classifier(clip, classes),
            BALANCED: default.with_options(balance=True),
        }

    def measure(self, data: Embedded) -> dict[str, Measured]:
        return {
            name: Measured(name, correct(each, data), ALL_FACTORS * (name == ADDITIVE))
            for name, each in self.classifiers.items()
        }


def compared(sheet: Sheet, found: dict[str, Measured]) -> Iterator[Row]:
    single, default, *others = found.values()
    yield sheet.share(single)
    yield from sheet.with_gains([default, *others], single)
    yield from (sheet.lead(each, default) for each in others)


def rows(settings: Settings) -> Iterator[Row]:
    for name in *STAND_INS, "waterbirds", "cub":
        model = "ViT-B-32" if name == "cub" else "ViT-B-16"
        data = required(embeddings.key_for(name, None, model))
        candidates = Candidates(model, data.labels.classes)
        samples = {name: data} | ({UNBALANCED: data.select(unbalanced(data.labels.labels))} if name == "cub" else {})
        for dataset, some in samples.items():
            yield from compared(Sheet(TABLE, dataset, model, settings.seed), candidates.measure(some))
