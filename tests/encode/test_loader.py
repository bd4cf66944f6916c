import multiprocessing
import os
import shutil
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from pclip.encode import loader
from pclip.errors import BadImage

linux = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked")


def test_the_next_batch_is_decoded_while_this_one_is_in_use():
    loaded = [threading.Event() for _ in range(5)]

    def load(row):
        loaded[row].set()
        return np.array(row)

    batches = loader.decode_ahead(load, range(5), 2, torch.device("cpu"))
    assert next(batches).pixels.tolist() == [0, 1]
    assert loaded[3].wait(10)
    assert not loaded[4].is_set()
    assert [batch.pixels.tolist() for batch in batches] == [[2, 3], [4]]


@linux
def test_processes_give_the_threads_batches_and_errors_and_leave_the_random_stream():
    def load(row):
        if row in (1, 4, 5):
            raise BadImage(f"{row}.jpg", "is empty")
        return np.array([row, os.getpid() == here])

    here, before, batches = os.getpid(), torch.get_rng_state(), [[0, 1], [2, 3], [4, 5], [6]]
    threads, processes = (list(each(load, batches, 2)) for each in (loader.in_threads, loader.in_processes))
    for found in threads, processes:
        assert [batch.rows for batch in found] == [[0], [2, 3], [], [6]]
        assert [str(error) for error in found[2].errors.values()] == [f"The image {i}.jpg is empty." for i in (4, 5)]
    assert (threads[1].pixels.tolist(), processes[1].pixels.tolist()) == ([[2, 1], [3, 1]], [[2, 0], [3, 0]])
    assert torch.equal(before, torch.get_rng_state())


@linux
def test_workers_fit_the_cores_the_job_and_the_shared_memory(monkeypatch):
    def workers(cores=16, batches=100, free=1e12, daemon=False):
        monkeypatch.setattr(loader, "cores", lambda: cores)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=int(free)))
        monkeypatch.setattr(multiprocessing, "current_process", lambda: SimpleNamespace(daemon=daemon))
        return loader.workers(lambda _: np.zeros((224, 224, 3), np.uint8), [range(128)] * batches)

    assert (workers(), workers(batches=5), workers(free=4e8)) == (16, 5, 5)
    assert workers(cores=2) == workers(batches=2) == workers(free=64e6) == workers(daemon=True) == 0
