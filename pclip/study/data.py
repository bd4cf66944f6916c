"""`Data`: labelled images as one model sees them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from pclip.classifier import Classifier
from pclip.datasets.labels import class_name
from pclip.datasets.registry import Prompting
from pclip.datasets.vocabularies import Factors, read_vocabulary, resolve_factors
from pclip.encode.clip import Clip
from pclip.factors import Factor


@dataclass(frozen=True, eq=False)
class Data:
    """Labelled images as one model sees them. Make it with `load_data`.

    Attributes:
        name: the set, as results name it.
        clip: the model that made the embeddings. No other model's prompts may score them.
        classes: the class names.
        embeddings: unit rows, [images, width].
        labels: each image's class, as an index.
        groups: each image's group, by name, or None if the set has none.
        files: each image's path within its set.
        folder: where those paths start, or None if the embeddings came from the bundle.
    """

    name: str
    clip: Clip
    classes: tuple[str, ...]
    embeddings: Tensor
    labels: np.ndarray
    groups: np.ndarray | None
    files: np.ndarray
    prompting: Prompting = field(default_factory=Prompting)
    hard_groups: tuple[str, ...] = ()
    population: Mapping[str, int] | None = None  # each group's full size, where the images are a sample of each group
    crops: int = 1
    provenance: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        return f"Data({self.name}, {len(self):,} images of {len(self.classes):,} classes, by {self.clip.id})"

    @property
    def vocabulary(self) -> dict[str, Factor]:
        """The factors that the paper uses for this set, by name."""
        return read_vocabulary(self.prompting.vocabulary)

    @property
    def has_hard_groups(self) -> bool:
        """Whether there are images of both groups that the ROC area compares."""
        return bool(self.hard_groups) and bool(np.isin(self.hard_groups, np.asarray(self.groups)).all())

    def classifier(self, factors: Factors = None, **options: Any) -> Classifier:
        """A `Classifier` for these images, with the set's own template. Without factors, that is plain CLIP.

        Factors may be named from the set's `vocabulary`, as well as from the paper's Table 5.
        """
        options = {"templates": self.prompting.template, "allow_duplicates": True, **options}
        return Classifier(self.clip, self.classes, resolve_factors(factors, self.vocabulary), **options)

    def select(self, rows: ArrayLike | slice) -> "Data":
        """Some of the images, by a mask, their positions or a slice."""
        kept = np.arange(len(self))[rows if isinstance(rows, slice) else np.asarray(rows)].copy()
        groups = None if self.groups is None else self.groups[kept]
        return replace(
            self, embeddings=self.embeddings[kept], labels=self.labels[kept], groups=groups, files=self.files[kept]
        )

    def grouped(self) -> "Data":
        """With each class as a group, if the set has no groups of its own."""
        return replace(self, groups=np.array(self.classes)[self.labels]) if self.groups is None else self

    def by_folder(self) -> "Data":
        """With each image's top folder as its class. In Waterbirds that is the bird's species."""
        folders, labels = np.unique([file.split("/")[0] for file in self.files], return_inverse=True)
        return replace(self, classes=tuple(map(class_name, folders)), labels=labels, groups=None, hard_groups=())

    def sample_digest(self) -> str:
        """Equal for the same photographs and labels in the same order, however they were altered or encoded."""
        return hashlib.sha256(ascii([self.files.tolist(), self.labels.tolist()]).encode()).hexdigest()
