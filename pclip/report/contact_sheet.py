"""`pclip classify --report`: each class's images, with the surest first."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

import pandas as pd

from pclip.classifier import Classifier
from pclip.errors import BadImage
from pclip.report import standalone

NO_LABEL = "Under the least similarity"


def _body(table: pd.DataFrame, classifier: Classifier) -> Iterator[str]:
    found = dict(list(table.sort_values("probability", ascending=False, kind="stable").groupby("label")))
    labels = sorted(found, key=lambda label: (not label, label.casefold()))
    titles = [f"{escape(label or NO_LABEL)} <small>{len(found[label]):,}</small>" for label in labels]
    yield "<p>Each class has its surest images first. A probability is only among the classes that were offered.</p>\n"
    yield "<nav>" + "".join(f'<a href="#class-{i}">{title}</a>' for i, title in enumerate(titles)) + "</nav>\n"
    if unused := [name for name in classifier.classes if name not in found]:
        more = ", ..." if len(unused) > 50 else ""
        yield f"<p>No image was given these labels: {escape(', '.join(unused[:50]))}{more}.</p>"
    for i, label in enumerate(labels):
        yield f'<h2 id="class-{i}">{titles[i]}</h2><section>\n'
        for row in found[label].to_dict("records"):
            lines = [f"similarity: {row['similarity']:.3f}"]
            if label:
                lines = [
                    f"{row['probability']:.1%}",
                    *lines,
                    f"runner-up: {row['label_2']}, {row['probability_2']:.1%}",
                ]
            lines += [f"{factor.name}: {row[factor.name]}" for factor in classifier.factors]
            yield standalone.figure(Path(row["path"]), lines, row["path"])
        yield "</section>\n"


def write(
    path: Path, table: pd.DataFrame, classifier: Classifier, settings: Mapping[str, str], bad: Sequence[BadImage] = ()
) -> None:
    """From the table of `classifier.predict`, with its best two classes or more."""
    title = f"{standalone.counted(len(table), 'image')}, classified by {classifier.clip.name}"
    standalone.write(path, title, settings, bad, _body(table, classifier))
