"""`pclip assignments merge`: the records and the written marks, as a gradebook, feedback and tables to import."""

import sys
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from pclip.course import feedback, platforms, sheets
from pclip.course.records import FOLDER, Record, read_records
from pclip.course.sheets import Mark
from pclip.errors import PclipError
from pclip.paths import write_text

FIRST = ["submission", "assignment", "status", "score", "possible"]
LAST = ["written", "total", "total possible", "student", "name", "flags", "feedback"]


def merge(out: Path, only: Collection[str] | None = None) -> pd.DataFrame:
    """Write everything that follows from the folder's records and sheets. It returns the rows of `only` some stems."""
    if not (records := read_records(out)):
        raise PclipError(f"{out} has no graded work. Run `pclip assignments grade`, or name its folder with --out.")
    marks = sheets.read_marks(out)
    sheets.check_marks(marks, records)
    if sheet := sheets.write_sheet(out, records, marks):
        print(f"The written answers to mark are in {sheet}.", file=sys.stderr)
    handed_in = Counter((record.student, record.assignment) for record in records)
    rows = [_row(record, marks, handed_in[record.student, record.assignment]) for record in records]
    for record, row in zip(records, rows, strict=True):
        write_text(out / record.page, [feedback.page(record, row, marks)])
    table = pd.DataFrame(rows)
    table = table.reindex(columns=[*FIRST, *sorted(table.columns.difference(FIRST + LAST)), *LAST])
    _replace(out, out / "gradebook.csv", "\ufeff" + sheets.spreadsheet(table))
    _write_imports(out, records, rows)
    if waiting := sum(bool(row["assignment"]) and row["total"] is None for row in rows):
        print(f"Notebooks that have no total until their written answers are marked: {waiting:,}.", file=sys.stderr)
    return table if only is None else table[[record.stem in only for record in records]].reset_index(drop=True)


def _row(record: Record, marks: Mapping[str, Mark], files: int) -> dict[str, Any]:
    row: dict[str, Any] = dict.fromkeys(FIRST + LAST)
    flags = [f"uses the library's {', '.join(record.library)}"] if record.library else []
    flags += [f"one of {files} from this student"] if record.assignment and files > 1 else []
    row |= {"submission": record.submission, "assignment": record.assignment, "status": record.status}
    row |= {"student": record.student.id, "name": record.student.name, "flags": "; ".join(flags)}
    row["feedback"] = record.page
    if not record.assignment:
        return row
    for result in record.results:
        row[result.question] = row.get(result.question, 0.0) + result.earned
    row["score"] = sum((result.earned for result in record.results), 0.0)
    row["possible"] = sum((result.points for result in record.results), 0.0)
    row["total possible"] = row["possible"] + sum(answer.points for answer in record.answers)
    given = {each.question: marks[each.id].points if each.id in marks else None for each in record.answers}
    if None not in given.values():
        row["written"] = sum(filter(None, given.values()), 0.0)
        row["total"] = row["score"] + row["written"]
    return row | given


def _write_imports(out: Path, records: list[Record], rows: list[dict[str, Any]]) -> None:
    """A student's best total counts. One with unmarked work is left out, so that no platform gets part of a mark."""
    found: dict[tuple[str, str], dict[platforms.Student, list[Any]]] = {}
    for record, row in zip(records, rows, strict=True):
        if record.assignment:
            students = found.setdefault((record.assignment, record.student.platform), {})
            students.setdefault(record.student, []).append(row["total"])
    for (assignment, platform), students in found.items():
        totals = {student: max(each) for student, each in students.items() if None not in each}
        table = platforms.import_table(platform, assignment, totals)
        _replace(out, out / "import" / f"{assignment}-{platform}.csv", sheets.spreadsheet(table))


def _replace(out: Path, path: Path, text: str) -> None:
    """A table that someone has typed into since it was written is moved aside, and not lost."""
    last = out / FOLDER / path.name
    if path.exists() and not (last.exists() and last.read_bytes() == path.read_bytes()):
        kept = path.rename(sheets.unused(path.parent, f"{path.stem}-edited"))
        print(f"{path} had been edited. That version is now {kept}, and nothing is read from it.", file=sys.stderr)
    for each in last, path:
        write_text(each, [text])
