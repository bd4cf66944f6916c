"""`Space`: one model's text embeddings for a list of classes, from which the post's scores are made."""

import tomllib
from collections.abc import Sequence
from functools import cached_property

from torch import Tensor
from torch.nn import functional as F

from pclip.datasets.descriptions import Descriptions, for_classes
from pclip.encode.clip import Clip
from pclip.errors import PclipError
from pclip.factors import PLACEHOLDER, as_template
from pclip.paths import DATA

PLAIN_STEM = "a photo of a {class}"  # the post's, which has no full stop


def listed(name: str) -> list[str]:
    """A set of the post's scenes, or the `rivals` for its analogies."""
    return tomllib.loads((DATA / "text-space.toml").read_text(encoding="utf-8"))[name]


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

    @cached_property
    def specific(self) -> Tensor:
        """The direction from the generic word to each class, in which common words such as cat and dog lie apart."""
        return F.normalize(self.plain - self.embed([self.stem], [self.generic])[0], dim=-1)

    def described(self, descriptions: Descriptions, named: bool = True) -> Sequence[Tensor]:
        """Each class's `a photo of a {class} with {description}`."""
        each = for_classes(descriptions, self.classes)
        texts = [
            as_template(description, self.stem).replace(PLACEHOLDER, name if named else self.generic)
            for name, own in zip(self.classes, each, strict=True)
            for description in own
        ]
        return self.clip.encode_text(texts).split([len(own) for own in each])
