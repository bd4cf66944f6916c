"""From a picture to the tensor that a tower takes: preprocessing, and doing it ahead of the model."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import torch
from open_clip import OPENAI_DATASET_MEAN
from PIL import Image, ImageOps
from torch import Tensor
from torchvision import transforms

from pclip.errors import PclipError, unknown

Preprocess = Callable[[Image.Image], Tensor]

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BICUBIC = Image.Resampling.BICUBIC


def zoomed(image: Image.Image, size: int, share: float = 0.55) -> Image.Image:
    """A square from the middle, of this share of the shorter side."""
    (width, height), side = image.size, share * min(image.size)
    box = (width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2
    return image.resize((size, size), BICUBIC, box)


def padded(image: Image.Image, size: int) -> Image.Image:
    """The whole picture in its own shape, on a neutral square."""
    scale = size / max(image.size)
    small = image.resize((max(1, round(image.width * scale)), max(1, round(image.height * scale))), BICUBIC)
    return ImageOps.pad(small, (size, size), color=tuple(round(255 * mean) for mean in OPENAI_DATASET_MEAN))


def squashed(image: Image.Image, size: int) -> Image.Image:
    """The whole picture made square, and mirrored."""
    return ImageOps.mirror(image.resize((size, size), BICUBIC))


VIEWS: dict[str, Callable[[Image.Image, int], Image.Image]] = {"padded": padded, "zoomed": zoomed, "squashed": squashed}
CROPS = ("clip", *VIEWS)  # the preprocessings that `Classifier(crops=...)` averages, in its order
PREPROCESSINGS = (*CROPS, "authors-waterbirds", "authors-celeba")


def check_crops(crops: int) -> None:
    if crops not in range(1, len(CROPS) + 1):
        raise PclipError(f"crops must be a whole number from 1 to {len(CROPS)}, not {crops!r}.")


def preprocessing(name: str, own: Preprocess, size: int) -> Preprocess:
    """The named preprocessing. `clip` is `own`, the one that came with the model, which takes `size` pixels."""
    named: dict[str, Preprocess] = {
        "clip": own,
        **dict.fromkeys(VIEWS, lambda image: own(VIEWS[name](image, size))),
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
