"""`Rerun`: the grader's side of a student's process. Whatever comes back from it is only data."""

import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from pclip.course import values
from pclip.course.answers import Fault, Stopped
from pclip.course.cells import Output
from pclip.course.isolation import Isolation
from pclip.errors import PclipError

LONGEST_REPLY = 50_000_000  # bytes
STARTING = 300  # seconds, which do not count against the student


class OutOfTime(Stopped):
    """The student's code used up its time."""


class Rerun:
    """The student's time runs only while the grader is waiting for their code."""

    def __init__(self, process: Any, seconds: float) -> None:
        self._process = process
        self._left = float(STARTING)
        try:
            self._exchange(b"")
        except Stopped as error:
            self.stop()
            said = self._process.stderr.read().decode(errors="replace").strip().splitlines()
            raise PclipError(f"The process that runs notebooks did not start: {' '.join(said[-3:])}") from error
        self._left = seconds

    def run(self, source: str, seed: int) -> Output:
        match self._exchange(values.dumps(("run", source, seed))):
            case str(text), str(error), tuple(pictures):
                return Output.bounded(text, error, pictures)
        raise Stopped

    def read(self, name: str) -> tuple[str, Any]:
        return self._exchange(values.dumps(("read", name)))

    def call(self, name: str, arguments: Sequence[Any], kind: str) -> Any:
        return self._exchange(values.dumps(("call", name, values.plain(arguments), kind)))

    def stop(self) -> None:
        """With all that it started, in whatever process group."""
        if self._process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                parent = psutil.Process(self._process.pid)
                for each in parent, *parent.children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        each.kill()

    def _exchange(self, request: bytes) -> Any:
        start, timer = time.monotonic(), threading.Timer(min(self._left, threading.TIMEOUT_MAX), self.stop)
        timer.start()
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            worked, reply = values.loads(self._process.stdout.readline(LONGEST_REPLY))
        except (OSError, ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise OutOfTime if time.monotonic() - start >= self._left else Stopped from error
        finally:
            timer.cancel()
            self._left -= time.monotonic() - start
        if worked is not True:
            raise Fault(str(reply)[:1000])
        return reply


@contextmanager
def rerun(isolation: Isolation, model: str, seconds: float) -> Iterator[Rerun]:
    """A new process for one notebook, which can load that model."""
    pipe = subprocess.PIPE
    with isolation.launch(model) as options:
        process, student = subprocess.Popen(**options, stdin=pipe, stdout=pipe, stderr=pipe), None
        try:
            yield (student := Rerun(process, seconds))
        finally:
            student.stop() if student else process.kill()
            with suppress(BrokenPipeError), process:  # closes its pipes
                pass
            process.wait()
