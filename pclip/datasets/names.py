"""Lists of names and of classes, typed on the command line or kept in a file."""

import os
import re
from pathlib import Path

from pclip.datasets.sheets import (
    HEADER_WITHIN,
    SEPARATORS,
    STRUCTURED,
    heading,
    read_structured,
    read_table,
    read_text,
    rows_of,
)
from pclip.datasets.words import id_key, named_labels, words
from pclip.errors import PclipError
from pclip.factors import class_names

Listed = list[str] | dict[str, str]
"""Names, or names by label."""

CLASS_HEADERS = ("class name", "class names", "class", "classes")
ID_HEADERS = ("label", "folder", "id", "class id", "classid", "wnid", "index", "class")
NAMES_UNDER = ("names", "id2label", "classes", "labels")  # in a detector's or a model's configuration
OTHER_HEADERS = ("name", "names", "label", "labels", "category", "categories", "species")  # or classes themselves
TITLE = re.compile(r"\b(classes|labels|categories|class (names|list))\b|:$", re.IGNORECASE)
LITERAL = re.compile(r"""\s*[\[{]\s*(\d+\s*:\s*)?["']""")  # how a list or a dictionary begins in JSON or Python
FILE_SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx", ".xls", *STRUCTURED)
SAY_CLASS = "Begin the file with a line that says class, and put only names under it."


def split_names(given: str) -> list[str]:
    """The names in a comma-separated list, where one that holds a comma is in double quotes."""
    return [name for _, row in rows_of(given, ",", "The list") for name in row if name]


def read_names(given: str) -> list[str]:
    """The names in a file, or in a comma-separated list, as they are written."""
    listed = _read(given)
    return list(listed.values()) if isinstance(listed, dict) else listed


def read_classes(given: str | Path) -> dict[str, str]:
    """The words for each label of a class list, or of a mapping from labels to names."""
    if not (listed := _read(str(given))):
        raise PclipError(f"There are no class names in {str(given)!r}. Give two or more.")
    if isinstance(listed, dict):
        classes = {label: words(name) or name for label, name in listed.items()}
    else:
        classes = named_labels(class_names(listed))
    class_names(classes)
    return classes


def _read(given: str) -> Listed:
    path = Path(os.path.expanduser(given))  # noqa: PTH111, as Path's own fails on a name such as ~x
    if not os.path.exists(path) or path.is_dir():  # noqa: PTH110, as Path's own fails on a long list
        if "," not in given and path.suffix.lower() in FILE_SUFFIXES:
            raise PclipError(f"There is no file {given}.")
        return split_names(given)
    return _structured(path) if path.suffix.lower() in STRUCTURED else _names_in(path)


def _structured(path: Path) -> Listed:
    """A list or a mapping, alone or in a configuration. That one's labels count from 0, and its names may hold ids."""
    found = whole = read_structured(path)
    if isinstance(found, dict):
        found = next((found[key] for key in NAMES_UNDER if isinstance(found.get(key), list | dict)), found)
        found = {str(i): name for i, name in enumerate(found)} if isinstance(found, list) else found
        if found is whole and "nc" in found:
            raise PclipError(f"{path} is a detector's configuration with no list of classes under `names`.")
    is_configuration = found is not whole
    if isinstance(found, dict) and all(str(n).isdecimal() and not name.isdecimal() for name, n in found.items()):
        found = {str(number): name for name, number in found.items()}  # as torchvision's class_to_idx has them
    names = found.values() if isinstance(found, dict) else found
    if not (isinstance(found, list | dict) and all(isinstance(name, str) for name in names)):
        raise PclipError(
            f'{path} is no list of names. Write ["cat", "dog"], or map labels to names: {{"1": "cat", "2": "dog"}}.'
        )
    if is_configuration and isinstance(found, dict):
        named = named_labels(found.values())
        return {label: named[name] for label, name in found.items()}
    return found


def _cells(line: str, path: Path) -> list[str]:
    """A comma may be part of a name, so it parts a line only if nothing else does."""
    splits = (row for each in sorted(SEPARATORS, key=",".__eq__) for _, row in rows_of(line, each, path))
    return next((row for row in splits if len(row) > 1), [line])


def _names_in(path: Path) -> Listed:
    """A file has a name on each line, or all on one line, or a column that is headed `class`."""
    if LITERAL.match(text := read_text(path)):
        raise PclipError(f"{path} is written as JSON or Python. Rename it to end in .json, or for Python in .yaml.")
    trimmed = [line.strip(f"{SEPARATORS} \xa0") for line in text.split("\n")]
    kept = [i for i, line in enumerate(trimmed) if line and not line.lower().startswith(("# ", "sep="))]
    lines, after_gap = [trimmed[i] for i in kept], [i > 0 and not trimmed[i - 1] for i in kept]
    for i, line in enumerate(lines[:HEADER_WITHIN]):
        headings = [heading(cell) for cell in _cells(line, path)]
        if (known := [name for name in CLASS_HEADERS + OTHER_HEADERS if name in headings]) and len(lines) == 1:
            if headings[0] in (*known, *ID_HEADERS):
                raise PclipError(f"{path} has a header, {line!r}, and no names under it.")
            break
        if known and len(headings) > 1:
            return _columns(path, known)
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


def _columns(path: Path, headers: list[str]) -> Listed:
    """The first of these columns that holds words, by label if another column has a different one for each row."""
    rows = [row for _, row in read_table(path, headers, ID_HEADERS)]
    if not rows:
        raise PclipError(f"{path} has a header, and no names under it.")
    headers = sorted(headers, key=lambda header: "name" not in header)
    worded = next((header for header in headers if any(words(row[header]) for row in rows)), headers[0])
    rows = [row for row in rows if row[worded]]
    for header in ID_HEADERS:
        if header != worded and len({id_key(row[header]) for row in rows if row.get(header)}) == len(rows):
            return {row[header]: row[worded] for row in rows}
    return [row[worded] for row in rows]


def _one_name(line: str, path: Path, separators: str) -> str:
    """A whole line is a name, unless it has one of the `separators` outside quotes."""
    if line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', "") and len(line) > 1:
        return line[1:-1].replace('""', '"').strip()
    if line[0] == '"' and line.count('"') % 2:
        raise PclipError(f"{path} has a quotation mark left open, in {line!r}. Keep each name on one line.")
    if set(line) & set(separators) and not re.fullmatch(r"n?\d+\t[^\t]+", line):
        raise PclipError(f"{path} has several columns, as in {line!r}. Give the one with the names the header class.")
    return line
