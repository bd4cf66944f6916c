"""The files that students handed in, from a folder or a zip. A zip is read in memory, so no name in it is a path."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from pclip.errors import PclipError, cause

LARGEST_FILE, LARGEST_ZIP, MOST_FILES = 50_000_000, 5_000_000_000, 10_000  # bytes and files, once unpacked
MOST_OWN_FILES = 200  # in one student's zip, which may unpack to LARGEST_FILE
DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


class Unreadable(Exception):
    """One submission cannot be read. The message says why."""


@dataclass(frozen=True)
class Submission:
    name: str
    open: Callable[[], IO[bytes]]

    def read(self) -> bytes:
        try:
            with self.open() as file:
                content = file.read(LARGEST_FILE + 1)
        except DAMAGE as error:
            raise Unreadable(f"The file cannot be read: {cause(error)}.") from error
        if len(content) > LARGEST_FILE:
            raise Unreadable(f"The file is over {LARGEST_FILE // 10**6} MB. Clear its outputs, and hand it in again.")
        return content


@contextmanager
def opened(path: Path) -> Iterator[list[Submission]]:
    """Every file in a folder or a zip, at any depth, or one notebook. A student's own zip gives its notebooks."""
    with ExitStack() as stack:
        if path.is_dir():
            files = [_file(each, each.relative_to(path).as_posix()) for each in path.rglob("*") if not each.is_dir()]
        elif path.is_file() and path.suffix.lower() == ".zip":
            try:
                files = _members(stack.enter_context(zipfile.ZipFile(path)), "", LARGEST_ZIP, MOST_FILES)
            except (*DAMAGE, Unreadable) as error:
                raise PclipError(f"Cannot read {path}: {cause(error)}.") from error
        elif path.is_file():
            files = [_file(path.resolve(), path.name)]
        else:
            raise PclipError(f"There is no folder or file {path}.")
        found = [each for file in sorted(filter(_wanted, files), key=lambda file: file.name) for each in _within(file)]
        if not found:
            raise PclipError(f"There are no submissions under {path}.")
        yield found


def _refuse(reason: str) -> IO[bytes]:
    raise Unreadable(reason)


def _file(path: Path, name: str) -> Submission:
    if path.is_symlink() or not path.is_file():
        return Submission(name, partial(_refuse, "It is a link or a device, which could lead to someone else's work."))
    return Submission(name, lambda: path.open("rb"))


def _wanted(file: Submission) -> bool:
    """Not what an editor or an archiver leaves behind."""
    parts = PurePosixPath(file.name).parts
    return not any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)


def _members(archive: zipfile.ZipFile, prefix: str, largest: int, most: int) -> list[Submission]:
    entries = [entry for entry in archive.infolist() if not entry.is_dir()]
    if len(entries) > most or sum(entry.file_size for entry in entries) > largest:
        raise Unreadable(f"The zip unpacks to over {most:,} files or {largest // 10**6:,} MB.")
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise Unreadable("The zip has an unusual compression, whose size cannot be bounded. Make an ordinary one.")
    return [Submission(prefix + each.filename.replace("\\", "/"), partial(archive.open, each)) for each in entries]


def _notebooks(file: Submission) -> list[Submission]:
    members = _members(zipfile.ZipFile(io.BytesIO(file.read())), f"{file.name}/", LARGEST_FILE, MOST_OWN_FILES)
    return [each for each in members if _wanted(each) and each.name.lower().endswith(".ipynb")]


def _within(file: Submission) -> list[Submission]:
    """A zip is opened again for each of its notebooks, so that only one is in memory at a time."""
    if not file.name.lower().endswith(".zip"):
        return [file]
    try:
        names = [each.name for each in _notebooks(file)]
    except (*DAMAGE, Unreadable) as error:
        return [Submission(file.name, partial(_refuse, f"{cause(error)}."))]
    return [Submission(name, partial(lambda i: _notebooks(file)[i].open(), i)) for i, name in enumerate(names)] or [
        file
    ]
