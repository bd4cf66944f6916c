"""A table as text for a terminal, a spreadsheet or a program. Users' names stay text in each."""

import json
import re

import pandas as pd


def printable(text: str) -> str:
    """With control codes spelt out, so that no name can steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda code: repr(code[0])[1:-1], text)


def _rounded(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """In float64, since a rounded float32 is still written with many digits."""
    return table.astype(dict.fromkeys(table.select_dtypes("float32"), float)).round(digits)


def as_csv(table: pd.DataFrame) -> str:
    """A name that a spreadsheet would take for a formula gets an apostrophe."""

    def guarded(value: object) -> object:
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+\-@]", value) else value

    text = {name: values.map(guarded) for name, values in table.select_dtypes(exclude="number").items()}
    return _rounded(table, 4).assign(**text).rename(columns=guarded).to_csv(index=False, lineterminator="\n")


def as_json(table: pd.DataFrame) -> str:
    """A list with an object for each row."""
    rows = _rounded(table, 6).astype(object).where(table.notna(), None).to_dict("records")
    return json.dumps(rows, indent=1, ensure_ascii=False) + "\n"


def as_columns(table: pd.DataFrame) -> str:
    """Aligned for reading, with numbers to the right."""

    def text(value: object) -> str:
        return "" if pd.isna(value) else f"{value:.3f}" if isinstance(value, float) else printable(str(value))

    columns = []
    for name, values in table.items():
        cells, numeric = [text(name), *map(text, values)], pd.api.types.is_numeric_dtype(values)
        width = max(map(len, cells))
        columns.append([cell.rjust(width) if numeric else cell.ljust(width) for cell in cells])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


FORMATS = {"table": as_columns, "csv": as_csv, "json": as_json}
