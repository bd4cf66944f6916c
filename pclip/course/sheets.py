"""The sheets in which an instructor marks the written answers. Once a sheet exists, pclip only ever reads it."""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd

from pclip.course.records import Answer, Record
from pclip.datasets.sheets import read_table
from pclip.errors import PclipError, PclipWarning
from pclip.paths import write_text
from pclip.report.output import as_csv, printable

STEM, ID = "written-answers", "answer id"
LONGEST = 8000  # characters of an answer. Its feedback page has the whole.
NO_ANSWER = "(Nothing was found under this question's heading.)"


@dataclass(frozen=True)
class Mark:
    """`points` is None until the instructor has typed it."""

    points: float | None
    comment: str
    where: str


def spreadsheet(table: pd.DataFrame) -> str:
    """Each cell is one line, and stays text even where a spreadsheet splits lines at semicolons."""

    def safe(value: object) -> object:
        if not isinstance(value, str):
            return value
        return re.sub(r""";(?=[\s"]*[=+\-@])""", ";'", printable(" ".join(value.split())))

    return as_csv(table.assign(**{name: table[name].map(safe) for name in table.select_dtypes(exclude="number")}))


def unused(folder: Path, stem: str) -> Path:
    """A name for a new table."""
    names = (folder / f"{stem}{f'-{i}' if i > 1 else ''}.csv" for i in count(1))
    return next(name for name in names if not name.exists())


def read_marks(out: Path) -> dict[str, Mark]:
    """By the answer's id, from every sheet in the folder, however it was sorted or saved."""
    marks: dict[str, Mark] = {}
    for path in sorted(path for path in out.glob("*") if path.name.lower().startswith(STEM)):
        if path.suffix.lower() != ".csv":
            warnings.warn(f'{path} is not read. Save your marks as "CSV UTF-8".', PclipWarning, stacklevel=2)
            continue
        for line, row in read_table(path, [ID, "mark"], ["comment"]):
            where, key = f"{path}, line {line}", row[ID].lower()
            mark = Mark(_points(row["mark"], where), row.get("comment", ""), where)
            if not key and mark.points is not None:
                raise PclipError(f"{where} has a mark and no {ID}.")
            if (earlier := marks.get(key)) is None or earlier.points is None:
                marks[key] = mark
            elif mark.points not in (None, earlier.points):
                raise PclipError(f"{where} and {earlier.where} give one answer different marks. Clear one of them.")
    return marks


def _points(text: str, where: str) -> float | None:
    if text and not re.fullmatch(r"\d+([.,]\d*)?|[.,]\d+", text):
        raise PclipError(f"{where}: a mark must be a number such as 2 or 1.5, not {text!r}.")
    return float(text.replace(",", ".")) if text else None


def check_marks(marks: Mapping[str, Mark], records: Iterable[Record]) -> None:
    for answer in (answer for record in records for answer in record.answers):
        if (mark := marks.get(answer.id)) and (mark.points or 0) > answer.points:
            raise PclipError(f"{mark.where}: the mark is {mark.points:g}, but the question is worth {answer.points:g}.")


def write_sheet(out: Path, records: Iterable[Record], marks: Mapping[str, Mark]) -> Path | None:
    """A new sheet of the answers that no sheet has yet, question by question. None if there are none."""
    rows = {
        answer.id: _row(record, answer) for record in records for answer in record.answers if answer.id not in marks
    }
    if not rows:
        return None
    path = unused(out, STEM)
    table = pd.DataFrame(list(rows.values())).sort_values(["assignment", "question", "student"])
    write_text(path, ["\ufeff", spreadsheet(table)])  # by which Excel knows that it is UTF-8
    return path


def _row(record: Record, answer: Answer) -> dict[str, object]:
    text = " ".join(cell.source for cell in answer.cells if not cell.is_code) or NO_ANSWER
    return {
        ID: answer.id,
        "assignment": record.assignment,
        "question": answer.question,
        "student": record.student.id,
        "mark": "",
        "out of": answer.points,
        "comment": "",
        "answer": text[:LONGEST] + (" (It goes on in the feedback page.)" if text[LONGEST:] else ""),
        "rubric": answer.rubric,
        "code and plots": record.page,
    }
