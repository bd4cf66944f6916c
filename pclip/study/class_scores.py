"""`Space`: one model's text embeddings for a list of classes, and every score that the post makes from them."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from torch import Tensor

from pclip import textspace
from pclip.datasets.descriptions import Descriptions, for_classes
from pclip.encode.clip import Clip
from pclip.errors import PclipError
from pclip.factors import PLACEHOLDER, as_template
from pclip.paths import DATA

PLAIN_STEM = "a photo of a {class}"  # the post's, which has no full stop
NEAREST, COMPACTNESS, MARGIN = "distance to the nearest class", "compactness", "margin"
CONSISTENCY, CONSISTENCY_COSINE = "consistency", "consistency as a cosine"
SCENES = ["day and night", "16 scenes"]


def listed(name: str) -> list[str]:
    """A set of the post's scenes, or the `rivals` for its analogies."""
    return tomllib.loads((DATA / "text-space.toml").read_text(encoding="utf-8"))[name]


def variant(name: str, named: bool) -> str:
    """The factor column of a score that uses descriptions."""
    return f"{name}, {'with' if named else 'without'} the name"


class Space:
    """`generic` stands in for a class's name where a prompt has none."""

    def __init__(self, clip: Clip, classes: Sequence[str], generic: str, stem: str = PLAIN_STEM) -> None:
        if PLACEHOLDER not in stem:
            raise PclipError(f"The stem {stem!r} must contain {PLACEHOLDER}, which stands for the class name.")
        self.clip, self.classes, self.generic, self.stem = clip, list(classes), generic, stem

    def embed(self, templates: Sequence[str], names: Sequence[str]) -> Tensor:
        """[names, templates, width]."""
        texts = [template.replace(PLACEHOLDER, name) for name in names for template in templates]
        return self.clip.encode_text(texts).unflatten(0, (len(names), -1))

    @cached_property
    def plain(self) -> Tensor:
        return self.embed([self.stem], self.classes)[:, 0]

    def described(self, descriptions: Descriptions, named: bool = True) -> Sequence[Tensor]:
        """Each class's `a photo of a {class} with {description}`."""
        each = for_classes(descriptions, self.classes)
        texts = [
            as_template(description, self.stem).replace(PLACEHOLDER, name if named else self.generic)
            for name, own in zip(self.classes, each, strict=True)
            for description in own
        ]
        return self.clip.encode_text(texts).split([len(own) for own in each])

    def scores(self, sets: Mapping[str, Descriptions]) -> dict[tuple[str, str], np.ndarray]:
        """Each class's value of every score, by the score's name and the descriptions that it used."""
        return {(name, used): values.double().numpy() for name, used, values in self._scores(sets)}

    def _scores(self, sets: Mapping[str, Descriptions]) -> Iterator[tuple[str, str, Tensor]]:
        yield NEAREST, "", textspace.nearest_distance(self.plain)
        for name in SCENES:
            scenes = self.embed(listed(name), [*self.classes, self.generic])
            yield name, "", textspace.scene_agreement(scenes[:-1], scenes[-1])
        for name, descriptions in sets.items():
            for named in True, False:
                described, used = self.described(descriptions, named), variant(name, named)
                yield COMPACTNESS, used, textspace.compactness(described)
                yield CONSISTENCY, used, textspace.consistency(self.plain, described)
                yield CONSISTENCY_COSINE, used, textspace.consistency(self.plain, described, cosine=True)
                if named:
                    yield MARGIN, used, textspace.margin(self.plain, described)
