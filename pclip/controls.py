"""Controls: a classifier with one ingredient taken out, to show whether that ingredient earned its gain.

Each keeps the classifier's other settings, its number of values, and its empty descriptions. `gibberish` and
`irrelevant` are random, so they give a list of draws, which `pclip.compare` takes as one method.
"""

import math
import random
import tomllib
import zlib
from collections.abc import Iterator
from functools import cache

from pclip.classifier import Classifier
from pclip.errors import PclipError
from pclip.factors import PLACEHOLDER, Factor, compositions, prompts
from pclip.paths import DATA

GIBBERISH, IRRELEVANT, NO_INFERENCE = "gibberish", "irrelevant words", "no inference"
DRAWS, MOST_DRAWS = 20, 1000


def gibberish(classifier: Classifier, draws: int = DRAWS, seed: int = 0) -> list[Classifier]:
    """Every word of the descriptions becomes random characters of the same length, as in Roth et al. (2023)."""
    return [
        classifier.with_factors([factor.scrambled(own_seed) for factor, own_seed in draw])
        for draw in _draws(classifier, draws, seed)
    ]


def irrelevant(classifier: Classifier, draws: int = DRAWS, seed: int = 0) -> list[Classifier]:
    """Every description becomes an English phrase that says nothing about the picture, such as "with a fork"."""
    return [
        classifier.with_factors([_reworded(factor, own_seed) for factor, own_seed in draw])
        for draw in _draws(classifier, draws, seed)
    ]


def no_inference(classifier: Classifier) -> Classifier:
    """The same prompts, with every context equally likely whatever the image shows.

    The additive method has no such distribution, so its prompts are averaged as templates are.
    """
    _check_factors(classifier)
    if classifier.method != "additive":
        return classifier.with_options(method="two-step", temperature=math.inf, top_k=None)
    contexts = (
        context
        for some in compositions(classifier.factors, additive=True)
        for context in prompts(classifier.templates, PLACEHOLDER, some)
    )
    return classifier.with_factors([], templates=dict.fromkeys(text for context in contexts for text in context))


def all_three(classifier: Classifier, draws: int = DRAWS, seed: int = 0) -> dict[str, Classifier | list[Classifier]]:
    """Each control under the name that the book gives it."""
    return {
        NO_INFERENCE: no_inference(classifier),
        IRRELEVANT: irrelevant(classifier, draws, seed),
        GIBBERISH: gibberish(classifier, draws, seed),
    }


@cache
def phrases() -> list[str]:
    """What `irrelevant` draws from."""
    return tomllib.loads((DATA / "irrelevant.toml").read_text(encoding="utf-8"))["phrases"]


def check_draws(draws: int) -> None:
    if not 2 <= draws <= MOST_DRAWS:
        raise PclipError(f"draws must be from 2 to {MOST_DRAWS:,}, not {draws}.")


def _check_factors(classifier: Classifier) -> None:
    if not classifier.factors:
        raise PclipError("A control replaces a classifier's factors, and this classifier has none.")


def _draws(classifier: Classifier, draws: int, seed: int) -> Iterator[list[tuple[Factor, int]]]:
    """For each draw, each factor with a seed. It depends on the factor's words, so that factors differ."""
    _check_factors(classifier)
    check_draws(draws)
    for draw in range(draws):
        yield [
            (factor, zlib.crc32(ascii([seed, draw, *factor.values.values()]).encode())) for factor in classifier.factors
        ]


def _reworded(factor: Factor, seed: int) -> Factor:
    """No phrase is used twice, unless the factor has more descriptions than there are phrases."""
    count = sum(map(len, factor.values.values()))
    pool = phrases() * math.ceil(count / len(phrases()))
    drawn = iter(random.Random(seed).sample(pool, count))
    return Factor(
        factor.name, {value: [text and next(drawn) for text in texts] for value, texts in factor.values.items()}
    )
