"""All 11 factors at once, beside Table 6's largest row and two controls."""

from collections.abc import Iterator
from dataclasses import replace

from pclip.classifier import Classifier
from pclip.datasets.vocabularies import resolve_factors
from pclip.encode.clip import Clip, imagenet_templates
from pclip.factors import SINGLE_TEMPLATE, prompt, prompts_a_class
from pclip.study import column
from pclip.study.beyond.settings import Settings
from pclip.study.beyond.targets import ADDITIVE, EXACT, TABLE
from pclip.study.groups import ENSEMBLE, MEANINGLESS, SINGLE, scrambled
from pclip.study.results import Row
from pclip.study.sheet import Measured

SAME_PROMPTS = "the same prompts averaged"


def classifier(clip: Clip, classes: tuple[str, ...]) -> Classifier:
    return Classifier(clip, classes, "all", method="additive", allow_duplicates=True)


def templates() -> list[str]:
    """The additive method's different prompts."""
    texts = (text for factor in resolve_factors("all") for texts in factor.values.values() for text in texts)
    return [prompt(SINGLE_TEMPLATE, "{class}", [text]) for text in dict.fromkeys(texts)]


def prompt_counts() -> dict[str, int]:
    """How many different prompts a class needs, by method."""
    four = column.ranked(resolve_factors("all"), "imagenet")[:4]
    counts = {SINGLE: 1, ENSEMBLE: len(imagenet_templates()), EXACT: prompts_a_class([SINGLE_TEMPLATE], four)}
    return counts | dict.fromkeys([ADDITIVE, MEANINGLESS, SAME_PROMPTS], len(templates()))


def rivals(settings: Settings, ours: Measured, single: Measured) -> Iterator[Row]:
    """The exact row and the meaningless suffixes are recorded."""
    shared = {name: getattr(settings, name) for name in ("model", "images", "source")}
    exact = column.Column(column.Settings(**shared))
    control = column.Column(column.Settings(**shared, recompute=settings.recompute), most_prompts=0)
    found = [
        exact.measure(EXACT, exact.ranked()[:4]),
        control.measure(MEANINGLESS, scrambled(resolve_factors("all"), 0), method="additive", temperature=1.0),
        exact.measure(SAME_PROMPTS, templates=templates()),
    ]
    sheet, found = settings.sheet(TABLE), [replace(each, factor="", temperature=None) for each in found]
    yield from sheet.with_gains(found, single)
    yield from (sheet.lead(ours, each) for each in found)
