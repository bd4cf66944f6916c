"""`Facts`: what is known of a model. The cache keeps them, so that a run which encodes nothing loads nothing."""

import hashlib
import json
import os
from contextlib import suppress
from typing import Any, NamedTuple

from pclip.encode.cache import Cache
from pclip.errors import PclipError

KIND = "facts about models"
HUB_FOLDERS = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")


class Facts(NamedTuple):
    weights_digest: str
    architecture: str
    logit_scale: float
    width: int
    frame: list[Any]
    context_length: int
    vocabulary_size: int
    checkpoint: str | None
    stamp: list[int] | None


def stamp_of(path: str | None) -> list[int] | None:
    """It changes whenever the file does."""
    with suppress(OSError):
        found = os.stat(path or "")  # noqa: PTH116
        return [found.st_size, found.st_mtime_ns, found.st_ctime_ns]
    return None


def _key(subject: str) -> bytes:
    return hashlib.sha256(ascii([subject, Facts._fields, *map(os.environ.get, HUB_FOLDERS)]).encode()).digest()


def recall(cache: Cache, subject: str) -> Facts | None:
    """What was noted, unless the checkpoint has changed or gone since."""
    with suppress(PclipError):  # a cache that cannot be used is reported when something is encoded
        for value in cache.get([_key(subject)]).values():
            facts = Facts(*json.loads(value))
            return facts if facts.stamp and facts.stamp == stamp_of(facts.checkpoint) else None
    return None


def note(cache: Cache, subject: str, facts: Facts) -> None:
    with suppress(PclipError):
        cache.put(KIND, {_key(subject): json.dumps(facts).encode()}, replace=True)
