"""`Assignment`: all that the grader knows of one, as its autograder's archive holds it."""

import io
import json
import re
import zipfile
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pclip.course.cells import Cell
from pclip.course.checks import Check, read_checks
from pclip.errors import PclipError

STUDENT, SOLUTIONS, AUTOGRADERS = "student", "solutions", "autograders"
FILE, VERSION = "assignment.json", 1


def tag(name: str, seed: int) -> str:
    """What a notebook calls its assignment, so that it is never graded as another cohort's."""
    return f"{name}, seed {seed}"


@dataclass(frozen=True)
class Assignment:
    """One assignment, for one cohort.

    Attributes:
        setup: the code before the first question.
        tests: each code question's file of tests.
        written: each written question's `heading`, `points` and `rubric`.
        handout: the lines of the students' copy, which are not their work.
        library: the names of library functions that would do a question for them.
    """

    name: str
    seed: int
    title: str
    model: str
    setup: str
    tests: dict[str, str]
    written: dict[str, dict[str, Any]]
    handout: list[str]
    library: list[str]

    def as_json(self) -> str:
        return json.dumps({"version": VERSION} | asdict(self), indent=1)

    @classmethod
    def from_json(cls, content: bytes) -> "Assignment":
        fields = json.loads(content)
        if fields.pop("version") != VERSION:
            raise ValueError("It is of another version.")
        return cls(**fields)

    @cached_property
    def checks(self) -> list[Check]:
        return [check for source in self.tests.values() for check in read_checks(source)]

    @cached_property
    def given(self) -> dict[str, Any]:
        """The set-up's variables, made afresh by the grader, so that no notebook can change what it is tested on."""
        names: dict[str, Any] = {}
        with redirect_stdout(io.StringIO()):
            exec(self.setup, names)
        return names

    def is_own(self, line: str) -> bool:
        """Whether the student wrote this line."""
        return bool(line.strip()) and line.strip() not in self.handout

    def is_for(self, cells: list[Cell]) -> bool:
        """By the tag in two of its cells, or else by its headings and seed. Editors may drop its metadata."""
        text = "\n".join(cell.source for cell in cells)
        if tags := re.findall(r"(?m)# Assignment (\S+, seed \d+)$", text):
            return tag(self.name, self.seed) == tags[0]
        headings = [each["heading"] for each in self.written.values()]
        return all(each in text for each in [self.title, *headings]) and bool(
            re.search(rf"(?m)^seed *= *{self.seed}\b", text)
        )


def read_course(folder: Path) -> list[Assignment]:
    if not (archives := sorted((folder / AUTOGRADERS).glob("*.zip"))):
        raise PclipError(f"{folder} is not a built course. Run `pclip assignments build`, or name one with --course.")
    return [_read_archive(path) for path in archives]


def _read_archive(path: Path) -> Assignment:
    try:
        with zipfile.ZipFile(path) as archive:
            return Assignment.from_json(archive.read(FILE))
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise PclipError(
            f"{path} is damaged, or another release of pclip built it. Grade a course with the release that built it."
        ) from error
