"""Results go to standard output, and all else to standard error."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pclip.errors import PclipError


def show(table: Any, form: str, classes: Sequence[str] = ()) -> None:
    """The results, and on standard error the classes as they were read, where a slip in a list will be seen."""
    from pclip.report.output import FORMATS

    print(FORMATS[form](table), end="", flush=True)
    if classes:
        print(
            f"{len(classes):,} classes: {', '.join(map(repr, classes[:12]))}{', ...' if classes[12:] else ''}",
            file=sys.stderr,
        )


@contextmanager
def collecting_bad_images() -> Iterator[list[Any]]:
    """A list for their errors. They are named at the end, where they will be seen, and the command then fails."""
    from pclip.encode.files import prepare_pillow
    from pclip.errors import BadFolder
    from pclip.report.output import printable

    prepare_pillow()
    bad: list[Any] = []
    try:
        yield bad
    finally:
        for error in bad:
            print(f"pclip: {printable(str(error))}", file=sys.stderr)
    if bad:
        things = "images or folders" if any(isinstance(error, BadFolder) for error in bad) else "images"
        raise PclipError(f"{len(bad):,} of the {things} {'was' if len(bad) == 1 else 'were'} left out.")
