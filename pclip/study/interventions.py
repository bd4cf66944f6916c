"""What fixing a factor does to single predictions (§6)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from torch import Tensor

from pclip.classifier import Classifier


@dataclass(frozen=True)
class Change:
    """One image's class probabilities, before and after a factor is fixed at a value."""

    image: int
    factor: str
    value: str
    classes: list[str]
    before: Tensor
    after: Tensor

    @property
    def flips(self) -> bool:
        return bool(self.before.argmax() != self.after.argmax())

    @property
    def size(self) -> float:
        """The share of probability that moves."""
        return float((self.before - self.after).abs().sum() / 2)


def every_change(classifiers: Iterable[Classifier], vectors: Tensor) -> Iterator[Change]:
    """For each image, and each value of each classifier's factors."""
    for classifier in classifiers:
        before = classifier.infer(vectors).log_class.exp()
        for factor in classifier.factors:
            for value in factor.values:
                after = classifier.infer(vectors, {factor.name: value}).log_class.exp()
                for image in range(len(vectors)):
                    yield Change(image, factor.name, value, classifier.classes, before[image], after[image])
