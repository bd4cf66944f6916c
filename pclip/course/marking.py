"""One notebook's marks for its code. The student's cells run in one process, and the tests in this one."""

from dataclasses import dataclass, field, replace

from pclip.course import written
from pclip.course.answers import Fault, Stopped
from pclip.course.assignment import Assignment
from pclip.course.cells import Cell, Output
from pclip.course.isolation import Isolation
from pclip.course.library_calls import library_calls
from pclip.course.rerun import STARTING, OutOfTime, rerun
from pclip.errors import PclipError

GRADED, CRASHED, HUNG = "graded", "crashed", "ran out of time"
NOT_REACHED = "The run had stopped before this test could finish."
MOST_SHOWN = 30_000_000  # characters of output that are kept for one notebook


@dataclass(frozen=True)
class Result:
    """Of one test. It passed if it has no `failure`."""

    question: str
    name: str
    points: float
    failure: str

    @property
    def earned(self) -> float:
        return 0.0 if self.failure else self.points


@dataclass(frozen=True)
class Marked:
    """A notebook's `cells` have the outputs of the rerun. `reason` says why its status is not `GRADED`."""

    status: str
    reason: str = ""
    results: list[Result] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    library: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[str]:
        return [f"{where(cell)} raised {cell.output.error}" for cell in self.cells if cell.output.error]


def where(cell: Cell) -> str:
    first = cell.source.strip().partition("\n")[0][:80]
    return f"The cell that begins `{first}`"


def try_isolation(assignment: Assignment, isolation: Isolation) -> None:
    """A fault in the grader's own environment must not be taken for the students'."""
    with rerun(isolation, assignment.model, STARTING) as student:
        try:
            trial = f"{assignment.setup}\nimport pclip\npclip.load({assignment.model!r}).encode_text('the weights')"
            error = student.run(trial, assignment.seed).error
        except Stopped:
            error = "Its process died."
    if error:
        raise PclipError(f"The set-up of {assignment.name} does not run in the isolated environment. {error}")


def mark(cells: list[Cell], assignment: Assignment, isolation: Isolation, seconds: float) -> Marked:
    """The tests run before the written questions' cells, so that an experiment there cannot cost marks for code.

    Those that fail get a second try at the end.
    """
    given, checks = assignment.given, assignment.checks
    failures, done = dict.fromkeys(checks, NOT_REACHED), [replace(cell, output=Output()) for cell in cells]
    status, reason, doing, room = GRADED, "", "", MOST_SHOWN
    middle = written.start(cells, assignment)
    with rerun(isolation, assignment.model, seconds) as student:
        try:
            for part in filter(None, [range(middle), range(middle, len(cells))]):
                for i in part:
                    if cells[i].is_code:
                        doing = where(cells[i])
                        output = student.run(cells[i].source, assignment.seed)
                        room -= len(output.text) + sum(map(len, output.pictures))
                        done[i] = replace(cells[i], output=output if room > 0 else Output(error=output.error))
                for check in checks:
                    if failures[check]:
                        doing = f"Your code for the test “{check.name}” of {check.question}"
                        failures[check] = check.failure(student, given)
        except OutOfTime:
            status, reason = HUNG, f"{doing} was still running when the notebook's {seconds:g} seconds were up."
        except (Stopped, Fault):
            status, reason = CRASHED, f"{doing} made Python exit or crash."
    results = [Result(check.question, check.name, check.points, failures[check]) for check in checks]
    return Marked(status, reason, results, done, library_calls(cells, assignment))
