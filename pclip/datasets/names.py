"""Lists of names, typed on the command line or kept in a file."""

import json
import os
import re
from pathlib import Path

from pclip.datasets.sheets import HEADER_WITHIN, SEPARATORS, heading, read_table, read_text, rows_of
from pclip.errors import PclipError

CLASS_HEADERS = ("class name", "class names", "class", "classes")
OTHER_HEADERS = ("name", "names", "label", "labels", "category", "categories", "species")  # or classes themselves
TITLE = re.compile(r"\b(classes|labels|categories|class (names|list))\b|:$", re.IGNORECASE)
FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".toml", ".xlsx", ".xls")
SAY_CLASS = "Begin the file with a line that says class, and put only names under it."


def split_names(given: str) -> list[str]:
    """The names in a comma-separated list, where one that holds a comma is in double quotes."""
    return [name for _, row in rows_of(given, ",", "The list") for name in row if name]


def read_names(given: str) -> list[str]:
    """The names in a file, or in a comma-separated list."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111, as Path's own fails on a name such as ~x
    if not os.path.exists(path) or path.is_dir():  # noqa: PTH110, as Path's own fails on a long list
        if "," not in given and path.suffix.lower() in FILE_SUFFIXES:
            raise PclipError(f"There is no file {given}.")
        return split_names(given)
    if path.suffix.lower() not in (".json", ".toml"):
        return _names_in(path)
    try:
        names = json.loads(read_text(path))
    except json.JSONDecodeError:
        names = None
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise PclipError(f'{path} is no list of names. Put one on each line of a .txt file, or write ["cat", "dog"].')
    return names


def _cells(line: str, path: Path) -> list[str]:
    """A comma may be part of a name, so it parts a line only if nothing else does."""
    splits = (row for each in sorted(SEPARATORS, key=",".__eq__) for _, row in rows_of(line, each, path))
    return next((row for row in splits if len(row) > 1), [line])


def _names_in(path: Path) -> list[str]:
    """A file has a name on each line, or all on one line, or a column that is headed `class`."""
    trimmed = [line.strip(f"{SEPARATORS} \xa0") for line in read_text(path).split("\n")]
    kept = [i for i, line in enumerate(trimmed) if line and not line.lower().startswith(("# ", "sep=", "```"))]
    lines, after_gap = [trimmed[i] for i in kept], [i > 0 and not trimmed[i - 1] for i in kept]
    for i, line in enumerate(lines[:HEADER_WITHIN] if len(lines) > 1 else []):
        headings = [heading(cell) for cell in _cells(line, path)]
        if (known := [name for name in CLASS_HEADERS + OTHER_HEADERS if name in headings]) and len(headings) > 1:
            return _column(path, known)
        if known and (
            i == 0 or (known[0] in CLASS_HEADERS and (i == 1 or after_gap[i])) or (i < 3 and TITLE.search(lines[0]))
        ):
            return [_one_name(line, path, "\t") for line in lines[i + 1 :]]
        if known and (i <= 2 or known[0] in CLASS_HEADERS):
            raise PclipError(f"{path}: is {line!r} a header or a class? {SAY_CLASS}")
    if len(lines) > 1 and TITLE.search(lines[0]):
        lines = lines[1:]
    elif len(lines) > 2 and after_gap[1] and not any(after_gap[2:]) and _looks_unlike(lines[0], lines[1:]):
        raise PclipError(f"{path}: is {lines[0]!r} a title or a class? {SAY_CLASS}")
    if len(lines) == 1:
        return [name for name in _cells(lines[0], path) if name]
    return [_one_name(line, path, SEPARATORS if path.suffix.lower() in (".csv", ".tsv") else ";\t") for line in lines]


def _looks_unlike(first: str, others: list[str]) -> bool:
    """Whether it alone is capitalised, or it is the wordiest."""
    return (first[0].isupper() and not any(line.istitle() for line in others)) or all(
        len(first.split()) > len(line.split()) for line in others
    )


def _column(path: Path, headers: list[str]) -> list[str]:
    """The first of these columns that holds words. In `label,name` the first is often a number."""
    rows = [row for _, row in read_table(path, headers)]
    columns = [[row[header] for row in rows if row[header]] for header in headers]
    return next((names for names in columns if not "".join(names).isdigit()), columns[0])


def _one_name(line: str, path: Path, separators: str) -> str:
    """A whole line is a name, unless it has one of the `separators` outside quotes."""
    if line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', "") and len(line) > 1:
        return line[1:-1].replace('""', '"').strip()
    if line[0] == '"' and line.count('"') % 2:
        raise PclipError(f"{path} has a quotation mark left open, in {line!r}. Keep each name on one line.")
    if set(line) & set(separators):
        raise PclipError(f"{path} has several columns, as in {line!r}. Give the one with the names the header class.")
    return line
