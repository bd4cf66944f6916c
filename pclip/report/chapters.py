"""A chapter's life: its jupytext source, its parameters, its run through papermill, and what it leaves behind."""

import ast
import math
import re
import sys
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
import yaml
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from pclip.errors import PclipError, unknown
from pclip.paths import PROJECT
from pclip.report.page import METADATA

Value = str | int | float | bool
TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def names() -> list[str]:
    """The chapters, in the book's order: the pages of its table of contents that have a notebook."""
    contents = yaml.safe_load((PROJECT / "book" / "_toc.yml").read_text(encoding="utf-8"))
    pages = [page["file"] for part in contents["parts"] for page in part["chapters"]]
    return [page for page in pages if (PROJECT / "notebooks" / f"{page}.py").exists()]


def source(name: str) -> NotebookNode:
    """The chapter as an unexecuted notebook."""
    notebook = jupytext.read(PROJECT / "notebooks" / f"{name}.py")
    del notebook.metadata["jupytext"]
    return notebook


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def _assignments(notebook: NotebookNode) -> Iterator[tuple[str, ast.expr]]:
    (cell,) = tagged(notebook, "parameters")
    for statement in ast.parse(cell.source).body:
        if isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            yield statement.targets[0].id, statement.value


def defaults(notebook: NotebookNode) -> dict[str, Value]:
    """The parameters cell's values. Each is a one-line literal, whose type is the parameter's."""
    return {name: ast.literal_eval(value) for name, value in _assignments(notebook)}


def convert(name: str, text: str, default: Value) -> Value:
    """A typed value as its parameter's type."""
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
    """For each chapter, the typed parameters that it has. One that none of them has is an error."""
    known = {chapter: defaults(source(chapter)) for chapter in chosen}
    for name, _ in typed:
        if not any(name in each for each in known.values()):
            raise unknown("parameter", name, [name for each in known.values() for name in each])
    return {
        chapter: {name: convert(name, text, each[name]) for name, text in typed if name in each}
        for chapter, each in known.items()
    }


def own_kernel(scratch: Path) -> type[AsyncKernelManager]:
    """Starts this very Python, whatever kernels the user has installed, on sockets that only they can open."""
    private: dict[str, Any] = {} if sys.platform == "win32" else {"transport": "ipc", "ip": str(scratch / "kernel")}

    class OwnKernel(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **private, **options)

    return OwnKernel


def execute(name: str, values: dict[str, Value], scratch: Path) -> NotebookNode:
    """Run a chapter. Its progress goes to standard error, and not into the page."""
    notebook, path = source(name), scratch / f"{name}.ipynb"
    changed = {key: value for key, value in values.items() if value != defaults(notebook)[key]}
    nbformat.write(notebook, path)
    try:
        notebook = papermill.execute_notebook(
            path,
            None,
            changed,
            progress_bar={"desc": name, "disable": not sys.stderr.isatty()},
            stderr_file=sys.stderr,
            kernel_manager_class=own_kernel(scratch),
        )
    except papermill.PapermillExecutionError as error:
        trace = re.sub(r"\x1b\[[0-9;]*m", "", "\n".join(error.traceback))
        raise PclipError(error.evalue if error.ename == PclipError.__name__ else f"{name} failed:\n{trace}") from error
    _write_parameters_in(notebook, changed)
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    del notebook.metadata["papermill"]  # it holds scratch paths
    notebook.metadata[METADATA] = {"parameters": changed, "date": datetime.now(UTC).date().isoformat()}
    return notebook


def _write_parameters_in(notebook: NotebookNode, changed: dict[str, Value]) -> None:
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
    """What a run left: `rows`, `seconds`, changed `parameters` and `date`. None if the chapter has not run."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if METADATA in output.get("metadata", {}):
                return {**output.metadata[METADATA], **notebook.metadata[METADATA]}
    return None
