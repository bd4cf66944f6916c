"""A student's answers, as the tests see them: values to read and functions to call."""

import traceback
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any, Protocol

from pclip.course.values import as_kind, plain

FUNCTION, VALUE = "function", "value"


class Fault(Exception):
    """The student's code raised an error, or gave no answer."""


class Stopped(Exception):
    """The student's process has ended, so nothing more can be asked of it."""


class Answers(Protocol):
    def read(self, name: str) -> tuple[str, Any]:
        """`FUNCTION`, or `VALUE` and the value."""

    def call(self, name: str, arguments: Sequence[Any], kind: str) -> Any:
        """A function's result, given its arrays as that kind."""


def described(error: BaseException) -> str:
    return shorten(traceback.format_exception_only(error)[-1][:2000], 400, placeholder=" ...")


class Variables:
    """The answers among a notebook's variables, in this process."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self.names = names

    def read(self, name: str) -> tuple[str, Any]:
        if (value := self.names.get(name, ...)) is ...:
            raise Fault(f"`{name}` has no value. Its cell is unfinished, has not been run, or raised an error.")
        try:
            return (FUNCTION, None) if callable(value) else (VALUE, plain(value))
        except Exception as error:
            raise Fault(f"`{name}` cannot be read. {described(error)}") from error

    def call(self, name: str, arguments: Sequence[Any], kind: str) -> Any:
        try:
            result = plain(self.names[name](*(as_kind(each, kind) for each in arguments)))
        except (Exception, SystemExit) as error:
            raise Fault(f"`{name}` raised {described(error)}") from error
        if result is None:
            raise Fault(f"`{name}` returned nothing.")
        return result
