"""Where one classifier goes wrong: each image's prediction, each class's accuracy, and the commonest confusions."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pclip import stats
from pclip.classifier import Classifier
from pclip.study.data import Data

TOP, CONFUSIONS = 5, 10


@dataclass(frozen=True, eq=False)
class Mistakes:
    """What a named method made of each image. Make it with `find`.

    Attributes:
        predictions: each image's likeliest class, as an index.
        probabilities: that class's probability.
        ranks: the place of each image's true class, counted from 1.
    """

    method: str
    data: Data
    predictions: np.ndarray
    probabilities: np.ndarray
    ranks: np.ndarray

    @classmethod
    def find(cls, method: str, data: Data, classifier: Classifier) -> "Mistakes":
        log_class, labels = classifier.infer(data.embeddings).log_class.numpy(), data.labels[:, None]
        true, earlier = np.take_along_axis(log_class, labels, 1), np.arange(len(data.classes)) < labels
        ahead = (log_class > true) | ((log_class == true) & earlier)  # the first class wins a tie
        return cls(method, data, log_class.argmax(1), np.exp(log_class.max(1)).clip(max=1), 1 + ahead.sum(1))

    def images(self) -> pd.DataFrame:
        """A row for each image: `path`, `label`, any `group`, `prediction`, `probability` and the label's `rank`."""
        data, names = self.data, np.array(self.data.classes)
        groups = {} if data.groups is None else {"group": data.groups}
        found = {"prediction": names[self.predictions], "probability": self.probabilities.tolist(), "rank": self.ranks}
        return pd.DataFrame({"path": data.files, "label": names[data.labels], **groups, **found})

    def confusions(self) -> Counter[tuple[int, int]]:
        """How many images of each class were taken for each other class, by their indices."""
        wrong = self.ranks > 1
        return Counter(zip(self.data.labels[wrong].tolist(), self.predictions[wrong].tolist(), strict=True))

    def rows(self) -> pd.DataFrame:
        """In per cent: top-5 accuracy, each class's accuracy from the lowest, and the commonest confusions."""
        names, labels = self.data.classes, self.data.labels

        def row(metric: str, outcomes: np.ndarray, group: str = "", taken_for: str = "") -> dict:
            estimate = stats.accuracy(outcomes)._asdict()
            return {"metric": metric, "method": self.method, "group": group, **estimate, "taken_for": taken_for}

        top = [row(f"top_{TOP}_accuracy", self.ranks <= TOP)] if len(names) > TOP else []
        each = [row("class_accuracy", self.ranks[labels == i] == 1, names[i]) for i in np.unique(labels)]
        confused = [
            row("confusion", self.predictions[labels == true] == other, names[true], names[other])
            for (true, other), _ in self.confusions().most_common(CONFUSIONS)
        ]
        return pd.DataFrame([*top, *sorted(each, key=lambda one: one["value"]), *confused])


def worst_group(data: Data, correct: np.ndarray) -> str:
    """The name of the group with the lowest accuracy, or of the class if there are no groups."""
    return str(pd.Series(correct).groupby(data.grouped().groups).mean().idxmin())
