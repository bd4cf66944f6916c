"""What a build shows on standard error: a line for each finished chapter, under one that says what is running."""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

QUIET_IN_A_LOG = 300  # seconds


class Status:
    def __init__(self) -> None:
        self._line = tqdm(bar_format="{elapsed} {desc}", leave=False, disable=not sys.stderr.isatty())
        self._said_at = time.monotonic()
        self._running: dict[str, str] = {}

    def close(self) -> None:
        self._line.close()

    @contextmanager
    def chapter(self, name: str) -> Iterator["Stream"]:
        """Yields a stand-in for the chapter's standard error."""
        start = time.monotonic()
        self.show(name, "")
        try:
            yield Stream(self, name)
        finally:
            del self._running[name]
        self.say(f"{name:<12}{time.monotonic() - start:5.0f} s")

    def show(self, name: str, doing: str) -> None:
        self._running[name] = f"{name} ({doing})" if doing else name
        if self._line.disable and time.monotonic() - self._said_at > QUIET_IN_A_LOG:
            self.say(f"Still running {self._running[name]}")
        self._redraw()

    def say(self, line: str) -> None:
        self._line.clear()
        print(line, file=sys.stderr)
        self._said_at = time.monotonic()
        self._redraw()

    def _redraw(self) -> None:
        self._line.set_description_str(", ".join(self._running.copy().values()))


class Stream:
    """A kernel's bars become the chapter's state, and its messages are passed on."""

    def __init__(self, status: Status, name: str) -> None:
        self.status, self.name = status, name

    def write(self, text: str) -> None:
        for part in map(str.strip, re.split(r"[\r\n]|\x1b\[A", text)):
            if bar := re.fullmatch(r"(.*?):? *(\d+%\|.*\| )?(\S+ ?\w*) \[[\d:]+(?:<([\d:?]+))?.*/.*\]", part):
                self.status.show(self.name, f"{bar[1]} {bar[3]}" + (f", {bar[4]} left" if bar[4] else ""))
            elif part:
                self.status.say(f"{self.name}: {part}")

    def flush(self) -> None:
        """Nothing is held back."""
