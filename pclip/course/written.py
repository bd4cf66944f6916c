"""Finding the answers to the written questions, by their headings, in a notebook that was saved by any editor."""

from dataclasses import replace

from pclip.course.assignment import Assignment
from pclip.course.cells import Cell


def _question(line: str, assignment: Assignment) -> str | None:
    """The written question that this line is the heading of, whatever its spaces, marks or letter case."""

    def words(text: str) -> str:
        return "".join(filter(str.isalnum, text.casefold()))

    return next((name for name, each in assignment.written.items() if words(each["heading"]) == words(line)), None)


def start(cells: list[Cell], assignment: Assignment) -> int:
    """The position of the first cell of the written questions, or the end."""
    for i, cell in enumerate(cells):
        if not cell.is_code and any(_question(line, assignment) for line in cell.source.splitlines()):
            return i
    return len(cells)


def answers(cells: list[Cell], assignment: Assignment) -> dict[str, list[Cell]]:
    """For each question, the code and the student's own text, from its heading to the next question's."""
    found: dict[str, list[Cell]] = {name: [] for name in assignment.written}
    current = None
    for cell in cells:
        if cell.is_code:
            if current and any(map(assignment.is_own, cell.source.splitlines())):
                found[current].append(cell)
            continue
        own: dict[str, list[str]] = {}
        for line in cell.source.splitlines():
            if heading := _question(line, assignment):
                current = heading
            elif current and assignment.is_own(line):
                own.setdefault(current, []).append(line)
        for name, lines in own.items():
            found[name].append(replace(cell, source="\n".join(lines)))
    return found
