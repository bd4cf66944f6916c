"""What the `your-data` chapter shows: photographs to try commands on, and the results of `pclip evaluate`."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from IPython.display import HTML

from pclip.report.page import Rows, cell, estimate, table
from pclip.report.photos import CREDITS, photograph
from pclip.report.wording import by_sign
from pclip.study.groups import ENSEMBLE, MEANINGLESS, PERCEPTION, SINGLE
from pclip.study.results import distinct, one, select
from pclip.study.sheet import over


@contextmanager
def sample_photos() -> Iterator[None]:
    """Work in a scratch folder whose `photos` holds the book's photographs."""
    with TemporaryDirectory(prefix="pclip-") as scratch, chdir(scratch):
        Path("photos").mkdir()
        for name in CREDITS:
            photograph(name)[0].save(f"photos/{name}.jpg", quality=95)
        yield


def comparison(results: pd.DataFrame) -> HTML:
    overall, rows = select(results, group=""), Rows()
    for heading, metrics in ("Accuracy", ["accuracy", "worst_group"]), ("Paired gains", ["gain", "worst_group_gain"]):
        rows.append(heading)
        for method in distinct(select(overall, metric=metrics), "method"):
            found = {row.metric: cell(row) for row in select(overall, method=method).itertuples()}
            rows.append([method, *(found.get(metric, "–") for metric in metrics)])
    worst = "Worst group" if distinct(results, "group") else "Worst class"
    return table(["", "Average", worst], rows, f"In per cent of {results['n'].max():,} images, with 95% intervals.")


def reading(results: pd.DataFrame) -> str:
    first, sentences = next(results.itertuples()), []
    for rival, name in (SINGLE, "the single template"), (ENSEMBLE, "the 80 templates"), (MEANINGLESS, MEANINGLESS):
        row = one(results, method=over(PERCEPTION, rival), metric="gain")
        verb = by_sign(row, "beats", "loses to", "cannot be told from")
        sentences.append(f"It **{verb} {name}**, at {estimate(row)} points.")
    return (
        f"On {first.n:,} images of {first.dataset} with {first.model} and the factor “{first.factor}”, "
        f"PerceptionCLIP's average accuracy is {estimate(one(results, method=PERCEPTION, metric='accuracy'))} per "
        f"cent. {' '.join(sentences)}"
    )
