"""The cache on a full or read-only disk, and with a damaged schema."""

import sqlite3

import pytest

from pclip.encode import cache as module
from pclip.encode.cache import Cache

VALUES = {b"key": b"value"}


@pytest.fixture
def warm(tmp_path):
    (cache := Cache(tmp_path)).put("kind", VALUES)
    return cache


@pytest.fixture
def read_only(warm, monkeypatch):
    """No write succeeds, as on a full disk. Permissions would not stop root."""
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **_: connect(f"{path.as_uri()}?mode=ro", uri=True))
    return warm


def test_old_entries_are_read_where_their_use_cannot_be_noted(read_only, monkeypatch):
    monkeypatch.setattr(module, "_hour", lambda: 10**7)
    assert read_only.get([b"key"]) == VALUES


def test_clearing_needs_no_room(read_only):
    read_only.clear()
    assert (read_only.contents(), list(read_only.path.parent.iterdir())) == ([], [])


@pytest.mark.parametrize("byte", [0xFF, ord("x")])
def test_damage_anywhere_in_the_schema_gives_a_fresh_start(warm, byte):
    whole = warm.path.read_bytes()
    start = whole.index(b"CREATE TABLE")
    for place in [19, 47, *range(start - 20, start + 100, 3)]:
        warm.path.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
        assert warm.get([b"key"]) in ({}, VALUES)
        warm.put("kind", {b"other": b"value"})
        assert warm.get([b"other"]) == {b"other": b"value"}
