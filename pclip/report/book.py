"""The book build: execute chapters, gather their rows, and render the site with Jupyter Book."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from pclip.errors import PclipError, unknown
from pclip.paths import PROJECT, replacing
from pclip.study import results

if not all(map(find_spec, ("jupyter_book", "jupytext", "papermill"))):
    raise PclipError("Building the book needs the book extra. In the project's folder, run: pip install '.[book]'")

import nbformat

from pclip.report import chapters, scoreboard

MARKER = ".pclip-site"  # marks a folder as one that a build may write over


def build(
    chosen: Sequence[str] = (),
    typed: Sequence[Sequence[str]] = (),
    recompute: bool = False,
    out: Path | None = None,
) -> Path:
    """Execute the chosen chapters (by default all) with the typed parameters, and write the site.

    The other chapters keep their last run in that site. The site is touched only once everything has succeeded.
    """
    site = out or (PROJECT if (PROJECT / "pyproject.toml").exists() else Path.cwd()) / "book" / "_build" / "html"
    if site.exists() and any(site.iterdir()) and not (site / MARKER).exists():
        raise PclipError(f"{site} holds other files. Give --out a new or empty folder.")
    names = chapters.names()
    chosen = [Path(name).stem.lower() for name in chosen] or names
    if strangers := [name for name in chosen if name not in names]:
        raise unknown("chapter", strangers[0], names)
    parameters = chapters.parameters(chosen, typed)

    with TemporaryDirectory(prefix="pclip-") as scratch:
        notebooks = {}
        for name in names:
            earlier = site / "notebooks" / f"{name}.ipynb"
            if name in parameters:
                print(f"Executing {name}", file=sys.stderr)
                redo = (
                    {"recompute": True} if recompute and "recompute" in chapters.defaults(chapters.source(name)) else {}
                )
                notebooks[name] = chapters.execute(name, parameters[name] | redo, Path(scratch))
            else:
                notebooks[name] = nbformat.read(earlier, 4) if earlier.exists() else chapters.source(name)
        print("Rendering the site", file=sys.stderr)
        publish(render(notebooks, Path(scratch)), site)
    return site


def render(notebooks: dict[str, nbformat.NotebookNode], scratch: Path) -> Path:
    """Put the book's pages, the notebooks and the scoreboard together, and return the folder of HTML."""
    stage = scratch / "book"
    shutil.copytree(PROJECT / "book", stage, ignore=shutil.ignore_patterns("_build"), copy_function=shutil.copyfile)
    runs = {name: chapters.outcome(notebook) for name, notebook in notebooks.items()}
    table = results.as_table(row for run in runs.values() if run for row in run["rows"])
    write_results(table, stage / "results.csv")
    (stage / "scoreboard.html").write_text(scoreboard.page(table, runs), encoding="utf-8")
    for name, notebook in notebooks.items():
        nbformat.write(for_reading(name, notebook), stage / f"{name}.ipynb")

    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    done = subprocess.run([*command, "build", stage, "-W", "--keep-going", "-q"], capture_output=True, text=True)
    if done.returncode:
        raise PclipError(f"Jupyter Book failed:\n{done.stderr}")
    html = stage / "_build" / "html"
    (html / "notebooks").mkdir()
    for name, notebook in notebooks.items():
        if runs[name]:
            nbformat.write(notebook, html / "notebooks" / f"{name}.ipynb")
    return html


def for_reading(name: str, notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """The notebook with its solutions folded away, and a notice if it has not run."""
    notebook = deepcopy(notebook)
    for cell in chapters.tagged(notebook, "solution"):
        cell.metadata.tags.append("hide-cell")
        cell.metadata["mystnb"] = {"code_prompt_show": "Show the solution", "code_prompt_hide": "Hide the solution"}
    if chapters.outcome(notebook) is None:
        notebook.cells[0].source += f"\n\n```{{warning}}\nThis chapter has not been run. Run `pclip book {name}`.\n```"
    return notebook


def write_results(table: pd.DataFrame, path: Path) -> None:
    """`results.csv`. A name that a spreadsheet would take for a formula gets an apostrophe."""
    table.round(4).replace(r"^(\s*[=+\-@])", r"'\1", regex=True).to_csv(path, index=False, lineterminator="\n")


def publish(html: Path, site: Path) -> None:
    """Move the new site in. Files that a user has added to the folder stay."""
    site.mkdir(parents=True, exist_ok=True)
    (site / MARKER).touch()
    shutil.rmtree(site / "_images", ignore_errors=True)  # named by content, so old ones would pile up
    for path in html.rglob("*"):
        if path.is_file():
            with replacing(site / path.relative_to(html)) as scratch:
                shutil.copyfile(path, scratch)
