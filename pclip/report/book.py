"""The book build: execute chapters, gather their rows, and render the site with Jupyter Book."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pclip.errors import PclipError, unknown
from pclip.paths import DATA, PROJECT, replacing
from pclip.study import claims, results

if not all(map(find_spec, ("jupyter_book", "jupytext", "papermill"))):
    raise PclipError("Building the book needs the book extra. In the project's folder, run: pip install '.[book]'")

import nbformat

from pclip.report import chapters, execution, notebooks, origin
from pclip.report.output import as_csv
from pclip.report.page import RESULTS, STRICT
from pclip.report.prose import fill
from pclip.report.tables import grid
from pclip.study.records import Recompute

MARKER = ".pclip-site"  # marks a folder as one that a build may write over
WARNING_IF_UNRUN = ":::{{warning}}\nThis chapter has not been run. Run `pclip book {}`.\n:::"

Runs = dict[str, dict[str, Any] | None]  # what each chapter's last run left, if it has had one


def build(
    chosen: Sequence[str] = (),
    typed: Sequence[Sequence[str]] = (),
    recompute: Recompute = False,
    out: Path | None = None,
) -> Path:
    """Execute the chosen chapters (by default all) with the typed parameters, and write the site.

    The other chapters keep their last run in that site. The site is touched only once everything has succeeded.
    """
    site, names = site_folder(out), chapters.names()
    chosen = [Path(name).stem.lower().replace("_", "-").replace(" ", "-") for name in chosen] or names
    if strangers := [name for name in chosen if name not in (*names, *chapters.summaries())]:
        raise unknown("chapter", strangers[0], names)
    parameters = chapters.parameters([name for name in names if name in chosen], typed)
    repository = origin.repository()  # a bad setting fails before the slow part
    for name, values in parameters.items():
        if recompute and "recompute" in chapters.defaults(chapters.source(name)):
            values["recompute"] = recompute

    with TemporaryDirectory(prefix="pclip-") as scratch:
        # Other parameters may give one chapter hours of encoding, for which it needs every core.
        abreast = len(parameters) > 2 and not any(parameters.values())
        fresh = execution.execute_all(parameters, Path(scratch), abreast)
        publish(
            render({name: fresh.get(name) or last_run(name, site) for name in names}, repository, Path(scratch)), site
        )
    return site


def site_folder(out: Path | None) -> Path:
    site = out or (PROJECT if (PROJECT / "pyproject.toml").exists() else Path.cwd()) / "book" / "_build" / "html"
    if site.exists() and any(site.iterdir()) and not (site / MARKER).exists():
        raise PclipError(f"{site} holds other files. Give --out a new or empty folder.")
    return site


def last_run(name: str, site: Path) -> nbformat.NotebookNode:
    """The chapter as the site has it, or its source if it has never run there."""
    path = site / "notebooks" / f"{name}.ipynb"
    return earlier if path.exists() and chapters.outcome(earlier := nbformat.read(path, 4)) else chapters.source(name)


def render(executed: dict[str, nbformat.NotebookNode], repository: str | None, scratch: Path) -> Path:
    """Sum up the chapters, put them together with the book's other pages, and return the folder of HTML."""
    stage, commit = scratch / "book", origin.commit()
    shutil.copytree(PROJECT / "book", stage, ignore=shutil.ignore_patterns("_build"), copy_function=shutil.copyfile)
    runs = {name: chapters.outcome(notebook) for name, notebook in executed.items()}
    table = claims.labelled(results.as_table(row for run in runs.values() if run for row in run["rows"]))
    (stage / "results.csv").write_text(as_csv(table), encoding="utf-8", newline="")
    (stage / "runs.html").write_text(runs_table(runs), encoding="utf-8")
    shutil.copyfile(DATA / "README.md", stage / "credits.md")

    notice = departures(runs)
    variables = {RESULTS: str(stage / "results.csv"), STRICT: "" if notice else "1"}
    summaries = execution.execute_all({name: {} for name in chapters.summaries()}, scratch, True, variables)
    for name, notebook in (executed | summaries).items():
        if name in summaries:
            under_title = notice
        else:
            under_title = notebooks.buttons(name, repository, commit) if runs[name] else WARNING_IF_UNRUN.format(name)
        nbformat.write(notebooks.for_reading(notebook, under_title), stage / f"{name}.ipynb")

    print("Rendering the site.", file=sys.stderr)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    done = subprocess.run([*command, "build", stage, "-W", "--keep-going", "-q"], capture_output=True, text=True)
    if done.returncode:
        raise PclipError(f"Jupyter Book failed:\n{done.stderr}")
    html = stage / "_build" / "html"
    (html / ".nojekyll").touch()  # or GitHub Pages drops the folders that begin with an underscore
    (html / "notebooks").mkdir()
    for name, notebook in executed.items():
        nbformat.write(notebooks.for_download(notebook, repository, commit), html / "notebooks" / f"{name}.ipynb")
    return html


def departures(runs: Runs) -> str:
    """A warning that names each chapter which has not run with the book's own parameters, if any."""
    lines = []
    for name, run in runs.items():
        if not run:
            lines.append(f"- The {name} chapter has not been run.")
        elif changed := [f"{key} = {value!r}" for key, value in run["parameters"].items() if key != "recompute"]:
            lines.append(fill("- The {name} chapter ran with {changed}.", name=name, changed=", ".join(changed)))
    return "\n".join([":::{warning}", "This is not the book's default run.", "", *lines, ":::"]) if lines else ""


def runs_table(runs: Runs) -> str:
    """When and on what each chapter ran. Chapters that share their circumstances share a block."""
    blocks: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for name, run in runs.items():
        if run:
            blocks.setdefault((("Date", run["date"]), *run["facts"].items()), []).append(f"{name} ({run['seconds']} s)")
    lines = [line for facts, names in blocks.items() for line in (f"Chapters: {', '.join(names)}", *facts)]
    return grid(["", ""], lines, kind="pclip-facts")


def publish(html: Path, site: Path) -> None:
    """Move the new site in. Files that a user has added to the folder stay."""
    site.mkdir(parents=True, exist_ok=True)
    (site / MARKER).touch()
    shutil.rmtree(site / "_images", ignore_errors=True)  # named by content, so old ones would pile up
    for path in html.rglob("*"):
        if path.is_file():
            with replacing(site / path.relative_to(html)) as scratch:
                shutil.copyfile(path, scratch)
