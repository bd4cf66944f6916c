"""From a picture to the tensor that a tower takes: preprocessing, and doing it ahead of the model."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from PIL import Image
from torch import Tensor
from torchvision import transforms

from pclip.errors import unknown

Preprocess = Callable[[Image.Image], Tensor]

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def preprocessing(name: str, own: Preprocess, size: int) -> Preprocess:
    """The named preprocessing. `clip` is `own`, the one that came with the model, which takes `size` pixels."""
    named = {
        "clip": own,
        # As the paper's authors load Waterbirds: squashed to a square, and divided by the mean, not the deviation.
        "authors-waterbirds": transforms.Compose(
            [
                transforms.Resize((size * 256 // 224,) * 2),
                transforms.CenterCrop(size),
                transforms.ToTensor(),
                transforms.Normalize(IMAGENET_MEAN, IMAGENET_MEAN),
            ]
        ),
        "authors-celeba": transforms.Compose(
            [
                transforms.CenterCrop(178),
                transforms.Resize((size, size)),
                transforms.ToTensor(),
                transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD),
            ]
        ),
    }
    if name not in named:
        raise unknown("preprocessing", name, named)
    return named[name]


def decode_ahead(
    load: Callable[[int], Tensor | None], rows: Sequence[int], size: int, workers: int
) -> Iterator[tuple[Sequence[int], Tensor]]:
    """Batches of `load(row)`, less any None. Threads prepare the next batch while the caller works on this one."""
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Tensor | None]] = deque(pool.submit(load, row) for row in rows[:size])
        for start in range(0, len(rows), size):
            loaded = {
                row: each for row in rows[start : start + size] if (each := pending.popleft().result()) is not None
            }
            pending.extend(pool.submit(load, row) for row in rows[start + size : start + 2 * size])
            if loaded:
                yield list(loaded), torch.stack(list(loaded.values()))
