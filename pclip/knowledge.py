"""What a user knows about an image's factors (§6), checked and turned into weights."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import torch
from torch import Tensor

from pclip.errors import PclipError, unknown
from pclip.factors import Factor

Knowledge = str | Mapping[str, float] | Iterable[str]
Intervention = Mapping[str, Knowledge]
"""For each factor named: one value for all images, weights for some values, or one known value for each image."""


def position(factors: Sequence[Factor], name: str) -> int:
    names = [factor.name for factor in factors]
    if name not in names:
        raise unknown("factor of this classifier:", name, names)
    return names.index(name)


def log_weights(factors: Sequence[Factor], intervene: Intervention, images: int) -> dict[int, Tensor]:
    """[images, values] for each factor that is intervened on, by its position."""
    known = {position(factors, name): each for name, each in intervene.items()}
    return {i: _weights(factors[i], knowledge, images).log() for i, knowledge in known.items()}


def over_contexts(weights: Tensor, sizes: Sequence[int], factor: int) -> Tensor:
    """One factor's weights for each context of composed factors with `sizes` values. [X, values] to [X, Z]."""
    shape = [size if i == factor else 1 for i, size in enumerate(sizes)]
    return weights.reshape(len(weights), *shape).expand(-1, *sizes).flatten(1)


def _weights(factor: Factor, knowledge: Knowledge, images: int) -> Tensor:
    if isinstance(knowledge, Mapping):
        weights = torch.ones(len(factor.values))
        for value, weight in knowledge.items():
            weights[factor.index(value)] = float(weight) if isinstance(weight, Real) else math.nan
        if not (weights.isfinite().all() and weights.min() >= 0 and weights.max() > 0):
            raise PclipError(f"The weights of {factor.name} must be numbers of 0 or more, and not all 0.")
        return weights.expand(images, -1)
    known = [knowledge] * images if isinstance(knowledge, str) else list(knowledge)
    if len(known) != images:
        raise PclipError(f"There are {images} images, but {len(known)} known values of {factor.name}.")
    return torch.eye(len(factor.values))[[factor.index(value) for value in known]]
