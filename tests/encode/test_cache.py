import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import torch

from pclip import PclipError
from pclip.encode import cache as cache_module
from pclip.encode import clip as clip_module
from pclip.encode import lookup, vision
from pclip.encode.cache import Cache

WRITER = """
import pathlib, sys
from pclip.encode.cache import Cache
cache = Cache(pathlib.Path(sys.argv[1]))
for batch in range(int(sys.argv[3])):
    cache.put("test", {f"{sys.argv[2]} {batch} {i}".encode(): bytes([i]) * 1000 for i in range(50)})
    print(batch, flush=True)
"""


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


def entries(cache):
    return sum(count for _, count, _ in cache.contents())


def writer(cache, name, batches):
    return subprocess.Popen(
        [sys.executable, "-c", WRITER, cache.path.parent, name, str(batches)], stdout=subprocess.PIPE
    )


def test_a_second_run_equals_the_first_and_encodes_nothing(load_tiny, cache, photos):
    first, second = load_tiny(cache=cache), load_tiny(cache=cache)
    texts, images = first.encode_text(["a", "b"]), first.encode_images(photos)
    second._text_tower = second._image_tower = None
    assert torch.equal(second.encode_text(["b", "a", "b"]), texts[[1, 0, 1]])
    assert torch.equal(second.encode_images(photos), images)
    assert torch.equal(load_tiny(cache=False).encode_text(["a", "b"]), texts)


@pytest.mark.parametrize(
    "change", [{"seed": 1}, {"precision": "bfloat16"}, {"name": "tiny-gelu"}, {"name": "tiny-one-head"}]
)
def test_other_weights_precision_or_architecture_miss(load_tiny, cache, change):
    load_tiny(cache=cache).encode_text("a")
    other = load_tiny(cache=cache, **change)
    other.name = "tiny"
    other.encode_text("a")
    assert entries(cache) == 2


def test_a_callers_autocast_does_not_reach_the_cache(load_tiny, cache, tiny):
    with torch.autocast("cpu", torch.bfloat16):
        load_tiny(cache=cache).encode_text("a")
    assert torch.equal(load_tiny(cache=cache).encode_text("a"), tiny.encode_text("a"))


def test_another_version_of_the_encoders_misses(load_tiny, cache, monkeypatch):
    load_tiny(cache=cache).encode_text("a")
    monkeypatch.setattr(clip_module, "ENCODER_VERSION", clip_module.ENCODER_VERSION + 1)
    load_tiny(cache=cache).encode_text("a")
    assert entries(cache) == 2


def test_images_are_found_by_content_and_preprocessing(load_tiny, cache, photos, tmp_path):
    clip, path = load_tiny(cache=cache), tmp_path / "same-name.jpg"
    size = max(photo.stat().st_size for photo in photos)
    for photo in photos[:2]:  # the same name, size and date each time
        path.write_bytes(photo.read_bytes().ljust(size, b"\0"))
        os.utime(path, (0, 0))
        assert torch.equal(clip.encode_images(path), load_tiny().encode_images(photo))
    clip.encode_images(path.rename(tmp_path / "moved.jpg"))
    assert entries(cache) == 2
    clip.encode_images(tmp_path / "moved.jpg", "authors-waterbirds")
    assert entries(cache) == 3


def test_a_run_saves_as_it_goes_and_resumes(load_tiny, cache, photos, monkeypatch):
    monkeypatch.setattr(vision, "batch_size", lambda *_: 1)
    monkeypatch.setattr(lookup, "SECONDS_BETWEEN_SAVES", 0)
    clip = load_tiny(cache=cache)
    tower, stored = clip._image_tower, []

    def interrupted_once(batch):
        stored.append(entries(cache))
        if len(stored) == 3:
            raise KeyboardInterrupt
        return tower(batch)

    clip._image_tower = interrupted_once
    with pytest.raises(KeyboardInterrupt):
        clip.encode_images(photos)
    assert torch.equal(clip.encode_images(photos), load_tiny().encode_images(photos))
    assert stored == [0, 1, 2, 2]


def test_a_killed_writer_leaves_only_whole_batches(cache):
    with writer(cache, "a", 2000) as process:
        for _ in range(5):
            process.stdout.readline()
        process.kill()
    assert entries(cache) >= 250
    assert entries(cache) % 50 == 0
    assert cache.get([b"a 4 7"]) == {b"a 4 7": bytes([7]) * 1000}


def test_two_processes_share_it(cache):
    processes = [writer(cache, name, 20) for name in "ab"]
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0]
    assert entries(cache) == 2000


@pytest.mark.parametrize("damage", ["entry", "header", "truncation"])
def test_damage_is_recomputed(load_tiny, cache, damage):
    clip, texts = load_tiny(cache=cache), [str(i) for i in range(300)]
    expected = clip.encode_text(texts)
    if damage == "entry":
        with closing(sqlite3.connect(cache.path)) as db, db:
            db.execute("UPDATE entries SET value = zeroblob(32) WHERE rowid = 7")
    else:
        content = cache.path.read_bytes()
        cache.path.write_bytes(b"junk" + content[4:] if damage == "header" else content[: len(content) // 2])
    assert torch.allclose(clip.encode_text(texts), expected, atol=1e-3)
    assert entries(cache) == 300


def test_the_bound_drops_the_least_recently_used(tmp_path, monkeypatch):
    cache = Cache(tmp_path, limit=1_000_000)
    for hour in range(30):
        monkeypatch.setattr(cache_module, "_hour", lambda hour=hour: hour)
        cache.put("test", {f"{hour} {i}".encode(): bytes(1000) for i in range(100)})
        cache.get([b"0 0"])
    assert set(cache.get([b"0 0", b"0 1", b"29 99"])) == {b"0 0", b"29 99"}
    assert cache.path.stat().st_size < 1_200_000


def test_clearing_frees_the_space_and_spares_other_files(cache):
    cache.put("test", {bytes([i]): bytes(5000) for i in range(200)})
    (cache.path.parent / "thesis.txt").write_text("mine")
    cache.clear()
    assert cache.contents() == []
    assert cache.path.stat().st_size < 50_000
    assert (cache.path.parent / "thesis.txt").read_text() == "mine"


def test_room_that_is_reserved_lasts_until_the_cache_is_cleared(tmp_path, monkeypatch):
    Cache(tmp_path).reserve(6.5)
    assert Cache(tmp_path).limit == 12e9
    monkeypatch.setenv("PCLIP_CACHE_GB", "1")
    assert Cache(tmp_path).limit == 1e9
    monkeypatch.delenv("PCLIP_CACHE_GB")
    Cache(tmp_path).clear()
    assert Cache(tmp_path).limit == 5e9


def test_an_unusable_folder_or_bound_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(PclipError, match="set PCLIP_CACHE"):
        Cache(tmp_path / "file" / "cache").get([b"a"])
    monkeypatch.setenv("PCLIP_CACHE_GB", "lots")
    with pytest.raises(PclipError, match="PCLIP_CACHE_GB"):
        Cache()
