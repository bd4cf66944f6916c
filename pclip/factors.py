"""Factors, their values and descriptions, and the prompts made from them (§4.1).

A *context* is one value of each factor. Contexts are numbered in the order of `itertools.product`: the last factor
changes fastest.
"""

import math
import random
import re
import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from textwrap import shorten
from typing import Any

from pclip.errors import PclipError, unknown

PLACEHOLDER = "{class}"
SINGLE_TEMPLATE = "a photo of a {class}."
MAX_PROMPTS = 5_000_000  # four times the paper's largest row, and 10 GB of embeddings
UNSPECIFIED = "unspecified"  # names the value whose only description is empty

Classes = Iterable[str] | Mapping[Any, str]
"""Names, or a mapping from labels to names."""


def repeated(names: Iterable[str]) -> list[str]:
    """The names that occur more than once, ignoring case as CLIP does."""
    return [name for name, count in Counter(name.casefold() for name in names).items() if count > 1]


def class_names(classes: Classes, allow_duplicates: bool = False) -> list[str]:
    """Two or more distinct names, trimmed. A mapping gives them as its values, and labels may share one."""
    if isinstance(classes, Mapping):
        spellings = {str(name).strip().casefold(): name for name in reversed(list(classes.values()))}
        classes = [spellings[key] for key in dict.fromkeys(str(name).strip().casefold() for name in classes.values())]
    names = [classes] if isinstance(classes, str) else list(classes)
    if len(names) < 2 or not all(isinstance(name, str) and name.strip() for name in names):
        raise PclipError(f"Give two or more class names, none of them empty, and not {shorten(repr(names), 80)}.")
    names = [name.strip() for name in names]
    if not allow_duplicates and (twice := repeated(names)):
        raise PclipError(f"The class {twice[0]!r} is given twice, so no image could tell the two apart.")
    return names


@dataclass(frozen=True, init=False)
class Factor:
    """Something about an image other than its class, with the ways that a caption might put each value.

    Give one description a value, or name the values and give each several. The empty description says nothing::

        Factor("background", ["", "on land", "on water"])
        Factor("orientation", {"upright": ["", "upright"], "flipped": ["upside-down", "the photo is upside-down"]})
    """

    name: str
    values: dict[str, tuple[str, ...]]

    def __init__(self, name: str, values: Sequence[str] | Mapping[str, str | Sequence[str]]) -> None:
        if isinstance(values, Mapping):
            pairs = [(str(value), _descriptions(name, [d] if isinstance(d, str) else d)) for value, d in values.items()]
        else:
            pairs = [(text or UNSPECIFIED, (text,)) for text in _descriptions(name, values)]
        if not pairs:
            raise PclipError(f"The factor {name!r} has no values.")
        if twice := repeated(value for value, _ in pairs):
            raise PclipError(f"The factor {name!r} has the value {twice[0]!r} twice.")
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "values", dict(pairs))

    def index(self, value: str) -> int:
        """The position of a value."""
        if value not in self.values:
            raise unknown(f"value of {self.name}:", value, self.values)
        return list(self.values).index(value)

    def scrambled(self, seed: int) -> "Factor":
        """A control with as many values and no meaning: each word becomes random characters of the same length."""
        rng, alphabet = random.Random(seed), string.ascii_lowercase + string.digits

        def scramble(text: str) -> str:
            return re.sub(r"\S", lambda _: rng.choice(alphabet), text)

        return Factor(self.name, {value: [scramble(text) for text in texts] for value, texts in self.values.items()})


def _descriptions(factor: str, texts: object) -> tuple[str, ...]:
    if not isinstance(texts, list | tuple) or not texts or not all(isinstance(text, str) for text in texts):
        raise PclipError(f'The factor {factor!r} needs a list of descriptions, like ["", "on land"], not {texts!r}.')
    return tuple(text.strip().removesuffix(".") for text in texts)


def contexts(factors: Sequence[Factor]) -> list[tuple[str, ...]]:
    """Every combination of values. No factors give the one empty context."""
    return list(product(*(factor.values for factor in factors)))


def prompt(template: str, name: str, descriptions: Iterable[str] = ()) -> str:
    """The stem, each non-empty description after a comma, then one full stop: `a photo of a dog, cool, blurry.`"""
    if PLACEHOLDER not in template:
        raise PclipError(f"The template {template!r} must contain {PLACEHOLDER}, which stands for the class name.")
    stem = template.strip().removesuffix(".").replace(PLACEHOLDER, name)
    return ", ".join([stem, *filter(None, descriptions)]) + "."


def as_template(description: str, stem: str = SINGLE_TEMPLATE) -> str:
    """A description of a class as a whole prompt: itself if it holds `{class}`, or else the stem `with` it."""
    return description if PLACEHOLDER in description else f"{stem.removesuffix('.')} with {description}"


def compositions(factors: Sequence[Factor], additive: bool = False) -> list[Sequence[Factor]]:
    """The factors that share a prompt: all of them, or for the additive method none and then each alone."""
    return [[], *([factor] for factor in factors)] if additive else [factors]


def prompts(templates: Sequence[str], name: str, factors: Sequence[Factor]) -> list[list[str]]:
    """For each context, every way of describing the class in it. Eq. 4.1 averages over these."""
    return [
        [prompt(template, name, descriptions) for template in templates for descriptions in product(*values)]
        for values in product(*(factor.values.values() for factor in factors))
    ]


def prompts_a_class(templates: Sequence[str], *compositions: Sequence[Factor]) -> int:
    """How many prompts `prompts` returns for one composition of factors, or for several, without making them."""
    each = (math.prod(sum(map(len, factor.values.values())) for factor in factors) for factors in compositions)
    return len(templates) * sum(each)


def check_prompts(
    classes: int, templates: Sequence[str], compositions: Sequence[Sequence[Factor]], captions: int = 0
) -> int:
    """Count a classifier's prompts without making them, and refuse none or too many. `captions` counts all classes'."""
    if not templates:
        raise PclipError("Give at least one template.")
    count = (classes * len(templates) + captions) * prompts_a_class([""], *compositions)
    if count > MAX_PROMPTS:
        remedy = (
            "Compose fewer factors, or use the additive method"
            if max(map(len, compositions)) > 1
            else "Give one template"
        )
        raise PclipError(f"That makes {count:,} prompts, and the limit is {MAX_PROMPTS:,}. {remedy}.")
    return count
