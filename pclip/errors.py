"""The error that pclip raises for anything its user can put right."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from textwrap import shorten


class PclipError(ValueError):
    """Bad input or a missing resource. The message names the cause, and the command line prints nothing else."""


class NotAtHand(PclipError):
    """A data set or an optional package that the user has not got. The message says how to get it."""


class NoSuchFile(PclipError):
    """The hub answered, and does not have the file."""


class BadImage(PclipError):
    """One image cannot be used, and the others may be fine."""

    def __init__(self, source: object, reason: str) -> None:
        super().__init__(source, reason)  # so that it can travel between processes
        self.source, self.reason = source, reason

    def __str__(self) -> str:
        return f"The image {self.source} {self.reason}."


class BadFolder(BadImage):
    """A folder's images cannot be listed."""

    def __str__(self) -> str:
        return f"The folder {self.source} {self.reason}."


OnError = Callable[[BadImage], object] | None


class PclipWarning(UserWarning):
    """The work goes on, but its user should know."""


def cause(error: BaseException) -> str:
    """Another library's message as one short line."""
    return shorten(str(error), 300, placeholder=" ...").rstrip(".") or type(error).__name__


def unknown(kind: str, name: object, known: Iterable[str]) -> PclipError:
    """The error for a name that is not among the known ones, with the nearest of them."""
    names = {option.casefold(): option for option in known}
    nearest = get_close_matches(str(name).casefold(), names, n=1)
    hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(names.values())}." if 0 < len(names) <= 20 else ""
    return PclipError(f"Unknown {kind} {name!r}.{hint}{choices}")
