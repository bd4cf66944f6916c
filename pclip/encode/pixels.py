"""From an image file to the tensor that a tower takes: decoding, preprocessing, and doing both ahead of the model."""

import hashlib
import io
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torchvision import transforms

from pclip.errors import PclipError, unknown

Source = str | os.PathLike[str] | Image.Image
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


def as_list(images: Source | Iterable[Source]) -> list[Source]:
    """One image or several, as a list."""
    return [images] if isinstance(images, str | os.PathLike | Image.Image) else list(images)


def as_viewed(image: Image.Image) -> Image.Image:
    """The image in 8-bit RGB as a viewer shows it: upright, and on white where it is transparent."""
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips at 255, which turns the picture white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def read(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise PclipError(f"Cannot read the image {path}: {error.strerror}.") from error


def content_digest(source: Source) -> bytes:
    """Identifies an image by its content, whatever it is called and wherever it is."""
    if isinstance(source, Image.Image):
        image = as_viewed(source)
        return hashlib.sha256(f"pixels {image.size}".encode() + image.tobytes()).digest()
    if not isinstance(source, str | os.PathLike):
        raise PclipError(f"An image must be a path or a PIL image, not {type(source).__name__}.")
    return hashlib.sha256(read(source)).digest()


def decode(source: Source, digest: bytes) -> Image.Image:
    """The image whose content has this digest, so that one file's embedding is never stored under another's key."""
    if isinstance(source, Image.Image):
        return as_viewed(source)
    content = read(source)
    if hashlib.sha256(content).digest() != digest:
        raise PclipError(f"The image {source} changed while it was being encoded. Run again.")
    try:
        return as_viewed(Image.open(io.BytesIO(content)))
    except Image.UnidentifiedImageError as error:
        raise PclipError(f"{source} is empty, or not in an image format that Pillow reads.") from error
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise PclipError(f"Cannot decode the image {source}: {error}") from error


def decode_ahead(
    load: Callable[[int], Tensor], rows: Sequence[int], size: int, workers: int
) -> Iterator[tuple[Sequence[int], Tensor]]:
    """Batches of `load(row)`. Threads prepare the next batch while the caller works on this one."""
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Tensor]] = deque(pool.submit(load, row) for row in rows[:size])
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            pixels = torch.stack([pending.popleft().result() for _ in batch])
            pending.extend(pool.submit(load, row) for row in rows[start + size : start + 2 * size])
            yield batch, pixels
