"""`pclip classify --report`: predictions as one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import pandas as pd

from pclip.encode.files import BadImage, decode
from pclip.errors import PclipError
from pclip.paths import replacing

SIDE = 240
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>pclip classify</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; overflow-wrap: anywhere; }
body { max-width: 80rem; margin: 1.5rem auto; padding: 0 1rem; }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(10rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
img { width: 100%; aspect-ratio: 1; object-fit: contain; background: #8882; }
h2 small, figcaption small { font-weight: normal; opacity: 0.75; }
</style>
"""


def check_path(path: Path) -> None:
    """Before the slow part. A slip such as `--report *.jpg` must not write over a photograph."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise PclipError(f"The report is a web page, so name a file that ends in .html, and not {path}.")


def thumbnail(path: str) -> str:
    image, saved = decode(path, enough=SIDE), io.BytesIO()
    image.thumbnail((SIDE, SIDE))
    image.save(saved, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(saved.getvalue()).decode()}"


def _parts(table: pd.DataFrame, model: str, bad: Sequence[BadImage]) -> Iterator[str]:
    yield f"{HEAD}<h1>{len(table):,} image{'s' * (len(table) != 1)}, classified by {escape(model)}</h1>\n"
    yield "<p>Each class has its surest images first. A probability is only among the classes that were offered.</p>\n"
    if bad:
        yield f"<h2>Not classified</h2><ul>{''.join(f'<li>{escape(str(error))}</li>' for error in bad)}</ul>\n"
    for label, rows in table.sort_values("probability", ascending=False, kind="stable").groupby("label"):
        yield f"<h2>{escape(label)} <small>{len(rows):,}</small></h2><section>\n"
        for path, _, probability, *context in rows.itertuples(index=False):
            notes = [f"{name}: {value}" for name, value in zip(table.columns[3:], context, strict=True)]
            yield (
                f'<figure><img src="{thumbnail(path)}" alt="{escape(Path(path).name)}"><figcaption>'
                f"<b>{probability:.1%}</b>{''.join(f'<br>{escape(note)}' for note in notes)}"
                f"<br><small>{escape(path)}</small></figcaption></figure>\n"
            )
        yield "</section>\n"


def write(path: Path, table: pd.DataFrame, model: str, bad: Sequence[BadImage] = ()) -> None:
    """The table of `Classifier.predict`, by class. An earlier report is replaced only once this one is whole."""
    check_path(path)
    try:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(_parts(table, model, bad))
    except OSError as error:
        raise PclipError(f"Cannot write the report {path}: {error.strerror}.") from error
