"""A notebook as its cells' text and outputs. Nothing else about how it was saved is read."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

LONGEST_TEXT, MOST_PICTURES, LARGEST_PICTURE = 10_000, 6, 3_000_000  # for one cell, in characters


@dataclass(frozen=True)
class Output:
    text: str = ""
    error: str = ""
    pictures: list[str] = field(default_factory=list)  # PNG files, in base 64

    @classmethod
    def bounded(cls, text: str, error: str, pictures: Iterable[Any]) -> "Output":
        joined = ("".join(each.split()) for each in pictures if isinstance(each, str) and len(each) < LARGEST_PICTURE)
        kept = [each for each in joined if re.fullmatch(r"[A-Za-z0-9+/]+=*", each)]
        return cls(text[:LONGEST_TEXT], error[:LONGEST_TEXT], kept[:MOST_PICTURES])


@dataclass(frozen=True)
class Cell:
    is_code: bool
    source: str
    output: Output = field(default_factory=Output)


def read_cells(content: bytes | str) -> list[Cell] | None:
    """None if it is no notebook."""
    try:
        return [
            Cell(cell["cell_type"] == "code", _text(cell.get("source")), _saved(cell.get("outputs") or []))
            for cell in json.loads(content)["cells"]
        ]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None


def _text(lines: Any) -> str:
    return "".join(lines or "").replace("\r\n", "\n")


def _saved(outputs: list[Any]) -> Output:
    texts, pictures = [], []
    for output in outputs:
        if "image/png" in (data := output.get("data") or {}):
            pictures.append(_text(data["image/png"]))
        elif output.get("name") != "stderr":
            texts.append(_text(output.get("text") or data.get("text/plain")))
    return Output.bounded("\n".join(texts), "", pictures)
