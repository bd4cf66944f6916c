"""From an image file, an open file or an array to a picture, within limits."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pillow_heif
from PIL import Image

from pclip.encode.viewing import UnknownDepth, as_viewed, from_array
from pclip.errors import BadImage, PclipError, cause

MAX_PIXELS, MAX_BYTES, MAX_ASPECT = 250_000_000, 2_000_000_000, 500
IN_MEMORY = "in memory"


@dataclass(frozen=True)
class Held:
    """What an open file held. It is read once, since a stream cannot be read again."""

    name: str
    content: bytes

    def __str__(self) -> str:
        return self.name or IN_MEMORY


Picture = str | os.PathLike[str] | Image.Image | Held
Images = Picture | np.ndarray | IO[bytes] | Iterable[Picture | np.ndarray | IO[bytes]]
"""One image or several."""


@cache
def _formats() -> list[str]:
    """Pillow's and HEIC, but not PostScript, which is a program that Pillow would run."""
    pillow_heif.register_heif_opener()
    Image.init()
    return [name for name in Image.ID if name != "EPS"]


def prepare_pillow() -> None:
    """For a program of our own: the limits here replace Pillow's, and damaged metadata is no cause for a warning."""
    Image.MAX_IMAGE_PIXELS = None
    warnings.filterwarnings("ignore", module="PIL", category=UserWarning)


def _is_pixels(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "buif"


def _source(image: Any) -> Picture:
    if _is_pixels(image):
        return from_array(image)
    if isinstance(image, str | os.PathLike | Image.Image | Held):
        return image
    if not hasattr(image, "read"):
        raise PclipError(f"An image must be a path, a PIL image, an array or an open file, not {type(image).__name__}.")
    if isinstance(image, io.TextIOBase) or getattr(image, "closed", False):
        raise PclipError('An image\'s file must be open for reading bytes, as with open(path, "rb").')
    if hasattr(image, "seekable") and image.seekable():
        image.seek(0)  # as Pillow does
    name = getattr(image, "name", "")
    return Held(name if isinstance(name, str) else "", image.read())


def as_list(images: Any) -> list[Picture]:
    """One image or several, as a list. An array with four axes is several."""
    is_one = images.ndim < 4 if _is_pixels(images) else isinstance(images, str) or hasattr(images, "read")
    return [_source(image) for image in ([images] if is_one or not isinstance(images, Iterable) else images)]


def path_of(source: Picture) -> str:
    """Where an image came from, or nothing if it was made in memory."""
    if isinstance(source, Image.Image):
        return getattr(source, "filename", "")
    return source.name if isinstance(source, Held) else os.fspath(source)


@contextmanager
def _opened(source: str | os.PathLike[str] | Held) -> Iterator[Any]:
    """A file is never held whole, since a large one would take as much memory again as its picture."""
    try:
        if not isinstance(source, Held) and Path(source).stat().st_size > MAX_BYTES:
            raise BadImage(source, f"is over the limit of {MAX_BYTES / 1e9:g} GB")
        with io.BytesIO(source.content) if isinstance(source, Held) else Path(source).open("rb") as file:
            yield file
    except OSError as error:
        raise BadImage(source, f"cannot be read: {error.strerror or cause(error)}") from error


def content_digest(source: Picture) -> bytes:
    """Identifies an image by its content, whatever it is called and wherever it is."""
    if isinstance(source, Image.Image):
        image = decode(source)
        return hashlib.sha256(f"pixels {image.size}".encode() + image.tobytes()).digest()
    with _opened(source) as file:
        return hashlib.file_digest(file, "sha256").digest()


def _within_limits(image: Image.Image, source: object) -> Image.Image:
    """A very thin image is small, but becomes huge once its short side is scaled up for the model."""
    (width, height), size = image.size, f"is {image.width:,} × {image.height:,}"
    if width * height > MAX_PIXELS:
        raise BadImage(source, f"{size}, and the limit is {MAX_PIXELS // 10**6} million pixels")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise BadImage(source, f"{size}, and one side may be at most {MAX_ASPECT} times the other")
    return image


def decode(
    source: Picture, digest: bytes | None = None, enough: int | None = None, as_published: bool = False
) -> Image.Image:
    """The picture. Given the `digest` that it is to be stored under, a file that has changed since is refused.

    `enough` lets a large JPEG be decoded at a fraction of its size. That suits a thumbnail, but moves an embedding.
    `as_published` is for the named data sets, as in `as_viewed`.
    """
    if isinstance(source, Image.Image):
        with _decoding(IN_MEMORY):
            return as_viewed(_within_limits(source, IN_MEMORY), as_published)
    with _opened(source) as file, _decoding(source, file.read(4)):
        image = _within_limits(Image.open(file, formats=_formats()), source)
        if enough:
            image.draft(None, (enough, enough))
        viewed = as_viewed(image, as_published)
    if digest and content_digest(source) != digest:
        raise PclipError(f"The image {source} changed while it was being encoded. Run again.")
    return viewed


@contextmanager
def _decoding(source: object, start: bytes = b"") -> Iterator[None]:
    """Puts Pillow's errors in a user's terms, with the help of a file's first bytes."""
    try:
        yield
    except BadImage:
        raise
    except UnknownDepth as error:
        raise BadImage(source, str(error)) from error
    except Image.UnidentifiedImageError as error:
        reason = "is not in a known image format" if start else "is empty"
        if start in (b"II*\0", b"MM\0*"):
            reason = "is a TIFF that is damaged, or has a depth or bands that cannot be read. Save it as 8-bit RGB"
        raise BadImage(source, reason) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, Image.DecompressionBombError) as error:
        raise BadImage(source, f"cannot be decoded: {str(error).strip().rstrip('.')}") from error
