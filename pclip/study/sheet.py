"""What the ImageNet chapters share: their settings, and the way from each image's outcome to rows of results."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pclip import stats
from pclip.classifier import check_temperature
from pclip.datasets.layouts import OWN, dataset_and_split, layout_of
from pclip.encode.bundle import Key
from pclip.encode.models import canonical_name
from pclip.errors import PclipError
from pclip.study import embeddings, results
from pclip.study.claims import STANDARD
from pclip.study.results import COMPUTED, RECORDED, Row

AVERAGE = "average over factors"
FEWEST_IMAGES = 10


def check_randomness(seed: int, draws: int = 2) -> None:
    if seed < 0:
        raise PclipError(f"The seed must be 0 or more, not {seed}.")
    if not 2 <= draws <= 1000:
        raise PclipError(f"draws must be from 2 to 1,000, not {draws}.")


@dataclass(kw_only=True)
class Settings:
    """The parameters that these chapters have in common, which their notebooks describe."""

    model: str = "ViT-B-16"
    dataset: str = "imagenet"
    images: int = 2500
    temperature: float = 1.0
    seed: int = 0
    source: str = "bundle"
    recompute: bool = False

    def __post_init__(self) -> None:
        self.model = canonical_name(self.model)
        dataset, split = dataset_and_split(self.dataset)
        implied = split == OWN or (split in ("val", "dev", "test") and split == layout_of(dataset).splits[-1])
        self.source = "images" if split == OWN else self.source
        self.dataset = dataset if implied else f"{dataset}-{split}"
        check_temperature(self.temperature)
        if self.images < FEWEST_IMAGES:
            raise PclipError(f"images must be {FEWEST_IMAGES} or more, not {self.images}.")
        check_randomness(self.seed)

    @property
    def generic(self) -> str:
        """The word in the class's place, to infer a factor without y."""
        return "bird" if self.key().dataset == "waterbirds" else "object"

    def key(self, transform: str = "none") -> Key:
        return embeddings.key_for(self.dataset, None, self.model, transform=transform)

    def sheet(self, table: str) -> "Sheet":
        return Sheet(table, self.dataset, self.model, self.seed)


@dataclass(frozen=True)
class Measured:
    """A method's result on each image, with the columns that describe it and the source's figure for it."""

    method: str
    values: np.ndarray | None  # [images] or [draws, images]; None if it was not run
    factor: str = ""
    temperature: float | None = None
    origin: str = COMPUTED
    published: float | None = None


def is_plain(values: np.ndarray) -> bool:
    """Whether there is one true or false outcome for each image, and no mean or draws."""
    return values.dtype == bool and values.ndim == 1


def average(each: Iterable[Measured]) -> Measured:
    """One method's mean over factors, image by image, so that resampling keeps an image's results together."""
    first, *_ = group = list(each)
    values = [one.values for one in group if one.values is not None]
    mean = np.mean(values, axis=0) if len(values) == len(group) else None
    return replace(first, values=mean, factor=AVERAGE, published=None)


def over(method: str, baseline: str) -> str:
    """The method column of a gain that is not over plain CLIP."""
    return f"{method} over {baseline}"


@dataclass(frozen=True)
class Sheet:
    """Makes the rows of one table, for one data set and model."""

    table: str
    dataset: str
    model: str
    seed: int

    def published(self, method: str, factor: str, metric: str = "accuracy") -> float | None:
        return results.published(self.table, self.dataset, self.model, method, factor, metric)

    def row(self, of: Measured, metric: str, estimate: stats.Estimate | None, **columns: Any) -> Row:
        where = {"table": self.table, "dataset": self.dataset, "model": self.model, "protocol": STANDARD}
        what = {"method": of.method, "factor": of.factor, "temperature": of.temperature, "metric": metric}
        return results.row(of.origin, estimate, **where | what | columns)

    def share(self, of: Measured, metric: str = "accuracy", **columns: Any) -> Row:
        """How often the outcome is true."""
        if of.values is None:
            estimate = None
        elif is_plain(of.values):
            estimate = stats.accuracy(of.values)
        else:
            estimate = stats.mean(100.0 * of.values, self.seed)
        return self.row(of, metric, estimate, **{"published": of.published} | columns)

    def gain(self, of: Measured, baseline: Measured, **columns: Any) -> Row:
        """The paired difference in accuracy. It counts as recorded if either side is."""
        if of.values is None or baseline.values is None:
            estimate = None
        elif is_plain(of.values) and is_plain(baseline.values):
            estimate = stats.paired_gain(of.values, baseline.values)
        else:
            estimate = stats.mean_gain(of.values, baseline.values, self.seed)
        origin = RECORDED if RECORDED in (of.origin, baseline.origin) else of.origin
        published = results.difference(of.published, baseline.published)
        return self.row(replace(of, origin=origin), "gain", estimate, **{"published": published} | columns)

    def with_gains(self, each: Iterable[Measured], baseline: Measured) -> Iterator[Row]:
        for of in each:
            yield from (self.share(of), self.gain(of, baseline))

    def lead(self, of: Measured, baseline: Measured, **columns: Any) -> Row:
        """A gain over something other than plain CLIP, which the method column names."""
        return self.gain(of, baseline, **{"method": over(of.method, baseline.method)} | columns)
