"""`pclip audit`'s three scores against each class's accuracy, beside the best that the sources and the book had."""

from collections.abc import Iterator, Mapping

import numpy as np
from torch import Tensor

from pclip import inference, stats, textspace
from pclip.datasets.descriptions import Descriptions, read_descriptions
from pclip.encode.bundle import Embedded
from pclip.study import audit, embeddings
from pclip.study.beyond.default import UNBALANCED, unbalanced
from pclip.study.beyond.settings import Settings, required
from pclip.study.beyond.targets import CHOSEN, DESCRIBED, HELD_OUT, IMAGES, NAMES, OURS, TABLE
from pclip.study.class_scores import MARGIN, NEAREST, Space
from pclip.study.groups import exact_model
from pclip.study.results import Row
from pclip.study.sheet import Measured, Sheet, over
from pclip.study.text_space import CONFIDENCE, Trial, by_species

MODELS, SETS = ("ViT-B-32", "RN50"), ("model-written", "attributes")
APART = "cub-other-images"
RECOGNITION = "recognition alone"
BEFORE = {NAMES: NEAREST, DESCRIBED: MARGIN, IMAGES: CONFIDENCE}

Scores = dict[tuple[str, str], Tensor]  # by method, and by what it may see


def halves(classes: int) -> dict[str, np.ndarray]:
    """Whether each class is in each half. The split never changes, since settings were chosen on it."""
    chosen = np.isin(np.arange(classes), np.random.default_rng(0).permutation(classes)[: classes // 2])
    return {CHOSEN: chosen, HELD_OUT: ~chosen}


def description_sets() -> dict[str, Descriptions]:
    """CUB's two sets together, then each alone."""
    each = {name: read_descriptions(name) for name in SETS}
    both = {name: [text for one in each.values() for text in one[name]] for name in each["attributes"]}
    return {DESCRIBED: both} | {f"{DESCRIBED}, {name}": one for name, one in each.items()}


def from_text(space: Space, sets: Mapping[str, Descriptions]) -> Scores:
    found = {(OURS, NAMES): audit.from_text(space, None), (NEAREST, NAMES): textspace.nearest_distance(space.plain)}
    for name, descriptions in sets.items():
        described = space.described(descriptions)
        found[OURS, name] = audit.from_text(space, descriptions)
        found[MARGIN, name] = textspace.margin(space.plain, described)
        found[RECOGNITION, name] = textspace.recognition(space.plain, described)
    return found


def from_images(space: Space, images: Tensor) -> Scores:
    scores = inference.clip_scores(images, space.plain, space.clip.logit_scale)
    return {
        (OURS, IMAGES): textspace.expected_recall(scores),
        (CONFIDENCE, IMAGES): textspace.confidence(scores.softmax(1)),
    }


def correlations(trial: Trial, scores: Scores, parts: Mapping[str, np.ndarray]) -> Iterator[Row]:
    """Over all the classes and over some parts of them, with the paired gain of ours over the score before it."""
    sheet = trial.sheet
    for part, within in ({"": trial.kept} | {name: each & trial.kept for name, each in parts.items()}).items():
        accuracy, values = trial.accuracy[within], {key: each.double().numpy()[within] for key, each in scores.items()}
        for (method, sees), score in values.items():
            estimate = stats.correlation(score, accuracy, ranks=True, seed=sheet.seed)
            yield sheet.row(Measured(method, None, sees), "spearman", estimate, group=part)
            if method == OURS and sees in BEFORE:
                gain = stats.spearman_gain(score, values[BEFORE[sees], sees], accuracy, sheet.seed)
                yield sheet.row(Measured(over(OURS, BEFORE[sees]), None, sees), "spearman_gain", gain, group=part)


def backbone_rows(model: str, seed: int) -> Iterator[Row]:
    cub = required(embeddings.key_for("cub", None, model))
    space = Space(exact_model(model), cub.labels.classes, audit.GENERIC)
    text, labels = from_text(space, description_sets()), cub.labels.labels

    def trial(name: str, data: Embedded = cub, own: Space = space) -> Trial:
        return Trial(own, data, {}, Sheet(TABLE, name, model, seed))

    yield from correlations(trial("cub"), text | from_images(space, cub.embeddings), halves(len(space.classes)))
    yield from correlations(trial(UNBALANCED), from_images(space, cub.embeddings[unbalanced(labels)]), {})
    seen = np.argsort(np.argsort(labels, kind="stable")) % 2 == 0  # every other image of each class
    yield from correlations(trial(APART, cub.select(~seen)), from_images(space, cub.embeddings[seen]), {})
    birds = by_species(required(embeddings.key_for("waterbirds", None, model)))
    yield from correlations(trial("waterbirds", birds), text | from_images(space, birds.embeddings), {})
    if (key := embeddings.key_for("imagenet", None, model)).path.exists():
        objects = Space(space.clip, (data := required(key)).labels.classes, audit.GENERIC)
        yield from correlations(
            trial("imagenet", data, objects), from_text(objects, {}) | from_images(objects, data.embeddings), {}
        )


def rows(settings: Settings) -> Iterator[Row]:
    for model in MODELS:
        yield from backbone_rows(model, settings.seed)
