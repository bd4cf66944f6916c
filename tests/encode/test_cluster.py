import threading

import pytest
import torch
from PIL import Image

from pclip import PclipError
from pclip.encode import cluster
from pclip.encode.cache import Cache
from pclip.study import embeddings


def images():
    return [count for kind, count, _ in Cache().contents() if "images" in kind]


@pytest.mark.slow
def test_two_workers_with_one_killed_give_the_local_result(b32, photos, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    for i in range(48):
        (tmp_path / "set" / str(i % 3)).mkdir(parents=True, exist_ok=True)
        Image.open(photos[i % 3]).rotate(i).save(tmp_path / "set" / str(i % 3) / f"{i:02}.jpg")
    monkeypatch.setenv("PCLIP_CACHE", str(tmp_path / "cache"))
    key, killed = embeddings.key_for(str(tmp_path / "set"), None, "ViT-B-32"), threading.Event()
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers, Client(workers) as client:

        def kill_one_once_work_has_begun():
            while not images() and not killed.wait(0.05):
                pass
            assert any(client.processing().values())
            workers.workers[0].process.process._process.kill()
            killed.set()

        threading.Thread(target=kill_one_once_work_has_begun, daemon=True).start()
        spread = embeddings.encode_split(key, scheduler=workers.scheduler_address)
        assert killed.is_set()
    assert images() == [48]
    local = b32.encode_images([tmp_path / "set" / file for file in spread.labels.files])
    assert torch.cosine_similarity(spread.embeddings, local).min() > 0.9995


@pytest.mark.slow
def test_a_worker_encodes_on_all_of_its_threads(photos, monkeypatch):
    from distributed import Client, LocalCluster

    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # as the nanny would
    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0, "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=3, **options) as workers, Client(workers) as client:

        def threads():
            cluster._shard(photos[:1], "ViT-B-32", Cache(), "clip", "none", False)
            return torch.get_num_threads()

        assert client.submit(threads).result() == 3


def test_an_address_that_is_none_gets_a_message(photos):
    with pytest.raises(PclipError, match="Cannot reach a Dask scheduler at nonsense://"):
        cluster.encode("nonsense://", "ViT-B-32", photos, "clip", "none")
