"""What a classifier believes about some images, as tensors and as the table that `Classifier.predict` gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import pandas as pd
from torch import Tensor

from pclip import inference, knowledge
from pclip.errors import PclipError
from pclip.factors import Factor, repeated

COLUMNS = ("path", "label", "probability")
RANKED = ("label", "probability", "similarity")  # for each of the best few classes


@dataclass(frozen=True)
class Posterior:
    """What a classifier believes about some images.

    Attributes:
        log_class: [images, classes].
        log_context: [images, contexts], after temperature, intervention and truncation. Under the additive method, it
            is each factor's own distribution, side by side.
    """

    log_class: Tensor
    log_context: Tensor
    factors: list[Factor]
    additive: bool = False

    @property
    def predictions(self) -> Tensor:
        """Each image's likeliest class, as an index."""
        return self.log_class.argmax(1)

    def log_factor(self, name: str) -> Tensor:
        """[images, values] for one factor, with the others summed out."""
        sizes, i = [len(factor.values) for factor in self.factors], knowledge.position(self.factors, name)
        return (
            self.log_context.split(sizes, 1)[i] if self.additive else inference.log_factor(self.log_context, sizes, i)
        )


def ranked(column: str, rank: int) -> str:
    """The column for the class in this place, counted from 1."""
    return column if rank == 1 else f"{column}_{rank}"


@dataclass(frozen=True)
class Layout:
    """Which columns a table of predictions has. The options are those of `Classifier.predict`."""

    classes: Sequence[str]
    factors: Sequence[Factor]
    top: int | None = None
    probabilities: bool = False
    min_similarity: float | None = None

    def __post_init__(self) -> None:
        if self.top is not None and not (isinstance(self.top, Integral) and self.top >= 1):
            raise PclipError(f"top must be a whole number of 1 or more, not {self.top!r}.")
        floor = self.min_similarity
        if floor is not None and not (isinstance(floor, Real) and -1 <= floor <= 1):
            raise PclipError(f"The least similarity is a cosine, from -1 to 1 and often near 0.25, not {floor!r}.")
        if twice := repeated(self.columns):
            raise PclipError(f"Two columns of the results would be called {twice[0]!r}. Rename a factor or a class.")

    @property
    def ranks(self) -> range:
        return range(1, min(self.top or 1, len(self.classes)) + 1)

    @property
    def columns(self) -> list[str]:
        similar = self.top is not None or self.min_similarity is not None
        best = [ranked(column, rank) for rank in self.ranks for column in RANKED] if similar else COLUMNS[1:]
        each = [f"p({name})" for name in self.classes] if self.probabilities else []
        return ["path", *best, *(factor.name for factor in self.factors), *each]

    def table(self, paths: Sequence[str], blocks: Iterable[tuple[slice, Posterior, Tensor]]) -> pd.DataFrame:
        """From each block's rows, posterior and similarities, of which only what is shown is kept."""
        shape = len(paths), len(self.ranks)
        best, chances, cosines = np.zeros(shape, int), np.zeros(shape), np.zeros(shape)
        values = np.zeros((len(self.factors), len(paths)), int)
        each = np.zeros((len(paths), len(self.classes) if self.probabilities else 0), np.float32)
        for rows, posterior, similarities in blocks:
            log_class, order = posterior.log_class, posterior.predictions[:, None]
            if shape[1] > 1:  # a stable sort, so that the first class wins a tie here too
                order = log_class.argsort(dim=1, descending=True, stable=True)[:, : shape[1]]
            best[rows], cosines[rows] = order, similarities.gather(1, order)
            chances[rows] = log_class.gather(1, order).exp().clamp(max=1)
            each[rows] = log_class[:, : each.shape[1]].exp().clamp(max=1)
            for i, factor in enumerate(self.factors):
                values[i, rows] = posterior.log_factor(factor.name).argmax(1)
        labels = np.array(self.classes, object)[best]
        if self.min_similarity is not None:
            labels[cosines[:, 0] < self.min_similarity, 0] = ""
        found = {"path": list(paths)}
        for column, table in zip(RANKED, (labels, chances, cosines), strict=True):
            found |= {ranked(column, rank): table[:, rank - 1].tolist() for rank in self.ranks}
        for factor, chosen in zip(self.factors, values, strict=True):
            found[factor.name] = np.array(list(factor.values), object)[chosen].tolist()
        shown = self.columns[: len(self.columns) - each.shape[1]]
        wide = pd.DataFrame(each, columns=self.columns[len(shown) :], copy=False)
        return pd.concat([pd.DataFrame({column: found[column] for column in shown}), wide], axis=1)
