"""The worst group's accuracy, and differences in it, with intervals that stay valid where groups tie for worst.

Outcomes are [images], [draws, images] for a method with random parts, or [members, draws, images] for a pool of fixed
members such as backbones. The worst group is found within each draw and member, and those accuracies are averaged.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pclip.stats.estimates import RESAMPLES, Estimate, as_outcomes, check_paired, draw_noise, generator
from pclip.stats.means import differences
from pclip.stats.shares import widened, wilson


def worst_group_accuracy(correct: ArrayLike, groups: ArrayLike, seed: int = 0) -> Estimate:
    """The lowest group accuracy, between the lowest of the groups' lower bounds and the lowest of their upper bounds.

    That keeps its coverage when two groups tie, which the bootstrap of a minimum does not. Where more than two could
    be the worst, the upper bounds are widened for their number (Bonferroni).
    """
    (table,), member, sizes = _tables([correct], groups)
    bounds = _bounds(table, member, sizes)
    candidates = (bounds[1] <= bounds[2].min(-1, keepdims=True)).sum(-1, keepdims=True)
    bounds[2] = _bounds(table, member, sizes, 0.05 / np.maximum(candidates, 2))[2]
    value, low, high = bounds.min(-1).mean(1)  # each [draws]
    centre, spread = float(value.mean()), np.percentile(draw_noise(value, seed), 97.5)
    below, above = (float(np.hypot(centre - bound.mean(), spread)) for bound in (low, high))
    return Estimate(centre, max(centre - below, 0), min(centre + above, 100), len(member))


def worst_group_gain(correct: ArrayLike, baseline: ArrayLike, groups: ArrayLike, seed: int = 0) -> Estimate:
    """One method's worst group minus another's, on the same images. The two may be different groups.

    Each end of the interval takes the least favourable choice among the groups that could be a method's worst.
    """
    tables, member, sizes = _tables([correct, baseline], groups)
    first, second = (_Worst(*each, member, sizes) for each in zip(tables, _errors(tables, member, seed), strict=True))
    by_draw = differences(first.by_draw[:, None], second.by_draw[:, None])[:, 0]
    gain = _interval(by_draw, first.least - second.most, first.most - second.least, len(member), seed)
    return widened(gain, int(sizes.min()))


def worst_group_gap(
    correct: ArrayLike, groups: ArrayLike, seed: int = 0, weights: Mapping[str, float] | None = None
) -> Estimate:
    """The average accuracy minus the worst group's, by the same rule. `weights` replace the groups' sizes."""
    (table,), member, sizes = _tables([correct], groups)
    (errors,) = _errors([table], member, seed)
    shares = np.array([weights[name] for name in np.unique(groups)] if weights else sizes, float)
    shares /= shares.sum()
    worst, error = _Worst(table, errors, member, sizes), (errors @ shares).mean((1, 2))
    by_draw = (worst.by_group @ shares).mean(0) - worst.by_draw
    return _interval(by_draw, error - worst.most, error - worst.least, len(member), seed)


class _Worst:
    """A method's worst group in each draw, and the least and the most error that their mean has in each simulation."""

    def __init__(self, table: np.ndarray, errors: np.ndarray, member: np.ndarray, sizes: np.ndarray) -> None:
        self.by_group, low, high = _bounds(table, member, sizes)
        self.by_draw = self.by_group.min(-1).mean(0)
        could_be_worst = low <= high.min(-1, keepdims=True)
        self.least = errors.min(-1, where=could_be_worst, initial=np.inf).mean((1, 2))
        self.most = errors.max(-1, where=could_be_worst, initial=-np.inf).mean((1, 2))


def _tables(sides: list[ArrayLike], groups: ArrayLike) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    """Each side as [members, draws, images], each image's group as an index, and the groups' sizes."""
    tables = [np.array(as_outcomes(side, 3), ndmin=3) for side in sides]
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    check_paired(*tables, member)
    return tables, member, sizes


def _bounds(table: np.ndarray, member: np.ndarray, sizes: np.ndarray, tail: Any = 0.025) -> np.ndarray:
    """Each group's accuracy and its two bounds, [3, members, draws, groups]."""
    return wilson(np.stack([table[..., member == group].sum(-1) for group in range(len(sizes))], -1), sizes, tail)


def _errors(tables: list[np.ndarray], member: np.ndarray, seed: int) -> list[np.ndarray]:
    """Simulated errors of the groups' accuracies, [simulations, members, draws, groups] for each table.

    They are normal, with the covariance that sharing their images gives them.
    """
    rng, rows = generator(seed), 100.0 * np.concatenate([table.reshape(-1, len(member)) for table in tables])
    by_group = []
    for group in range(member.max() + 1):
        own = rows[:, member == group]
        root = np.asarray(np.linalg.qr((own - own.mean(1, keepdims=True)).T, "r")) / max(own.shape[1] - 1, 1)
        by_group.append(
            rng.standard_normal((RESAMPLES + 1, len(root))) @ (root * np.where(root.diagonal() < 0, -1, 1)[:, None])
        )
    parts = np.split(np.stack(by_group, -1), np.cumsum([table[..., 0].size for table in tables])[:-1], axis=1)
    return [part.reshape(len(part), *table.shape[:2], -1) for part, table in zip(parts, tables, strict=True)]


def _interval(by_draw: np.ndarray, least: np.ndarray, most: np.ndarray, images: int, seed: int) -> Estimate:
    value, noise = float(by_draw.mean()), draw_noise(by_draw, seed)
    low, high = value - np.percentile(most + noise, 97.5), value - np.percentile(least + noise, 2.5)
    return Estimate(value, float(low), float(high), images)
