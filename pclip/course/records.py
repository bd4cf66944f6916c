"""`Record`: what grading found in one file. It is kept, so that the written marks can be merged without a rerun."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pclip.course import written
from pclip.course.assignment import Assignment
from pclip.course.cells import Cell, Output
from pclip.course.marking import Marked, Result
from pclip.course.platforms import Student
from pclip.errors import PclipError
from pclip.paths import write_text

FOLDER, VERSION = "records", 1


def digest(*parts: Any) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Answer:
    """To a written question. Its `id` changes with its words or its code, so that a mark stays with what was marked."""

    id: str
    question: str
    heading: str
    points: float
    rubric: str
    cells: list[Cell]


@dataclass(frozen=True)
class Record:
    """`assignment` is empty for a file that belongs to none."""

    submission: str
    student: Student
    assignment: str
    status: str
    reason: str
    results: list[Result]
    errors: list[str]
    library: list[str]
    answers: list[Answer]

    @classmethod
    def of(cls, submission: str, student: Student, assignment: Assignment | None, marked: Marked) -> "Record":
        found = marked.status, marked.reason, marked.results, marked.errors, marked.library
        if not assignment:
            return cls(submission, student, "", *found, [])
        answers = []
        for question, cells in written.answers(marked.cells, assignment).items():
            # It begins with a letter, or a spreadsheet might rewrite it as a number.
            key = "w" + digest(
                student.id, student.name, assignment.name, question, [cell.source.split() for cell in cells]
            )
            answers.append(Answer(key, question, cells=cells, **assignment.written[question]))
        return cls(submission, student, assignment.name, *found, answers)

    @property
    def stem(self) -> str:
        """A name for its files that is safe on any system, whatever the student called theirs."""
        words = "".join(each if each.isalnum() else " " for each in f"{self.student.name} {self.student.id}").split()
        return f"{'-'.join(words)[:40]}-{digest(self.submission, self.assignment)[:8]}".lstrip("-")

    @property
    def page(self) -> str:
        """Its feedback, within the folder of marks."""
        return f"feedback/{self.assignment or 'unread'}/{self.stem}.html"

    def save(self, out: Path) -> None:
        write_text(out / FOLDER / f"{self.stem}.json", [json.dumps({"version": VERSION} | asdict(self))])

    def remove(self, out: Path) -> None:
        for path in out / FOLDER / f"{self.stem}.json", out / self.page:
            path.unlink(missing_ok=True)


def read_records(out: Path) -> list[Record]:
    found = map(_read, (out / FOLDER).glob("[!.]*.json"))
    return sorted(found, key=lambda record: (record.assignment, record.submission))


def _read(path: Path) -> Record:
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("version") != VERSION:
            raise ValueError
        for answer in fields["answers"]:
            answer["cells"] = [Cell(**cell | {"output": Output(**cell["output"])}) for cell in answer["cells"]]
        fields["results"] = [Result(**each) for each in fields["results"]]
        fields["answers"] = [Answer(**each) for each in fields["answers"]]
        return Record(**fields | {"student": Student(**fields["student"])})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise PclipError(f"{path} is damaged, or is from another release. Remove it, and grade again.") from error
