"""Running a question's tests, which otter wrote from the source, on a student's answers."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from otter.test_files.exception_test import ExceptionTestFile

from pclip.course.answers import FUNCTION, Answers, Fault, Stopped, Variables, described
from pclip.course.values import KINDS


def close(found: Any, expected: Any, within: float = 1e-4) -> bool:
    """Whether they have the same shape, and nearly the same numbers."""
    found, expected = np.asarray(found, float), np.asarray(expected, float)
    return found.shape == expected.shape and bool((np.abs(found - expected) <= within).all())


@dataclass(frozen=True)
class Check:
    """One test. Its function's name says what should hold, its docstring is the hint, and it takes names as arguments.

    A question's points are shared by its hidden tests. A public one earns nothing, since its cases can be read.
    """

    question: str
    points: float
    function: Callable[..., None]

    @property
    def name(self) -> str:
        return self.function.__name__.removeprefix("test_").replace("_", " ").capitalize()

    def failure(self, answers: Answers, given: Mapping[str, Any]) -> str:
        """Why it fails, or nothing if it passes with any kind of array. What is `given` is not the student's to set."""
        details, calls = [], list[bool]()

        def call(name: str, kind: str, *arguments: Any) -> Any:
            calls.append(any(isinstance(each, np.ndarray) for each in arguments))
            return answers.call(name, arguments, kind)

        def argument(name: str, kind: str) -> Any:
            if name == "close" or name in given:
                return given.get(name, close)
            form, value = answers.read(name)
            return partial(call, name, kind) if form == FUNCTION else value

        for kind in KINDS:
            try:
                self.function(*(argument(name, kind) for name in inspect.signature(self.function).parameters))
                return ""
            except Stopped:
                raise
            except AssertionError:
                details.append("")
            except Fault as fault:
                details.append(str(fault))
            except Exception as error:
                details.append(f"The answer is not in the form that was asked for. {described(error)}")
            if not any(calls):
                break
        hint = " ".join((self.function.__doc__ or "The answer is not right.").split())
        # Code that ran with one kind of array is not at fault for raising an error with another.
        return "\n".join([*dict.fromkeys(details[:2] if all(details) else []), hint])


def read_checks(source: str) -> list[Check]:
    """From one question's file of tests."""
    file = ExceptionTestFile.from_string(f"import numpy as np\n{source}")
    share = round(file.possible, 6) / max(1, sum(case.hidden for case in file.test_cases))
    return [Check(file.name, share * case.hidden, case.body.test_func) for case in file.test_cases]


class Grader:
    """The public tests in a student's notebook. It needs no file, so the notebook may have any name, anywhere."""

    def __init__(self, tests: Mapping[str, str], variables: Mapping[str, Any]) -> None:
        self.tests, self.answers = tests, Variables(variables)

    def check(self, question: str) -> None:
        """Run a question's public tests, and print a hint for each that fails."""
        for check in read_checks(self.tests[question]):
            failure = check.failure(self.answers, {})
            print(f"Not yet: {check.name}. {failure}" if failure else f"Passed: {check.name}.")
