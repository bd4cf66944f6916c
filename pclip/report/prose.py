"""Sentences with results in them, as Markdown. Whatever is filled in stays text, so a user's names are no markup."""

import re
from string import Formatter
from textwrap import dedent
from typing import Any

from pclip.report import numbers
from pclip.study.results import Row


def as_text(text: str) -> str:
    """Character references mean the same to Jupyter and to Sphinx, which backslashes do not."""
    return re.sub(r"[!-+/:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", " ".join(text.split()))


class _Filler(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Row):
            row: Any = value
            if format_spec == "paper":
                return numbers.published(row).lstrip("+")
            text = numbers.number(row.value, row.metric)
            return text.lstrip("+−") if format_spec == "size" else text
        return (
            as_text(format(value, format_spec))
            if isinstance(value, str)
            else format(value, format_spec).replace("-", "−")
        )


def fill(text: str, /, **values: Any) -> str:
    """`{gain}` prints a row's value, `{gain:size}` drops its sign, and `{gain:paper}` prints the source's figure."""
    return _Filler().format(dedent(text).strip(), **values)
