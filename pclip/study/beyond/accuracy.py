"""Average accuracy: all 11 factors at once, a recipe for ImageNet, and how its parts fare on the book's other sets."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from torch.nn import functional as F

from pclip.classifier import Classifier
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode.bundle import Embedded, Key
from pclip.encode.clip import imagenet_templates
from pclip.encode.pixels import CROPS
from pclip.factors import SINGLE_TEMPLATE, prompt, prompts_a_class
from pclip.study import column, embeddings
from pclip.study.ablations import ENSEMBLE, SINGLE
from pclip.study.beyond.settings import Settings, required
from pclip.study.beyond.targets import ALL_FACTORS, BATCH, CROPPED, EXACT, ONCE, OURS, TABLE
from pclip.study.claims import STAND_INS
from pclip.study.groups import MEANINGLESS, scrambled
from pclip.study.results import Row
from pclip.study.sheet import Measured, Sheet

DEVELOPMENT, UNBALANCED = "imagenet-dev", "cub-unbalanced"
AVERAGED, BALANCED = "the same prompts averaged", "80 templates, balanced"
WITHOUT = ["without the 80 templates", "without captions", "without crops", "without balancing"]
RAREST = 0.1  # in the unbalanced sample, the share of its images that the rarest class keeps
FACTORS = list(read_vocabulary().values())
SUFFIXES = list(dict.fromkeys(text for factor in FACTORS for texts in factor.values.values() for text in texts))


def prompt_counts() -> dict[str, int]:
    """How many different prompts a class needs, by method."""
    four = column.ranked(FACTORS, "imagenet")[:4]
    counts = {SINGLE: 1, ENSEMBLE: len(imagenet_templates()), EXACT: prompts_a_class([SINGLE_TEMPLATE], four)}
    return counts | dict.fromkeys([OURS, MEANINGLESS, AVERAGED], len(SUFFIXES))


def correct(classifier: Classifier, data: Embedded) -> np.ndarray:
    return classifier.infer(data.embeddings).predictions.numpy() == data.labels.labels


def unbalanced(labels: np.ndarray) -> np.ndarray:
    """Which images a fixed long-tailed sample keeps. The classes' shares fall geometrically, in a random order."""
    rng = np.random.default_rng(1)
    return RAREST ** rng.permutation(np.linspace(0, 1, labels.max() + 1))[labels] > rng.random(len(labels))


def with_gains(sheet: Sheet, single: Measured, *others: Measured) -> Iterator[Row]:
    for each in others:
        yield from (sheet.share(each), sheet.gain(each, single))


def candidates(sheet: Sheet, data: Embedded, ensemble: Classifier, additive: Classifier) -> Iterator[Row]:
    """What needs only the class names, against the default: one template, the additive method, and balancing."""
    single = Classifier(ensemble.clip, ensemble.classes, templates=SINGLE_TEMPLATE, allow_duplicates=True)
    plain, default = Measured(SINGLE, correct(single, data)), Measured(ENSEMBLE, correct(ensemble, data))
    rivals = [
        Measured(OURS, correct(additive, data), ALL_FACTORS),
        Measured(BALANCED, correct(ensemble.with_options(balance=True), data)),
    ]
    yield sheet.share(plain)
    yield from with_gains(sheet, plain, default, *rivals)
    yield from (sheet.lead(each, default) for each in rivals)


def elsewhere(settings: Settings) -> Iterator[Row]:
    for name, model in *((name, "ViT-B-16") for name in STAND_INS), ("waterbirds", "ViT-B-16"), ("cub", "ViT-B-32"):
        data, clip = required(embeddings.key_for(name, None, model)), embeddings.model(model)
        pair = Classifier(clip, data.labels.classes), Classifier(clip, data.labels.classes, FACTORS, method="additive")
        yield from candidates(Sheet(TABLE, name, model, settings.seed), data, *pair)
        if name == "cub":
            kept = unbalanced(data.labels.labels)
            some = Embedded(data.labels.select(kept), data.embeddings[kept])
            yield from candidates(Sheet(TABLE, UNBALANCED, model, settings.seed), some, *pair)


def against_the_paper(settings: Settings, ours: Measured, single: Measured) -> Iterator[Row]:
    """The additive method beside Table 6's largest row and two controls. The first two are recorded."""
    shared = {name: getattr(settings, name) for name in ("model", "images", "source")}
    exact = column.Column(column.Settings(**shared))
    control = column.Column(column.Settings(**shared, recompute=settings.recompute), most_prompts=0)
    rivals = [
        exact.measure(EXACT, exact.ranked()[:4]),
        control.measure(MEANINGLESS, scrambled(FACTORS, 0), method="additive", temperature=1.0),
        exact.measure(AVERAGED, templates=[prompt(SINGLE_TEMPLATE, "{class}", [text]) for text in SUFFIXES]),
    ]
    sheet, rivals = settings.sheet(TABLE), [replace(each, factor="", temperature=None) for each in rivals]
    yield from with_gains(sheet, single, *rivals)
    yield from (sheet.lead(ours, each) for each in rivals)


def imagenet(settings: Settings) -> Iterator[Row]:
    """The recipe a step at a time, then with each part left out. Only the first step is run on the development set."""
    views = [required(replace(settings.key(), preprocessing=name), settings.source, settings.images) for name in CROPS]
    data, development = views[0], required(Key(DEVELOPMENT, "dev", settings.model))
    cropped = replace(
        data, embeddings=F.normalize(sum((view.embeddings for view in views[1:]), data.embeddings), dim=-1)
    )
    clip, sheet = embeddings.model(settings.model), settings.sheet(TABLE)

    def classifier(templates: str | list[str], **options: Any) -> Classifier:
        return Classifier(clip, data.labels.classes, templates=templates, allow_duplicates=True, **options)

    plain, ensemble = classifier(SINGLE_TEMPLATE), classifier(imagenet_templates())
    additive = classifier(SINGLE_TEMPLATE, factors=FACTORS, method="additive")
    ours = classifier(imagenet_templates(), descriptions=settings.captions)
    for each, images in (replace(sheet, dataset=DEVELOPMENT), development), (sheet, data):
        yield from candidates(each, images, ensemble, additive)
        single, once = Measured(SINGLE, correct(plain, images)), Measured(OURS, correct(ours, images), ONCE)
        yield from with_gains(each, single, once)
    yield from against_the_paper(settings, Measured(OURS, correct(additive, data), ALL_FACTORS), single)

    balanced = ours.with_options(balance=True)
    steps = [once, Measured(OURS, correct(ours, cropped), CROPPED), Measured(OURS, correct(balanced, cropped), BATCH)]
    yield from with_gains(sheet, single, *steps[1:])
    one_template = classifier(SINGLE_TEMPLATE, descriptions=settings.captions, balance=True)
    lacking = (
        correct(one_template, cropped),
        correct(ensemble.with_options(balance=True), cropped),
        correct(balanced, data),
        correct(ours, cropped),
    )
    ablated = [Measured(name, values) for name, values in zip(WITHOUT, lacking, strict=True)]
    yield from with_gains(sheet, single, *ablated)
    yield from (sheet.lead(each, steps[-1]) for each in ablated)
    yield from (sheet.lead(each, Measured(ENSEMBLE, correct(ensemble, data))) for each in steps)


def rows(settings: Settings) -> Iterator[Row]:
    yield from imagenet(settings)
    yield from elsewhere(settings)
