"""`pclip assignments grade`: from submissions to records, and from there to the gradebook."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from pclip.course import gradebook, isolation, records, sheets, submissions
from pclip.course.assignment import Assignment, read_course
from pclip.course.cells import read_cells
from pclip.course.isolation import Isolation
from pclip.course.marking import GRADED, Marked, mark, try_isolation
from pclip.course.platforms import student_of
from pclip.course.records import Record
from pclip.course.submissions import Submission, Unreadable
from pclip.errors import PclipError
from pclip.progress import progress

UNREADABLE, STRANGER = "not a notebook", "not one of these assignments, or from another seed"


def marker(course: Sequence[Assignment], way: Isolation, seconds: float) -> Callable[[Submission], Record]:
    """A function that grades one file, as whichever of the assignments it is."""
    tried = set()

    def grade_file(file: Submission) -> Record:
        def stray(status: str, reason: str) -> Record:
            return Record.of(file.name, student_of(file.name, ""), None, Marked(status, reason))

        try:
            if (cells := read_cells(file.read())) is None:
                return stray(UNREADABLE, "Hand in the notebook itself, as an .ipynb file.")
        except Unreadable as error:
            return stray(UNREADABLE, str(error))
        if not (assignment := next((each for each in course if each.is_for(cells)), None)):
            return stray(STRANGER, "Work in the notebook that your class was given, and keep its first cells.")
        student = student_of(file.name, assignment.name)
        if not assignment.tests:  # a project may need data or a model of its own, so it keeps the outputs that it saved
            return Record.of(file.name, student, assignment, Marked(GRADED, cells=cells))
        if assignment.name not in tried:
            try_isolation(assignment, way)
            tried.add(assignment.name)
        return Record.of(file.name, student, assignment, mark(cells, assignment, way, seconds))

    return grade_file


def grade(path: Path, course: Path, out: Path, seconds: float = 300, isolate: str = "auto") -> pd.DataFrame:
    """A row for every file, so that none is passed over in silence. It replaces a student's earlier work in `out`."""
    assignments = read_course(course)
    if not seconds > 0:
        raise PclipError(f"The timeout must be a positive number of seconds, not {seconds}.")
    if out.exists() and any(out.iterdir()) and not (out / records.FOLDER).is_dir():
        raise PclipError(f"{out} holds other files. Give --out a new folder, or one that `grade` wrote.")
    earlier, fresh, place = records.read_records(out), list[Record](), out.resolve()
    sheets.check_marks(sheets.read_marks(out), earlier)  # a slip in a sheet is named before the slow part
    with submissions.opened(path) as found:
        inside = place != path.resolve() and place.is_relative_to(path.resolve())
        files = [file for file in found if not (inside and (path.resolve() / file.name).is_relative_to(place))]
        grade_file = marker(assignments, isolation.choose(isolate, [path, course, out]), seconds)
        for file in progress(len(files), "Grading", "submissions", items=files):
            (record := grade_file(file)).save(out)
            fresh.append(record)
    kept, redone = {record.stem for record in fresh}, {(each.student, each.assignment) for each in fresh}
    redone |= {(student, "") for student, _ in redone}
    names = {record.submission for record in fresh if record.assignment}
    for old in earlier:
        mended = not old.assignment and old.submission in names
        if old.stem not in kept and (mended or (old.student, old.assignment) in redone):
            old.remove(out)
    return gradebook.merge(out, only=kept)
