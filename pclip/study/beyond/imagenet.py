"""A recipe for ImageNet's accuracy: a step at a time, then with each part left out."""

from collections.abc import Iterator
from dataclasses import replace

from pclip.classifier import Classifier
from pclip.encode.bundle import Key
from pclip.encode.clip import mean_of_views
from pclip.encode.pixels import CROPS
from pclip.factors import SINGLE_TEMPLATE
from pclip.study import embeddings
from pclip.study.beyond import additive, default
from pclip.study.beyond.settings import Settings, required
from pclip.study.beyond.targets import ADDITIVE, BATCH, CROPPED, ONCE, OURS, TABLE
from pclip.study.groups import ENSEMBLE, SINGLE, correct
from pclip.study.results import Row
from pclip.study.sheet import Measured

DEVELOPMENT = "imagenet-dev"
WITHOUT = ["without the 80 templates", "without captions", "without crops"]
WITHOUT_BALANCING = "without balancing"


def rows(settings: Settings) -> Iterator[Row]:
    """The development set has no crops, so it shows only the steps before them."""
    keys = [replace(settings.key(), preprocessing=name) for name in CROPS]
    data, *_ = views = embeddings.paired(dict(zip(CROPS, keys, strict=True)), settings.source, settings.images).values()
    cropped = replace(data, embeddings=mean_of_views([view.embeddings for view in views]))
    candidates, sheet = default.Candidates(settings.model, data.labels.classes), settings.sheet(TABLE)

    def captioned(templates: str | None) -> Classifier:
        clip, classes = embeddings.model(settings.model), data.labels.classes
        return Classifier(clip, classes, templates=templates, descriptions=settings.captions, allow_duplicates=True)

    ours, development = captioned(None), required(Key(DEVELOPMENT, "dev", settings.model))
    for each, images in (replace(sheet, dataset=DEVELOPMENT), development), (sheet, data):
        found, once = candidates.measure(images), Measured(OURS, correct(ours, images), ONCE)
        yield from default.compared(each, found)
        yield from each.with_gains([once], found[SINGLE])
    yield from additive.rivals(settings, found[ADDITIVE], found[SINGLE])

    balanced = ours.with_options(balance=True)
    crops, whole = Measured(OURS, correct(ours, cropped), CROPPED), Measured(OURS, correct(balanced, cropped), BATCH)
    lacking = (
        correct(captioned(SINGLE_TEMPLATE).with_options(balance=True), cropped),
        correct(candidates.classifiers[default.BALANCED], cropped),
        correct(balanced, data),
    )
    ablated = [Measured(name, values) for name, values in zip(WITHOUT, lacking, strict=True)]
    yield from sheet.with_gains([crops, whole, *ablated], found[SINGLE])
    yield from (sheet.lead(each, whole) for each in [*ablated, Measured(WITHOUT_BALANCING, crops.values)])
    yield from (sheet.lead(each, found[ENSEMBLE]) for each in (once, crops, whole))
