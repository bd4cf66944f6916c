"""What the commands' reports share: each is one HTML file that needs nothing else, and runs no script."""

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from pclip.encode.files import decode
from pclip.errors import BadImage, PclipError
from pclip.paths import write_text

SIDE = 240
HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif; overflow-wrap: anywhere; }
body { max-width: 80rem; margin: 1.5rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(10rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
img { width: 100%; aspect-ratio: 1; object-fit: contain; background: #8882; }
small { font-weight: normal; opacity: 0.75; }
nav { display: flex; flex-wrap: wrap; gap: 0.25rem 1.25rem; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.1rem 1rem; }
dt { opacity: 0.75; }
dd { margin: 0; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; overflow-wrap: normal; font-variant-numeric: tabular-nums; }
th, td { padding: 0.2rem 0.5rem; border-bottom: 1px solid #8884; text-align: left; }
.matrix td { text-align: center; border: 1px solid #8884; min-width: 1.2rem; }
.matrix th { font-weight: normal; border: 0; }
.matrix thead th { vertical-align: bottom; text-align: center; }
.matrix thead span { writing-mode: vertical-rl; rotate: 180deg; white-space: nowrap; }
</style>
"""


def check_path(path: Path) -> None:
    """Before the slow part. A slip such as `--report *.jpg` must not write over a photograph."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise PclipError(f"The report is a web page, so name a file that ends in .html, and not {path}.")


def figure(path: Path | None, lines: Sequence[str], note: str) -> str:
    """A small copy of an image, if it is at hand, over lines of text of which the first stands out."""
    picture = ""
    if path:
        image, saved = decode(path, enough=SIDE), io.BytesIO()
        image.thumbnail((SIDE, SIDE))
        image.save(saved, "JPEG", quality=80)
        encoded = base64.b64encode(saved.getvalue()).decode()
        picture = f'<img src="data:image/jpeg;base64,{encoded}" alt="{escape(path.name)}">'
    caption = "<br>".join([f"<b>{escape(lines[0])}</b>", *map(escape, lines[1:]), f"<small>{escape(note)}</small>"])
    return f"<figure>{picture}<figcaption>{caption}</figcaption></figure>\n"


def write(path: Path, title: str, settings: Mapping[str, str], bad: Sequence[BadImage], body: Iterable[str]) -> None:
    """An earlier report is replaced only once this one is whole."""

    def parts() -> Iterable[str]:
        yield f"{HEAD}<title>{escape(title)}</title><h1>{escape(title)}</h1>\n<dl>"
        yield from (f"<dt>{escape(name)}</dt><dd>{escape(value)}</dd>" for name, value in settings.items())
        yield "</dl>\n"
        if bad:
            yield f"<h2>Left out</h2><ul>{''.join(f'<li>{escape(str(error))}</li>' for error in bad)}</ul>\n"
        yield from body

    check_path(path)
    write_text(path, parts())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
