"""A chapter as a document: its jupytext source, its parameters, and what a run leaves in it."""

import ast
import math
from collections.abc import Iterator, Sequence
from typing import Any

import jupytext
import yaml
from nbformat import NotebookNode

from pclip.errors import PclipError, unknown
from pclip.paths import PROJECT
from pclip.report.page import METADATA
from pclip.study.records import MISSING

Value = str | int | float | bool
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def _notebooks() -> list[str]:
    """The pages of the table of contents that have a notebook, in the book's order."""
    contents = yaml.safe_load((PROJECT / "book" / "_toc.yml").read_text(encoding="utf-8"))
    pages = [contents["root"], *(page["file"] for part in contents["parts"] for page in part["chapters"])]
    return [page for page in pages if (PROJECT / "notebooks" / f"{page}.py").exists()]


def names() -> list[str]:
    """The chapters that run experiments. Each has a cell of parameters."""
    return [name for name in _notebooks() if tagged(source(name), "parameters")]


def summaries() -> list[str]:
    """The pages that only read the chapters' results, and so run after them in every build."""
    return [name for name in _notebooks() if not tagged(source(name), "parameters")]


def source(name: str) -> NotebookNode:
    """The chapter as an unexecuted notebook."""
    notebook = jupytext.read(PROJECT / "notebooks" / f"{name}.py")
    del notebook.metadata["jupytext"]
    return notebook


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def _assignments(notebook: NotebookNode) -> Iterator[tuple[str, ast.expr]]:
    for statement in ast.parse("\n".join(cell.source for cell in tagged(notebook, "parameters"))).body:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            yield statement.targets[0].id, statement.value


def defaults(notebook: NotebookNode) -> dict[str, Value]:
    """The parameters cell's values. Each is a one-line literal, whose type is the parameter's."""
    return {name: ast.literal_eval(value) for name, value in _assignments(notebook)}


def convert(name: str, text: str, default: Value) -> Value:
    """A typed value as its parameter's type."""
    if (name, text.lower()) == ("recompute", MISSING):
        return MISSING
    kind = type(default)
    try:
        value = TRUTH[text.lower()] if kind is bool else kind(text)
        if not isinstance(value, float) or math.isfinite(value):
            return value
    except (KeyError, ValueError):
        pass
    wanted = {bool: "true or false", int: "a whole number", float: "a number, such as 2.5"}[kind]
    raise PclipError(f"The parameter {name} must be {wanted}, not {text!r}.")


def parameters(chosen: Sequence[str], typed: Sequence[Sequence[str]]) -> dict[str, dict[str, Value]]:
    """For each chapter, the typed parameters that change its own. One that none of them has is an error."""
    known = {chapter: defaults(source(chapter)) for chapter in chosen}
    for name, _ in typed:
        if not any(name in each for each in known.values()):
            raise unknown("parameter", name, [name for each in known.values() for name in each])
    given = {
        chapter: {name: convert(name, text, each[name]) for name, text in typed if name in each}
        for chapter, each in known.items()
    }
    return {
        chapter: {name: value for name, value in values.items() if value != known[chapter][name]}
        for chapter, values in given.items()
    }


def write_parameters_in(notebook: NotebookNode, changed: dict[str, Value]) -> None:
    """Show the values that were used in the parameters cell itself, in place of papermill's second cell."""
    (cell,) = tagged(notebook, "parameters")
    lines = cell.source.encode().split(b"\n")  # ast counts columns in bytes
    for name, value in _assignments(notebook):
        if name in changed:
            line = lines[value.lineno - 1]
            lines[value.lineno - 1] = (
                line[: value.col_offset] + repr(changed[name]).encode() + line[value.end_col_offset :]
            )
    cell.source = b"\n".join(lines).decode()
    for injected in tagged(notebook, "injected-parameters"):
        notebook.cells.remove(injected)


def outcome(notebook: NotebookNode) -> dict[str, Any] | None:
    """What a run left: `rows`, `seconds`, changed `parameters`, `date` and `facts`. None if the chapter has not run."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "rows" in output.get("metadata", {}).get(METADATA, {}):
                return {**output.metadata[METADATA], **notebook.metadata[METADATA]}
    return None
