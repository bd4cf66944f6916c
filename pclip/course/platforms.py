"""Who handed a file in, by the name that a learning platform gave it, and the table that the platform imports."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd

CANVAS, MOODLE, OTHER = "canvas", "moodle", "marks"
NAMING = {
    MOODLE: re.compile(r"(?P<name>[^_]+)_(?P<id>\d+)_assignsubmission_"),
    CANVAS: re.compile(r"(?P<name>[^_]+?)_(?:LATE_|late_)?(?P<id>\d+)_\d{3,}_."),
}


@dataclass(frozen=True, order=True)
class Student:
    id: str
    name: str = ""
    platform: str = OTHER


def student_of(file: str, assignment: str) -> Student:
    """Without a platform's id it is the file's path, less its extension and the assignment's own name.

    The outermost part that a platform named decides, since the student chose what lies within it.
    """
    path = PurePosixPath(file)
    for part in path.parts:
        for platform, naming in NAMING.items():
            if found := naming.match(part):
                return Student(found["id"], found["name"], platform)
    rest = re.sub(r"(?i)\.zip(?=/|$)|\.ipynb$", "", file)
    return Student((rest.replace(assignment, "").strip("/_-. ") if assignment else rest) or rest)


def import_table(platform: str, assignment: str, totals: Mapping[Student, float]) -> pd.DataFrame:
    """For Canvas's gradebook, for Moodle's grading worksheet, or for an importer that lets you choose the columns."""
    ids, names, marks = [each.id for each in totals], [each.name for each in totals], list(totals.values())
    if platform == CANVAS:
        unknown = dict.fromkeys(["SIS User ID", "SIS Login ID", "Section"], "")
        return pd.DataFrame({"Student": names, "ID": ids, **unknown, assignment: marks})
    if platform == MOODLE:
        people = {"Identifier": [f"Participant {each}" for each in ids], "Full name": names}
        return pd.DataFrame(people | {"Grade": marks, "Last modified (grade)": "-"})
    return pd.DataFrame({"student": ids, assignment: marks})
