"""Finds where a student's code names a library's own version of what was asked. It is a hint to read that code."""

import ast
import re
from collections.abc import Iterator

from IPython.core.inputtransformer2 import TransformerManager

from pclip.course.assignment import Assignment
from pclip.course.cells import Cell

EVERYTHING = "import *"


def library_calls(cells: list[Cell], assignment: Assignment) -> list[str]:
    """The names that their own lines import, or take from a module or an object, under whatever alias."""
    found = set()
    for cell in cells:
        try:
            source = TransformerManager().transform_cell(re.sub(r"\A\s*%%.*", "", cell.source)) if cell.is_code else ""
            nodes, lines = list(ast.walk(ast.parse(source))), source.split("\n")
        except (SyntaxError, ValueError, RecursionError, MemoryError, RuntimeError):  # it will not run either
            continue
        for node in nodes:
            for name, line in _names(node):
                if name == EVERYTHING or (name in assignment.library and assignment.is_own(lines[line - 1])):
                    found.add(name)
    return sorted(found)


def _names(node: ast.AST) -> Iterator[tuple[str, int]]:
    match node:
        case ast.Attribute(attr=name) | ast.alias(name=name):
            yield name, node.lineno
        case ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=str(name)), *_]):
            yield name, node.lineno
        case ast.ImportFrom(module=str(module), names=[ast.alias(name="*")]) if module.startswith("pclip."):
            yield EVERYTHING, node.lineno
