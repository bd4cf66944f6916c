"""`pclip evaluate --report`: the methods' accuracies, and where one of them goes wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from pclip.errors import BadImage
from pclip.report import standalone
from pclip.study.mistakes import Mistakes

MOST_CLASSES, MOST_IMAGES = 25, 200
SECTIONS = {  # each metric's heading, and its columns of names with theirs
    "accuracy": ("Accuracy", {"method": "Method"}),
    "gain": ("Paired gains in accuracy", {"method": "Method"}),
    "worst_group": ("The worst group", {"method": "Method", "worst": "Group"}),
    "top_5_accuracy": ("Top-5 accuracy", {"method": "Method"}),
    "class_accuracy": ("Each class, from the hardest", {"group": "Class"}),
    "confusion": ("The commonest confusions", {"group": "Class", "taken_for": "Taken for"}),
}


def _tables(rows: pd.DataFrame) -> Iterator[str]:
    for metric, (heading, names) in SECTIONS.items():
        some = rows[(rows["metric"] == metric) & ((rows["group"] == "") | ("group" in names))]
        if len(some):
            numbers = {
                "Points" if metric == "gain" else "Per cent": [f"{row.value:.1f}" for row in some.itertuples()],
                "95% interval": [f"{row.low:.1f} to {row.high:.1f}" for row in some.itertuples()],
                "Images": [f"{row.n:,.0f}" for row in some.itertuples()],
            }
            table = some[list(names)].rename(columns=names).assign(**numbers)
            yield f'<h2>{heading}</h2><div class="scroll">{table.to_html(index=False, border=0)}</div>\n'


def _matrix(mistakes: Mistakes) -> Iterator[str]:
    names, labels, involved = mistakes.data.classes, mistakes.data.labels, Counter[int]()
    for pair, count in mistakes.confusions().items():
        involved.update(dict.fromkeys(pair, count))
    shown = sorted(sorted(range(len(names)), key=lambda i: -involved[i])[:MOST_CLASSES])
    yield "<h2>Confusion matrix</h2><p>A row counts one class's images by the class that they were given."
    if len(shown) < len(names):
        yield f" These are the {len(shown)} classes of {len(names):,} that take part in the most mistakes."
    yield '</p><div class="scroll"><table class="matrix"><thead><tr><th></th>'
    yield from (f'<th scope="col"><span>{escape(names[i])}</span></th>' for i in shown)
    yield "</tr></thead>\n"
    for i in shown:
        counts = np.bincount(mistakes.predictions[labels == i], minlength=len(names))
        yield f'<tr><th scope="row">{escape(names[i])}</th>'
        for j in shown:
            colour, share = "0 114 178" if i == j else "213 94 0", counts[j] / max(1, counts.sum())
            yield f'<td style="background: rgb({colour} / {0.6 * share**0.5:.2f})">{counts[j] or ""}</td>'
        yield "</tr>\n"
    yield "</table></div>\n"


def _mistaken(mistakes: Mistakes) -> Iterator[str]:
    images, folder = mistakes.images(), mistakes.data.folder
    wrong = images[images["rank"] > 1].sort_values("probability", ascending=False, kind="stable")
    yield f"<h2>Mistaken images <small>{len(wrong):,}</small></h2>"
    if len(wrong):
        more = f", and {MOST_IMAGES} are shown" if len(wrong) > MOST_IMAGES else ""
        yield f"<p>The surest mistakes come first{more}."
        yield "</p>" if folder else " The bundle holds no pictures, so give --source images to see them.</p>"
    yield "<section>\n"
    for row in wrong.head(MOST_IMAGES).itertuples():
        lines = [row.label, f"taken for {row.prediction}, {row.probability:.1%}"]
        yield standalone.figure(folder and folder / row.path, lines, row.path)
    yield "</section>\n"


def write(
    path: Path, rows: pd.DataFrame, mistakes: Mistakes, settings: Mapping[str, str], bad: Sequence[BadImage] = ()
) -> None:
    """From the rows that `pclip evaluate` prints."""
    data = mistakes.data
    title = f"{standalone.counted(len(data), 'image')} of {Path(data.name).name}, evaluated with {data.clip.name}"
    note = (
        "<p>A gain is over the method that its name ends in. The classes, confusions and images below are those of "
        f"the method <b>{escape(mistakes.method)}</b>.</p>\n"
    )
    standalone.write(path, title, settings, bad, [note, *_tables(rows), *_matrix(mistakes), *_mistaken(mistakes)])
