"""`pclip assignments build`: from each jupytext source, a student's notebook, a solution and an autograder."""

import json
import shutil
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from pclip.errors import PclipError
from pclip.paths import PROJECT

if not all(map(find_spec, ("otter", "jupytext", "psutil"))):
    raise PclipError("The assignments need the course extra. In the project's folder, run: pip install '.[course]'")

import jupytext
import nbformat
from otter.assign import main as otter_assign

SOURCES = PROJECT / "notebooks" / "assignments"
STUDENT, SOLUTIONS, AUTOGRADERS = "student", "solutions", "autograders"


def tag(name: str, seed: int) -> str:
    """What a notebook's metadata calls its assignment, so that it is never graded as another cohort's."""
    return f"{name}, seed {seed}"


def master(source: Path, seed: int) -> nbformat.NotebookNode:
    """The source as otter's master notebook. The seed replaces its own, and is set again while it is graded."""
    notebook = jupytext.read(source)
    del notebook.metadata["jupytext"]
    config = {
        "name": tag(source.stem, seed),
        "seed": {"variable": "seed", "autograder_value": seed, "student_value": seed},
        "tests": {"ok_format": False},
        "export_cell": False,
        "run_tests": False,
    }
    notebook.cells.insert(0, nbformat.v4.new_raw_cell(f"# ASSIGNMENT CONFIG\n{json.dumps(config)}"))
    return notebook


def build(out: Path, seed: int = 0) -> list[str]:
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
        for source in sources:
            notebook, made = Path(scratch, f"{source.stem}.ipynb"), Path(scratch, source.stem)
            nbformat.write(master(source, seed), notebook)
            otter_assign(str(notebook), str(made), no_pdfs=True)
            (autograder,) = (made / "autograder").glob("*.zip")
            parts = {STUDENT: made / "student" / notebook.name, SOLUTIONS: made / "autograder" / notebook.name}
            for folder, path in (parts | {AUTOGRADERS: autograder}).items():
                (stage / folder).mkdir(parents=True, exist_ok=True)
                path.rename(stage / folder / f"{source.stem}{path.suffix}")
        shutil.copytree(stage, out, dirs_exist_ok=True)
    return [source.stem for source in sources]
