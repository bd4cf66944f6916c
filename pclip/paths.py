"""Where the project's own files, the user's data sets and the cache live, and how a file is safely replaced."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from pclip.errors import PclipError

_PACKAGE = Path(__file__).resolve().parent
PROJECT = _PACKAGE / "_project" if (_PACKAGE / "_project").is_dir() else _PACKAGE.parent  # a wheel, or a checkout
DATA = PROJECT / "data"


def data_root() -> Path:
    """The folder that holds the user's copies of data sets."""
    return Path(os.environ.get("PCLIP_DATA") or platformdirs.user_data_path("pclip")).expanduser().absolute()


def cache_folder() -> Path:
    """The folder that holds the embedding cache."""
    return Path(os.environ.get("PCLIP_CACHE") or platformdirs.user_cache_path("pclip")).expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` in one step on success, so a failure leaves the old file whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}-{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, parts: Iterable[str]) -> None:
    """Write a command's result in UTF-8, whole or not at all."""
    try:
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(parts)
    except OSError as error:
        raise PclipError(f"Cannot write {path}: {error.strerror}.") from error
