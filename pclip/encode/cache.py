"""The embedding cache: one SQLite file of checksummed values, bounded by dropping the least recently used.

SQLite's transactions make writes atomic and let processes share the file. It keeps its default rollback journal,
since write-ahead logging does not work on network file systems, where many home folders are.
"""

import math
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from pclip.errors import PclipError
from pclip.paths import cache_folder, write_text

T = TypeVar("T")

VERSION = 1  # in the file's name, so that releases with different formats never open each other's
DEFAULT_GIGABYTES = 5.0
SCHEMA = """
    PRAGMA page_size = 8192;
    CREATE TABLE IF NOT EXISTS entries (key BLOB UNIQUE, kind TEXT, used INTEGER, checksum INTEGER, value BLOB);
    CREATE INDEX IF NOT EXISTS by_use ON entries (used);
"""
KEYS_A_QUERY = 900
ELSEWHERE = "You can set PCLIP_CACHE to another folder."
# Our statements are fixed, so a plain error or a broken constraint means that the schema is not the one we wrote.
DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


def configured_limit(reserved: Path) -> int:
    """The bound in bytes, from `PCLIP_CACHE_GB`, or else from the file that `Cache.reserve` wrote."""
    setting = os.environ.get("PCLIP_CACHE_GB") or DEFAULT_GIGABYTES
    with suppress(OSError, ValueError):
        setting = os.environ.get("PCLIP_CACHE_GB") or int(reserved.read_text())
    try:
        if 0 < float(setting) < math.inf:
            return int(float(setting) * 1e9)
    except ValueError:
        pass
    raise PclipError(f"PCLIP_CACHE_GB must be a positive number of gigabytes, such as 2.5, not {setting!r}.")


def _hour() -> int:
    """Use is dated to the hour, so that reading an entry again seldom means writing it."""
    return int(time.time() // 3600)


def _checksum(key: bytes, value: bytes) -> int:
    return zlib.crc32(value, zlib.crc32(key))


def _bytes_in_use(db: sqlite3.Connection) -> int:
    pages, free, size = (db.execute(f"PRAGMA {x}").fetchone()[0] for x in ("page_count", "freelist_count", "page_size"))
    return (pages - free) * size


def _is_damage(error: Exception) -> bool:
    """An error without a code is Python's, for text in the file that is not UTF-8."""
    return not isinstance(error, OSError) and getattr(error, "sqlite_errorcode", DAMAGED[0]) & 0xFF in DAMAGED


class Cache:
    """Bytes by key. The caller's key must cover everything that decides the value."""

    def __init__(self, folder: Path | None = None, limit: int | None = None) -> None:
        self.path = (folder or cache_folder()) / f"embeddings-v{VERSION}.sqlite"
        self._reserved = self.path.with_suffix(".gigabytes")
        self.limit = limit or configured_limit(self._reserved)

    def reserve(self, gigabytes: float) -> None:
        """Add to the default bound until the cache is cleared, so that no other command drops a long job's work."""
        write_text(self._reserved, [str(math.ceil(DEFAULT_GIGABYTES + gigabytes))])

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """The values that are present and undamaged."""

        def select(db: sqlite3.Connection) -> dict[bytes, bytes]:
            found, aged, damaged, now = {}, [], [], _hour()
            for start in range(0, len(keys), KEYS_A_QUERY):
                some = keys[start : start + KEYS_A_QUERY]
                query = "SELECT key, used, checksum, CAST(value AS BLOB) FROM entries WHERE key IN ({})"
                for key, used, checksum, value in db.execute(query.format(",".join("?" * len(some))), some):
                    if value and checksum == _checksum(key, value):
                        found[key] = value
                        if used != now:
                            aged.append((now, key))
                    else:
                        damaged.append((key,))
            try:
                if damaged:
                    db.executemany("DELETE FROM entries WHERE key = ?", damaged)
                if aged:
                    db.executemany("UPDATE entries SET used = ? WHERE key = ?", aged)
                db.commit()
            except sqlite3.OperationalError as error:  # a cache that is read-only, or on a full disk, can still be read
                if _is_damage(error):
                    raise
                db.rollback()
            return found

        return self._transact(select)

    def put(self, kind: str, values: dict[bytes, bytes], replace: bool = False) -> None:
        """Store all of the values or none. Without `replace` a key keeps its value. `contents` lists them by `kind`."""

        def insert(db: sqlite3.Connection) -> None:
            now = _hour()
            rows = ((key, kind, now, _checksum(key, value), value) for key, value in values.items())
            db.executemany(f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO entries VALUES (?, ?, ?, ?, ?)", rows)
            evict = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries ORDER BY used, rowid LIMIT 64)"
            while _bytes_in_use(db) > self.limit and db.execute(evict).rowcount:
                pass

        self._transact(insert)

    def contents(self) -> list[tuple[str, int, int]]:
        """Each kind of entry, with its count and its values' bytes."""
        query = "SELECT kind, count(*), sum(length(value)) FROM entries GROUP BY kind"
        return self._transact(lambda db: db.execute(query).fetchall()) if self.path.exists() else []

    def clear(self) -> None:
        """Drop every entry and give the space back. Other processes carry on, and other files are left alone."""
        with suppress(OSError):
            self._reserved.unlink()
        try:
            self._transact(lambda db: db.executescript("DELETE FROM entries; VACUUM;"))
        except PclipError:  # that needs room for a journal, which a full disk has not got
            self._discard()

    def _discard(self) -> None:
        try:
            for path in self.path, self.path.with_name(f"{self.path.name}-journal"):
                path.unlink(missing_ok=True)
        except OSError as error:
            raise PclipError(f"Cannot remove the cache {self.path}: {error.strerror}. {ELSEWHERE}") from error

    def _transact(self, work: Callable[[sqlite3.Connection], T], retry: bool = True) -> T:
        """Run `work` as one transaction. A file that is damaged as a whole is started again."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=600)) as db, db:
                db.executescript(SCHEMA)
                return work(db)
        except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
            if retry and _is_damage(error):
                self._discard()
                return self._transact(work, retry=False)
            full = " Free some space." if "full" in str(error) or "space" in str(error) else ""
            raise PclipError(f"Cannot use the cache in {self.path.parent}: {error}.{full} {ELSEWHERE}") from error
