"""Encoding on a Dask cluster. Each shard goes through the cache as it would on one machine, so a run resumes."""

from concurrent.futures import CancelledError
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pclip.encode.cache import Cache
from pclip.encode.clip import Clip, load
from pclip.errors import PclipError
from pclip.progress import progress

SHARD, FEWEST_SHARDS = 512, 16  # images; a small job is cut finer, so that every worker has some
CONNECT_SECONDS = 10
_one_at_a_time = Lock()  # a worker's threads share one model, and torch has threads of its own


@lru_cache(maxsize=1)
def _model(name: str, folder: Path, limit: int) -> Clip:
    return load(name, cache=Cache(folder, limit))


def _shard(
    files: list[Path], name: str, cache: Cache, preprocessing: str, transform: str, as_published: bool
) -> tuple[np.ndarray, dict]:
    """Runs on a worker."""
    from distributed import get_worker

    with _one_at_a_time:
        # Dask's nanny holds each library to one thread, since it expects a task on every core.
        torch.set_num_threads(max(torch.get_num_threads(), get_worker().state.nthreads))
        clip = _model(name, cache.path.parent, cache.limit)
        alter = None if transform == "none" else transform
        vectors = clip.encode_images(files, preprocessing, alter, as_published=as_published)
        return vectors.numpy(), clip.provenance()


def encode(
    address: str, name: str, files: list[Path], preprocessing: str, transform: str, as_published: bool = False
) -> tuple[Tensor, dict[str, Any]]:
    """The embeddings and the workers' provenance. Workers must see the files and the cache at the same paths."""
    if not find_spec("distributed"):
        raise PclipError("--scheduler needs the dask extra. In the project's folder, run: pip install '.[dask]'")
    from distributed import Client, KilledWorker, as_completed

    size = min(SHARD, -(-len(files) // FEWEST_SHARDS))
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PclipError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    vectors, encoders = torch.empty(0), []
    with client, progress(len(files), name, "images") as bar:
        starts = {
            client.submit(
                _shard, files[i : i + size], name, Cache(), preprocessing, transform, as_published, pure=False
            ): i
            for i in range(0, len(files), size)
        }
        for future in as_completed(starts, loop=client.loop):
            try:
                (values, encoder), start = future.result(), starts.pop(future)
            except (KilledWorker, CancelledError) as error:
                raise PclipError(f"The cluster gave up on a shard. Run again to resume. Dask says: {error}") from error
            future.release()  # or a worker's death would have it made again
            vectors = vectors if len(vectors) else torch.empty(len(files), values.shape[1])
            vectors[start : start + size] = torch.tensor(values)
            encoders.append(encoder)
            bar.update(len(values))
    mixed = {key: " and ".join(sorted({each[key] for each in encoders})) for key in ("precision", "device")}
    return vectors, encoders[0] | mixed
