"""What an autograder's archive runs on Gradescope: one submission in, and `results.json` out."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from pclip.course import submissions
from pclip.course.assignment import FILE, Assignment
from pclip.course.grading import marker
from pclip.course.isolation import Unprotected
from pclip.course.records import Record
from pclip.paths import write_text

SECONDS = 300


def results(record: Record) -> dict[str, Any]:
    """Students see the public tests at once, and the hidden ones when the marks are published."""
    tests = [
        {
            "name": f"{each.question}: {each.name}",
            "score": each.earned,
            "max_score": each.points,
            "status": "failed" if each.failure else "passed",
            "output": each.failure,
            "visibility": "after_published" if each.points else "visible",
        }
        for each in record.results
    ]
    if record.library:
        note = f"This notebook uses the library's {', '.join(record.library)}."
        tests.append({"name": "For the instructor", "output": note, "visibility": "hidden"})
    output = "\n".join(filter(None, [record.reason, *record.errors]))
    return {"score": sum(each.earned for each in record.results), "output": output, "tests": tests}


def main(root: Path) -> None:
    """The container is Gradescope's. Within it, the notebook runs as an account that cannot read the tests."""
    for name in "source", "submission", "results":
        (root / name).mkdir(exist_ok=True)
        (root / name).chmod(0o700)
    assignment = Assignment.from_json((root / "source" / FILE).read_bytes())
    grade_file = marker([assignment], Unprotected(as_nobody=os.geteuid() == 0), SECONDS)
    with submissions.opened(root / "submission") as files:
        found = map(grade_file, files)
        best = max(found, key=lambda record: (bool(record.assignment), sum(each.earned for each in record.results)))
    write_text(root / "results" / "results.json", [json.dumps(results(best), indent=1)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
