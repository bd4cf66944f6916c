"""Tables and lists of names, as people type them and as Excel and Notepad save them."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from pclip.errors import PclipError

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows, for a title and notes above it
CLASS_HEADERS = ("class", "classes", "class name", "class names")
OTHER_HEADERS = ("label", "labels", "name", "names", "category", "categories")  # which could be classes themselves
LIST_SUFFIXES = (".txt", ".csv", ".tsv", ".toml", ".xlsx", ".xls", ".json")


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PclipError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise PclipError(f'{path} is not UTF-8 text. Save it as UTF-8, which in Excel is "CSV UTF-8".')
    return text


def _rows(text: str, separator: str, source: object) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line number and its cells trimmed."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise PclipError(f"{source}, line {reader.line_num}: {error}. Is a quotation mark left open?") from error


def _heading(cell: str) -> str:
    return " ".join(cell.casefold().replace("_", " ").strip("#: ").split())


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and named cells. The header is the first row that has all the `columns`."""
    text = read_text(path)
    for separator in SEPARATORS:
        rows = _rows(text, separator, path)
        for _, (_, cells) in zip(range(HEADER_WITHIN), rows, strict=False):
            header = [_heading(cell) for cell in cells]
            if all(_heading(name) in header for name in columns):
                places = {
                    name: header.index(_heading(name)) for name in (*columns, *optional) if _heading(name) in header
                }
                if twice := [name for name in places if header.count(_heading(name)) > 1]:
                    raise PclipError(f"{path} has two columns called {twice[0]}.")
                return [
                    (line, _named(row, places, len(header), f"{path}, line {line}"))
                    for line, row in rows
                    if row != cells
                ]
    raise PclipError(f"{path} needs a header row that names {' and '.join(columns)}.")


def _named(row: list[str], places: dict[str, int], width: int, where: str) -> dict[str, str]:
    if any(row[width:]):
        raise PclipError(f"{where} has more cells than the header. Quote a value that holds the separator.")
    cells = {name: row[place] if place < len(row) else "" for name, place in places.items()}
    if any("\n" in cell for cell in cells.values()):
        raise PclipError(f"{where} ends a cell that runs over several lines. Is a quotation mark left open?")
    return cells


def read_names(given: str) -> list[str]:
    """The names in a file, or in a comma-separated list, where one that holds a comma is in double quotes."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111, as Path's own fails on a name such as ~x
    if os.path.exists(path) and not path.is_dir():  # noqa: PTH110, as Path's own fails on a long list
        return _names_in(path)
    if "," not in given and path.suffix.lower() in LIST_SUFFIXES:
        raise PclipError(f"There is no file {given}.")
    return [name for _, row in _rows(given, ",", "The list") for name in row if name]


def _names_in(path: Path) -> list[str]:
    """A file has a name on each line, or all on one line, or a column that is headed `class`."""
    trimmed = (line.strip(f"{SEPARATORS} \xa0") for line in read_text(path).split("\n"))
    lines = [line for line in trimmed if line and not line.lower().startswith(("# ", "sep="))]
    for i, line in enumerate(lines[:HEADER_WITHIN]):
        cells = max((row for each in SEPARATORS for _, row in _rows(line, each, path)), key=len, default=[])
        if len(lines) == 1:
            return [name for name in cells if name]
        headings = [_heading(cell) for cell in cells]
        known = [name for name in CLASS_HEADERS + OTHER_HEADERS * (len(cells) > 1 or not i) if name in headings]
        if known and len(cells) > 1:
            return [row[known[0]] for _, row in read_table(path, known[:1]) if row[known[0]]]
        if known:
            return [_one_name(line, path) for line in lines[i + 1 :]]
        if i == 1 and headings and headings[0] in OTHER_HEADERS:
            raise PclipError(f"{path}: is {line!r} a header or a class? Put a line that says class above the names.")
    return [_one_name(line, path) for line in lines]


def _one_name(line: str, path: Path) -> str:
    """In a text file a line is one name, commas and all. A spreadsheet would have quoted it."""
    if line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', ""):
        return line[1:-1].replace('""', '"').strip()
    if "\t" in line or (path.suffix.lower() in (".csv", ".tsv") and set(line) & set(SEPARATORS)):
        raise PclipError(f"{path} has several columns, as in {line!r}. Give the one with the names the header class.")
    return line
