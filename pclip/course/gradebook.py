"""`pclip assignments grade`: run each submission through its autograder, in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from pclip.course.building import AUTOGRADERS, STUDENT
from pclip.errors import PclipError
from pclip.progress import progress

OTTER = [sys.executable, "-c", "from otter.cli import cli; cli()"]
GRADED, CRASHED, HUNG = "graded", "crashed", "ran out of time"
UNREADABLE, STRANGER = "not a notebook", "not one of these assignments, or from another seed"


def tag_of(path: Path) -> str | None:
    """The assignment that a notebook was made for: empty if it does not say, and None if it is no notebook."""
    try:
        return str(json.loads(path.read_bytes())["metadata"].get("otter", {}).get("assignment_name", ""))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def stop(process: subprocess.Popen) -> None:
    """With all that it started. A kernel has a process group of its own, so a signal to the group would miss it."""
    import psutil

    parent = psutil.Process(process.pid)
    for each in parent, *parent.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            each.kill()


def marks(submission: Path, autograder: Path, timeout: float) -> dict[str, Any]:
    """One submission's status and scores. It runs in a scratch folder, away from the others."""
    with TemporaryDirectory(prefix="pclip-", ignore_cleanup_errors=True) as scratch:
        copy, results = Path(scratch, "submission.ipynb"), Path(scratch, "results.json")
        shutil.copyfile(submission, copy)
        command = [*OTTER, "run", "--autograder", str(autograder.resolve()), "--output-dir", scratch, str(copy)]
        environment = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1", "TMPDIR": scratch}
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, cwd=scratch, env=environment, stdin=quiet, stdout=quiet, stderr=quiet) as otter:
            try:
                otter.wait(timeout)
            except subprocess.TimeoutExpired:
                return {"status": HUNG, "score": 0.0}
            finally:
                if otter.poll() is None:
                    stop(otter)
        tests = json.loads(results.read_bytes()).get("tests", []) if results.exists() else []
    scores = {test["name"]: float(test["score"]) for test in tests if test.get("max_score")}
    if not scores:
        return {"status": CRASHED, "score": 0.0}
    possible = sum(float(test.get("max_score") or 0) for test in tests)
    return {"status": GRADED, "score": sum(scores.values()), "possible": possible, **scores}


def grade(folder: Path, course: Path, timeout: float) -> pd.DataFrame:
    """A row for every file under the folder, so that none is passed over in silence."""
    names = {tag_of(path): path.stem for path in (course / STUDENT).glob("*.ipynb")}
    if not names or not all((course / AUTOGRADERS / f"{name}.zip").exists() for name in names.values()):
        raise PclipError(f"{course} is not a built course. Run `pclip assignments build`, or name one with --course.")
    if not timeout > 0:
        raise PclipError(f"The timeout must be a positive number of seconds, not {timeout}.")
    found = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    if not (files := [file for file in found if not any(part.startswith(".") for part in file.parts)]):
        raise PclipError(f"There are no submissions under {folder}.")
    rows = []
    for file in progress(len(files), "Grading", "submissions", items=files):
        row: dict[str, Any] = {"submission": file.as_posix()}
        if (tag := tag_of(folder / file)) and tag in names:
            row |= {
                "assignment": names[tag],
                **marks(folder / file, course / AUTOGRADERS / f"{names[tag]}.zip", timeout),
            }
        else:
            row["status"] = UNREADABLE if tag is None else STRANGER
        rows.append(row)
    table, first = pd.DataFrame(rows), ["submission", "assignment", "status", "score", "possible"]
    return table.reindex(columns=first + sorted(table.columns.difference(first)))
