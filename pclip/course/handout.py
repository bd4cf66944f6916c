"""From one jupytext source, through otter, to the students' notebook, the solution and the `Assignment`."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from pprint import pformat
from tempfile import TemporaryDirectory

import jupytext
import nbformat
import yaml
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell
from otter.assign import main as otter_assign

from pclip.course.archives import LIBRARY
from pclip.course.assignment import Assignment, tag
from pclip.report import origin
from pclip.report.installing import KEEP_LOADED

QUESTION = "# BEGIN QUESTION"
FIRST_CELL = """# @title Run this cell first {{display-mode: "form"}}
# It installs pclip where it is missing, as on Colab, and loads the public tests.
# Assignment {tag}
import sys
from importlib.util import find_spec
from pathlib import Path

if not all(map(find_spec, ["pclip", "otter"])):
    wanted = "./{library}[course]" if Path("{library}").exists() else {published!r}
    if not wanted:
        raise SystemExit("Put {library}, which came with this notebook, beside it. On Colab, upload it under Files.")
    {keep_loaded}
    get_ipython().run_line_magic("pip", f'install --quiet "{{wanted}}" {{kept}}')

from pclip.course.checks import Grader

grader = Grader(
{tests},
globals(),
)"""


@dataclass(frozen=True)
class Handout:
    assignment: Assignment
    datasets: list[str]
    student: NotebookNode
    solution: NotebookNode


def make(source: Path, seed: int) -> Handout:
    master = jupytext.read(source)
    settings = master.metadata.pop("pclip")
    del master.metadata["jupytext"]
    for cell in master.cells:
        cell.source = re.sub(r"\Aseed = 0\Z", f"seed = {seed}  # Assignment {tag(source.stem, seed)}", cell.source)
    first = next(i for i, cell in enumerate(master.cells) if cell.source.startswith(QUESTION))
    setup = "\n".join(cell.source for cell in master.cells[:first] if cell.cell_type == "code")
    title, written = master.cells[0].source.partition("\n")[0].strip("# "), _written(master)
    if sum(cell.source.startswith(QUESTION) for cell in master.cells) > len(written):  # it has code questions
        master.cells.insert(1, new_markdown_cell(source.with_name("instructions.md").read_text(encoding="utf-8")))

    (student, public), (solution, tests) = _assign(master, source.stem)
    for notebook in student, solution:
        notebook.cells.insert(1, _first_cell(tag(source.stem, seed), public))
        notebook.metadata.pop("otter", None)
        notebook.nbformat_minor = nbformat.v4.nbformat_minor
        for i, cell in enumerate(notebook.cells):
            cell["id"] = f"cell-{i}"
    lines = sorted({line.strip() for cell in student.cells for line in cell.source.splitlines()})
    facts = setup, tests, written, lines, settings.get("library", [])
    return Handout(
        Assignment(source.stem, seed, title, settings["model"], *facts), settings["datasets"], student, solution
    )


def _assign(master: NotebookNode, name: str) -> list[tuple[NotebookNode, dict[str, str]]]:
    """The students' notebook with the public tests, and the solution with all of them."""
    config = dict.fromkeys(["init_cell", "export_cell", "run_tests", "generate"], False)
    more = {"tests": {"ok_format": False, "files": True}, "suppress_no_tests_warning": True}
    master.cells.insert(0, new_raw_cell(f"# ASSIGNMENT CONFIG\n{json.dumps(config | more)}"))
    with TemporaryDirectory(prefix="pclip-") as scratch:
        nbformat.write(master, path := Path(scratch, f"{name}.ipynb"))
        otter_assign(str(path), str(made := Path(scratch, "made")), no_pdfs=True)
        return [
            (
                nbformat.read(made / part / path.name, 4),
                {file.stem: file.read_text(encoding="utf-8") for file in sorted((made / part).glob("tests/*.py"))},
            )
            for part in ("student", "autograder")
        ]


def _first_cell(name: str, public: dict[str, str]) -> NotebookNode:
    repository = origin.repository()
    published = f"pclip[course] @ git+https://github.com/{repository}@{origin.commit() or 'HEAD'}" if repository else ""
    tests = pformat(public, width=120)
    source = FIRST_CELL.format(keep_loaded=KEEP_LOADED, tag=name, library=LIBRARY, published=published, tests=tests)
    return new_code_cell(source, metadata={"jupyter": {"source_hidden": True}, "cellView": "form"})


def _written(master: NotebookNode) -> dict[str, dict]:
    """A written question's first cell has its heading, and a table of points, full credit and half credit."""
    found = {}
    for cell, prompt in zip(master.cells, master.cells[1:], strict=False):
        if cell.source.startswith(QUESTION) and (config := yaml.safe_load(cell.source)).get("manual"):
            rows = re.findall(r"(?m)^\| ([\d.]+) \| (.+) \| (.+) \|$", prompt.source)
            rubric = "\n".join(f"[{points}] {full} [{float(points) / 2:g}] {half}" for points, full, half in rows)
            heading = prompt.source.partition("\n")[0].strip("# ")
            found[config["name"]] = {"heading": heading, "points": config["points"], "rubric": rubric}
    return found
