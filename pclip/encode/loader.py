"""Decoding images ahead of the model: in threads for a CPU, and in worker processes to keep up with a GPU."""

import multiprocessing
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from pclip.errors import PclipError
from pclip.machine import cores

Prepare = Callable[[int], np.ndarray]
FEWEST_CORES, MOST_WORKERS, FEWEST_BATCHES = 4, 32, 4
BATCHES_A_WORKER = 4  # in shared memory at once, with some to spare


class Batch(NamedTuple):
    rows: list[int]
    pixels: Tensor
    errors: dict[int, PclipError]  # of the rows that are left out


def decode_ahead(prepare: Prepare, rows: Sequence[int], size: int, device: torch.device) -> Iterator[Batch]:
    """Batches of `prepare(row)`, in order. The next are prepared while the caller works on this one."""
    batches = [rows[start : start + size] for start in range(0, len(rows), size)]
    if device.type == "cuda" and (count := workers(prepare, batches)) > 1:
        return in_processes(prepare, batches, count, pinned=True)
    return in_threads(prepare, batches, torch.get_num_threads())


def workers(prepare: Prepare, batches: list[Sequence[int]]) -> int:
    """How many processes to start.

    Only Linux can fork them, and any other way would run the user's script again in each. Dask's workers may have no
    children. Batches come back through shared memory, of which a container may have little.
    """
    may_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    if may_fork and cores() >= FEWEST_CORES and len(batches) >= FEWEST_BATCHES:
        for row in batches[0]:
            with suppress(PclipError, OSError):
                needed = BATCHES_A_WORKER * len(batches[0]) * prepare(row).nbytes
                return min(cores(), MOST_WORKERS, len(batches), shutil.disk_usage("/dev/shm").free // needed)
    return 0


def in_threads(prepare: Prepare, batches: list[Sequence[int]], count: int) -> Iterator[Batch]:
    with ThreadPoolExecutor(count) as pool:
        pending = deque(pool.submit(_tried, prepare, row) for row in batches[0])
        for rows, following in zip(batches, [*batches[1:], ()], strict=True):
            batch = _gathered({row: pending.popleft().result() for row in rows})
            pending.extend(pool.submit(_tried, prepare, row) for row in following)
            yield batch


def in_processes(prepare: Prepare, batches: list[Sequence[int]], count: int, pinned: bool = False) -> Iterator[Batch]:
    def gathered(rows: Sequence[int]) -> Batch:
        return _gathered({row: _tried(prepare, row) for row in rows})

    options: dict[str, Any] = {"num_workers": count, "multiprocessing_context": "fork", "pin_memory": pinned}
    options["generator"] = torch.Generator()  # or the loader would move the user's random stream
    yield from DataLoader(batches, batch_size=None, collate_fn=gathered, **options)  # type: ignore[arg-type]


def _tried(prepare: Prepare, row: int) -> np.ndarray | PclipError:
    """An error travels as a value, since the loader would wrap it in a traceback and stop."""
    try:
        return prepare(row)
    except PclipError as error:
        return error


def _gathered(found: dict[int, np.ndarray | PclipError]) -> Batch:
    good = {row: each for row, each in found.items() if isinstance(each, np.ndarray)}
    errors = {row: each for row, each in found.items() if isinstance(each, PclipError)}
    return Batch(list(good), torch.from_numpy(np.array(list(good.values()), np.uint8)), errors)
