"""`pclip assignments build`: from each source, a student's notebook, an executed solution and an autograder."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat.v4 import new_output

from pclip.course import archives, handout
from pclip.course.assignment import AUTOGRADERS, FILE, SOLUTIONS, STUDENT
from pclip.course.cells import Cell
from pclip.course.isolation import Unprotected
from pclip.course.marking import mark
from pclip.errors import PclipError
from pclip.paths import PROJECT

SOURCES = PROJECT / "notebooks" / "assignments"
SECONDS = 3600  # for a solution, on the slowest machine


def build(out: Path, seed: int = 0, execute: bool = True) -> list[str]:
    """Write every assignment, and return their names. The folder must be new, as someone may have worked in it."""
    if not 0 <= seed < 2**32:
        raise PclipError(f"The seed must be from 0 to {2**32 - 1:,}, not {seed}.")
    if not (sources := sorted(SOURCES.glob("*.py"))):
        raise PclipError(
            "An installed pclip has no assignments, because their sources hold the solutions. Clone the project, and "
            "there run: pip install --editable '.[course]'"
        )
    if out.exists() and any(out.iterdir()):
        raise PclipError(f"{out} is not empty. Give --out a new folder.")
    with TemporaryDirectory(prefix="pclip-") as scratch:
        stage = Path(scratch, "course")
        for folder in STUDENT, SOLUTIONS, AUTOGRADERS:
            (stage / folder).mkdir(parents=True)
        (stage / STUDENT / archives.LIBRARY).write_bytes(archives.library())
        for source in sources:
            made = handout.make(source, seed)
            if execute:
                print(f"Executing the solution of {source.stem}", file=sys.stderr)
                execute_solution(made)
            nbformat.write(made.student, stage / STUDENT / f"{source.stem}.ipynb")
            nbformat.write(made.solution, stage / SOLUTIONS / f"{source.stem}.ipynb")
            files = {FILE: made.assignment.as_json().encode()}
            files |= archives.environment_files(made.assignment.model, made.datasets) if made.assignment.tests else {}
            (stage / AUTOGRADERS / f"{source.stem}.zip").write_bytes(archives.zipped(files))
        shutil.copytree(stage, out, dirs_exist_ok=True)
    return [source.stem for source in sources]


def execute_solution(made: handout.Handout) -> None:
    """Fill in its outputs. It is graded on the way, so no cohort gets a variant in which full marks cannot be had."""
    cells = [Cell(cell.cell_type == "code", cell.source) for cell in made.solution.cells]
    marked = mark(cells, made.assignment, Unprotected(), SECONDS)
    failures = [f"{each.question}: {each.name}. {each.failure}" for each in marked.results if each.failure]
    if faults := [*filter(None, [marked.reason]), *marked.errors, *failures]:
        raise PclipError(f"The solution of {made.assignment.name} fails with this seed. {faults[0]}")
    for cell, ran in zip(made.solution.cells, marked.cells, strict=True):
        if ran.is_code:
            cell.outputs = [new_output("stream", name="stdout", text=ran.output.text)] if ran.output.text else []
            cell.outputs += [new_output("display_data", {"image/png": picture}) for picture in ran.output.pictures]
