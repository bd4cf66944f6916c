"""`compare`: the one route from methods to rows of results. `measured` makes a row of any other estimate."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pclip.errors import PclipError, unknown
from pclip.stats import Estimate
from pclip.study import metrics as rules
from pclip.study import published
from pclip.study.data import Data
from pclip.study.outcomes import Method, Outcomes, origin_of, pool, score
from pclip.study.results import COMPUTED, KEYS, MEAN, NOT_RUN, STANDARD, as_table

Name = str | tuple[str, str]
"""A method's name, or its name and its factor."""
Pairs = Iterable[tuple[Name, Name]] | Mapping[str, tuple[Name, Name]]


def compare(
    data: Data,
    methods: Mapping[Any, Method],
    pairs: Pairs = (),
    *,
    metrics: Sequence[str] | None = None,
    by_group: bool = False,
    seed: int = 0,
    **columns: Any,
) -> pd.DataFrame:
    """Each method's accuracy and its paired gain over the first method, and the same for the worst group.

    The result has the columns of `results.csv`, with a 95% interval on every row.

    Args:
        data: from `load_data`.
        methods: by name, anything that `score` takes, or the `Outcomes` that it gave. A name may be a pair, such as
            `("PerceptionCLIP", "background")`, which fills the columns `method` and `factor`.
        pairs: more gains, each of one named method over another. Their `method` reads "first over second", unless you
            give them as a mapping from names of your own.
        metrics: any of `accuracy`, `worst_group`, `gap`, `balanced_accuracy`, `roc_area`, `smoothed_accuracy` and
            `score`. By default it is the first, and the second if there are groups.
        by_group: also give the accuracies and their gains within each group.
        seed: for the intervals that are simulated.
        columns: values for any describing column. With `table`, rows get the paper's figures from that table.
    """
    metrics = [metrics] if isinstance(metrics, str) else metrics
    metrics = metrics or ["accuracy", *([] if data.groups is None else ["worst_group"])]
    shared, gains = _columns(data, columns), _named_pairs(pairs)
    if not isinstance(methods, Mapping) or not methods:
        raise PclipError('Give the methods by name, as in {"plain CLIP": data.classifier()}.')
    for metric in [*metrics, *(["worst_group"] if by_group else [])]:
        rules.check(metric, data)
    if strangers := [name for _, *pair in gains for name in pair if name not in methods]:
        raise unknown("method", strangers[0], map(str, methods))
    found = {name: score(data, method) for name, method in methods.items()}
    rows = list(_rows(data, found, gains, metrics, seed, shared))
    for group in np.unique(np.asarray(data.groups)).tolist() if by_group else ():
        within = data.groups == group
        some = {name: _select(each, within) for name, each in found.items()}
        rows += _rows(
            replace(data.select(within), population=None), some, [], ["accuracy"], seed, shared | {"group": group}
        )
    return as_table(rows)


def compare_backbones(
    each: Mapping[Data, Mapping[Any, Method]], pairs: Pairs = (), *, only_mean: bool = False, **options: Any
) -> pd.DataFrame:
    """`compare` for each backbone's data and methods, and then for each method's mean over the backbones."""
    if not each:
        raise PclipError("Name at least one model.")
    pairs = pairs if isinstance(pairs, Mapping) else list(pairs)
    found = {data: {name: score(data, method) for name, method in methods.items()} for data, methods in each.items()}
    first, tables = next(iter(found)), [] if only_mean else [compare(*one, pairs, **options) for one in found.items()]
    means = {name: pool(outcomes[name] for outcomes in found.values()) for name in found[first]}
    return as_table(pd.concat([*tables, compare(first, means, pairs, model=MEAN, **options)]))


def measured(data: Data, metric: str, estimates: Mapping[Any, Estimate | None], **columns: Any) -> pd.DataFrame:
    """Rows for estimates that are no method's accuracy, such as scores or correlations, named as in `compare`."""
    origin = columns.pop("origin", COMPUTED)
    shared = _columns(data, columns) | {"metric": metric}
    rows = [shared | _named(name) for name in estimates]
    return as_table(
        _row(row, each, origin, published.figure(row)) for row, each in zip(rows, estimates.values(), strict=True)
    )


def _rows(
    data: Data,
    found: Mapping[Name, Outcomes],
    pairs: Sequence[tuple[str, Name, Name]],
    metrics: Sequence[str],
    seed: int,
    shared: dict[str, Any],
) -> Iterator[dict[str, Any]]:
    first = next(iter(found))
    for metric in metrics:
        levels = {
            name: {"factor": each.factor, "temperature": each.temperature, **shared, **_named(name), "metric": metric}
            for name, each in found.items()
            if rules.applies(metric, each)
        }
        for name, row in levels.items():
            estimate = rules.estimate(metric, data, found[name], None, seed)
            average, worst = (row | {"metric": each} for each in ("accuracy", "worst_group"))
            figure = published.difference(average, worst) if metric == "gap" else published.figure(row)
            yield _row(row, estimate, found[name].origin, figure)
        gains = [*((levels[name]["method"], name, first) for name in levels if name != first), *pairs]
        gains = [gain for gain in gains if levels.keys() >= {*gain[1:]}]
        for method, name, baseline in gains if rules.GAINS[metric] else ():
            row = levels[name] | {"method": method, "metric": rules.GAINS[metric]}
            stated = published.figure(row)
            figure = published.difference(levels[name], levels[baseline]) if stated is None else stated
            estimate = rules.estimate(metric, data, found[name], found[baseline], seed)
            yield _row(row, estimate, origin_of([found[name], found[baseline]]), figure)


def _columns(data: Data, columns: dict[str, Any]) -> dict[str, Any]:
    if strangers := sorted(columns.keys() - KEYS):
        raise unknown("option or column", strangers[0], ["pairs", "metrics", "by_group", "seed", *KEYS])
    return {"dataset": data.name, "model": str(data.clip.id), "protocol": STANDARD} | columns


def _named(name: Name) -> dict[str, str]:
    return dict(zip(("method", "factor"), name, strict=True)) if isinstance(name, tuple) else {"method": name}


def _named_pairs(pairs: Pairs) -> list[tuple[str, Name, Name]]:
    if isinstance(pairs, Mapping):
        return [(name, first, second) for name, (first, second) in pairs.items()]
    return [(f"{_named(first)['method']} over {_named(second)['method']}", first, second) for first, second in pairs]


def _row(columns: dict[str, Any], estimate: Estimate | None, origin: str, figure: float | None) -> dict[str, Any]:
    result = {"origin": NOT_RUN} if estimate is None else {"origin": origin, **estimate._asdict()}
    return columns | result | {"published": figure}


def _select(outcomes: Outcomes, within: np.ndarray) -> Outcomes:
    arrays: dict[str, Any] = {name: values[..., within] for name, values in outcomes.arrays().items()}
    return replace(outcomes, **arrays)
