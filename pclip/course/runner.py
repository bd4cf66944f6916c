"""The process that runs a student's cells, and then answers the tests' requests. It never sees a test or a mark.

Each request is a line on standard input, and each reply a line on standard output.
"""

import base64
import os
import sys
from types import SimpleNamespace
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from pclip.course import values
from pclip.course.answers import Fault, Variables, described

MEMORY = 8 << 30  # bytes


class Shell(InteractiveShell):
    """IPython without a kernel, so that it does not matter which kernel a notebook names."""

    def enable_gui(self, gui: Any = None) -> None:
        """There is no screen. Plots are drawn inline."""

    def showtraceback(self, *args: Any, **options: Any) -> None:
        """An error goes into the reply."""

    showsyntaxerror = showtraceback


def run(shell: Shell, source: str, seed: int) -> tuple[str, str, tuple[str, ...]]:
    """What a cell printed, its error if any, and its pictures. The cohort's seed is set first, whatever was typed."""
    shell.user_ns |= {"seed": seed, "grader": SimpleNamespace(check=lambda *_: None)}
    with capture_output() as captured:
        result = shell.run_cell(source)
    shown, error = [output.data for output in captured.outputs], result.error_before_exec or result.error_in_exec
    text = captured.stdout + "".join(f"{each.get('text/plain', '')}\n" for each in shown if "image/png" not in each)
    pictures = [each["image/png"] for each in shown if "image/png" in each]
    encoded = (each if isinstance(each, str) else base64.b64encode(each).decode() for each in pictures)
    return text[:100_000], described(error) if error else "", tuple(encoded)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    shell = Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    if sys.platform == "linux":
        import resource

        present = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY if present < 0 else min(MEMORY, present),) * 2)
    for stream in 0, 1, 2:
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    answers = Variables(shell.user_ns)
    actions: dict[str, Any] = {"run": lambda *args: run(shell, *args), "read": answers.read, "call": answers.call}
    reply: tuple[bool, Any] = (True, "ready")
    while True:
        replies.write(values.dumps(reply))
        replies.flush()
        if not (line := requests.readline()):
            os._exit(0)  # without waiting for any thread that a cell started
        action, *arguments = values.loads(line)
        try:
            reply = (True, actions[action](*arguments))
        except Fault as fault:
            reply = (False, str(fault))


if __name__ == "__main__":
    main()
