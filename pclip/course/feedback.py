"""A student's feedback, as one page that loads and runs nothing."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from pclip.course.records import Record
from pclip.course.sheets import Mark


@cache
def _template() -> jinja2.Template:
    text = Path(__file__).with_name("feedback.html").read_text(encoding="utf-8")
    return jinja2.Template(text, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)


def page(record: Record, row: Mapping[str, Any], marks: Mapping[str, Mark]) -> str:
    """`row` is the record's row of the gradebook."""
    return _template().render(record=record, row=row, marks=marks)
