"""From an image file to the picture that a viewer shows."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image

from pclip.errors import PclipError

Source = str | os.PathLike[str] | Image.Image

MAX_PIXELS, MAX_BYTES, MAX_ASPECT = 250_000_000, 2_000_000_000, 500
_T = Image.Transpose
UPRIGHT = dict(
    enumerate(
        [
            _T.FLIP_LEFT_RIGHT,
            _T.ROTATE_180,
            _T.FLIP_TOP_BOTTOM,
            _T.TRANSPOSE,
            _T.ROTATE_270,
            _T.TRANSVERSE,
            _T.ROTATE_90,
        ],
        2,
    )
)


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


class BadImage(PclipError):
    """One image cannot be used, and the others may be fine."""

    def __init__(self, source: object, reason: str) -> None:
        super().__init__(source, reason)  # so that it can travel between processes
        self.source, self.reason = source, reason

    def __str__(self) -> str:
        return f"The image {self.source} {self.reason}."


def as_list(images: Source | Iterable[Source]) -> list[Source]:
    """One image or several, as a list."""
    return [images] if isinstance(images, str | os.PathLike | Image.Image) else list(images)


def _turn(image: Image.Image) -> Image.Transpose | None:
    """Only the orientation is read, so that damage elsewhere in the EXIF data does no harm."""
    try:
        return UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Pillow's parser raises many kinds, and a viewer shows such a picture as it is stored
        return None


def as_viewed(image: Image.Image) -> Image.Image:
    """The image in 8-bit RGB as a viewer shows it: upright, and on white where it is transparent."""
    image.load()
    turn = _turn(image)
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips at 255, which turns the picture white
        levels, clear = np.nan_to_num(np.asarray(image)), image.info.get("transparency", np.nan)
        white = 65535 if ";16" in image.mode or levels.max() > 255 else 1 if levels.max() < 2 else 255
        image = Image.fromarray(
            np.where(levels == clear, 255, np.rint(levels * (255 / white)).clip(0, 255)).astype("u1")
        )
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info = {}  # the copy is upright, and carries no trace of the camera or the place
    return image if turn is None else image.transpose(turn)


def read(path: str | os.PathLike[str]) -> bytes:
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise BadImage(path, f"is over the limit of {MAX_BYTES / 1e9:g} GB")
        return Path(path).read_bytes()
    except OSError as error:
        raise BadImage(path, f"cannot be read: {error.strerror}") from error


def content_digest(source: Source) -> bytes:
    """Identifies an image by its content, whatever it is called and wherever it is."""
    if isinstance(source, Image.Image):
        image = as_viewed(source)
        return hashlib.sha256(f"pixels {image.size}".encode() + image.tobytes()).digest()
    if not isinstance(source, str | os.PathLike):
        raise PclipError(f"An image must be a path or a PIL image, not {type(source).__name__}.")
    return hashlib.sha256(read(source)).digest()


def _within_limits(image: Image.Image, source: object) -> Image.Image:
    """A very thin image is small, but becomes huge once its short side is scaled up for the model."""
    (width, height), size = image.size, f"is {image.width:,} × {image.height:,}"
    if width * height > MAX_PIXELS:
        raise BadImage(source, f"{size}, and the limit is {MAX_PIXELS // 10**6} million pixels")
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise BadImage(source, f"{size}, and one side may be at most {MAX_ASPECT} times the other")
    return image


def decode(source: Source, digest: bytes | None = None, enough: int | None = None) -> Image.Image:
    """The picture. Given the `digest` that it is to be stored under, a file that has changed since is refused.

    `enough` lets a large JPEG be decoded at a fraction of its size. That suits a thumbnail, but moves an embedding.
    """
    if isinstance(source, Image.Image):
        return as_viewed(_within_limits(source, "in memory"))
    content = read(source)
    if digest and hashlib.sha256(content).digest() != digest:
        raise PclipError(f"The image {source} changed while it was being encoded. Run again.")
    try:
        image = _within_limits(Image.open(io.BytesIO(content), formats=_formats()), source)
        if enough:
            image.draft(None, (enough, enough))
        return as_viewed(image)
    except BadImage:
        raise
    except Image.UnidentifiedImageError as error:
        raise BadImage(source, "is not in a known image format" if content else "is empty") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, Image.DecompressionBombError) as error:
        raise BadImage(source, f"cannot be decoded: {str(error).strip().rstrip('.')}") from error
