"""Encoding through the cache: look each input up, encode the rest, and save them as they finish."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from pclip.encode.cache import Cache
from pclip.errors import PclipError
from pclip.progress import progress

SECONDS_BETWEEN_SAVES = 5
KEYS_A_LOOKUP = 16384

Batches = Iterator[tuple[Sequence[int], Tensor]]
"""Features as they are finished, each batch with its positions in the input."""


class Job(NamedTuple):
    model: str
    kind: str  # as `pclip cache` lists it
    unit: str
    identity: str  # all that decides an embedding, apart from its input
    width: int


@torch.no_grad()
def embed(cache: Cache | None, job: Job, contents: list[bytes], encode: Callable[[list[int]], Batches]) -> Tensor:
    """A unit row for each content. Fresh values pass through float16 as stored ones do, so a second run is the same."""
    first_row: dict[bytes, int] = {}
    order = [first_row.setdefault(content, row) for row, content in enumerate(contents)]
    values = np.zeros((len(contents), job.width), "<f2")
    missing, keys = list(first_row.values()), {}
    if cache:
        namespace = hashlib.sha256(job.identity.encode()).digest()
        keys = {row: hashlib.sha256(namespace + contents[row]).digest()[:16] for row in missing}
        missing = _restore(cache, keys, values)

    unsaved: list[int] = []
    saved_at = time.monotonic()

    def save() -> None:
        if cache and unsaved:
            cache.put(job.kind, {keys[row]: values[row].tobytes() for row in unsaved})
        unsaved.clear()

    with progress(len(missing), job.model, job.unit) as bar:
        try:
            for rows, features in encode(missing) if missing else ():
                if not features.isfinite().all():
                    raise PclipError(f"The encoder overflowed ({job.kind}). Load it with precision='float32'.")
                values[list(rows)] = F.normalize(features.float(), dim=-1).half().cpu().numpy()
                unsaved += rows
                bar.update(len(rows))
                if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    save()
                    saved_at = time.monotonic()
        finally:  # an interruption or a bad file loses nothing that was finished
            save()
    if cache and missing:  # another process may have stored its own rounding first, which later runs will read
        _restore(cache, {row: keys[row] for row in missing}, values)
    embeddings = torch.from_numpy(values[order]).float()
    return embeddings.div_(embeddings.norm(dim=-1, keepdim=True))


def _restore(cache: Cache, keys: dict[int, bytes], values: np.ndarray) -> list[int]:
    """Fill the rows of `values` that the cache holds, and return the others."""
    rows, missing = list(keys), []
    for start in range(0, len(rows), KEYS_A_LOOKUP):
        some = rows[start : start + KEYS_A_LOOKUP]
        found = cache.get([keys[row] for row in some])
        held = [row for row in some if keys[row] in found]
        stored = np.frombuffer(b"".join(found[keys[row]] for row in held), values.dtype)
        values[held] = stored.reshape(len(held), values.shape[1])
        missing += [row for row in some if keys[row] not in found]
    return missing
