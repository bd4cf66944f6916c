"""Users' text files: JSON, TOML and YAML, and tables as people type them and as Excel saves them."""

import csv
import io
import json
import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from pclip.errors import PclipError

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # rows, for a title and notes above it
STRUCTURED: dict[str, Callable[[str], Any]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    **dict.fromkeys([".yaml", ".yml"], partial(yaml.load, Loader=yaml.BaseLoader)),  # all text, so `no` stays a name
}


class NoHeader(PclipError):
    """No row of a table names the columns that are needed."""


def read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PclipError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise PclipError(f'{path} is not UTF-8 text. Save it as UTF-8, which in Excel is "CSV UTF-8".')
    return re.sub(r"(?m)^```.*$", "", text)  # the fences round a block that was copied from Markdown


def read_structured(path: Path) -> Any:
    """What a file holds, in the format that its extension names, or else in TOML."""
    suffix, text = path.suffix.lower() if path.suffix.lower() in STRUCTURED else ".toml", read_text(path)
    try:
        return STRUCTURED[suffix](text)
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise PclipError(f"{path} must be UTF-8 {suffix[1:].upper()}: {' '.join(str(error).split())}") from error


def rows_of(text: str, separator: str, source: object) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with its line number and its cells trimmed."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise PclipError(f"{source}, line {reader.line_num}: {error}. Is a quotation mark left open?") from error


def heading(cell: str) -> str:
    return " ".join(cell.casefold().replace("_", " ").strip("#: ").split())


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and named cells. The header is the first row that has all the `columns`."""
    text = read_text(path)
    for separator in SEPARATORS:
        rows = rows_of(text, separator, path)
        for _, (_, cells) in zip(range(HEADER_WITHIN), rows, strict=False):
            header = [heading(cell) for cell in cells]
            if all(heading(name) in header for name in columns):
                places = {
                    name: header.index(heading(name)) for name in (*columns, *optional) if heading(name) in header
                }
                if twice := [name for name in places if header.count(heading(name)) > 1]:
                    raise PclipError(f"{path} has two columns called {twice[0]}.")
                return [
                    (line, _named(row, places, len(header), f"{path}, line {line}"))
                    for line, row in rows
                    if list(map(heading, row)) != header
                ]
    raise NoHeader(f"{path} needs a header row that names {' and '.join(columns)}.")


def _named(row: list[str], places: dict[str, int], width: int, where: str) -> dict[str, str]:
    if any(row[width:]):
        raise PclipError(f"{where} has more cells than the header. Quote a value that holds the separator.")
    cells = {name: row[place] if place < len(row) else "" for name, place in places.items()}
    if any("\n" in cell for cell in cells.values()):
        raise PclipError(f"{where} ends a cell that runs over several lines. Is a quotation mark left open?")
    return cells
