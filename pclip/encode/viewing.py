"""From stored pixels to the picture that a viewer shows: upright, in 8-bit sRGB, and on white."""

import io
import re
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

from pclip.errors import PclipError

STRIP = 1 << 22  # pixels converted at once, so that a huge picture is not copied whole at each step
SAMPLE = 1024  # rows and columns that are looked at to find the depth
WHITES = (255, 1023, 4095, 16383, 65535)  # cameras and scanners keep 8 to 16 bits in a 16-bit or a float file
OVERSHOOT = 1.1  # filtering leaves floats a little beyond white
PROFILE_MODES = {"RGB ": "RGB", "GRAY": "L", "CMYK": "CMYK"}
_T = Image.Transpose
_TURNS = _T.FLIP_LEFT_RIGHT, _T.ROTATE_180, _T.FLIP_TOP_BOTTOM, _T.TRANSPOSE, _T.ROTATE_270, _T.TRANSVERSE, _T.ROTATE_90
UPRIGHT = dict(enumerate(_TURNS, 2))
SIDEWAYS = (_T.TRANSPOSE, _T.ROTATE_270, _T.TRANSVERSE, _T.ROTATE_90)  # turns that make rows into columns
BACKWARDS = (_T.ROTATE_180, _T.FLIP_TOP_BOTTOM, _T.ROTATE_270, _T.TRANSVERSE)  # and those that put the first row last
DEEP_COLOUR = "pclip_deep_colour"  # noted in an image's `info`, since Pillow forgets the depth once it has the pixels


class UnknownDepth(PclipError):
    """The levels do not say what is black and what is white. The message follows the image's name."""


def white_of(levels: np.ndarray) -> float:
    """The least usual white that holds all but the brightest thousandth of the levels."""
    finite, is_float = levels[np.isfinite(levels)], levels.dtype.kind == "f"
    low, high = np.percentile(finite, [0.1, 99.9]) if finite.size else (np.nan, np.nan)
    whites = [1, *WHITES] if is_float else [*WHITES, 2**31 - 1]
    white = next((each for each in whites if high <= each * (OVERSHOOT if is_float else 1)), 0)
    if not white or low < (1 - OVERSHOOT) * white or 0 < high < white / 8:
        depth = f"{8 * levels.itemsize}-bit {'float' if is_float else 'integer'}"
        raise UnknownDepth(f"has {depth} levels from {low:g} to {high:g}, which fit no usual range. Scale it to 8 bits")
    return white


def eight_bit(levels: np.ndarray, white: float) -> np.ndarray:
    return np.rint(np.nan_to_num(levels, posinf=white, neginf=0) * (255 / white)).clip(0, 255).astype("u1")


def from_array(levels: np.ndarray) -> Image.Image:
    """From [height, width], or [height, width, channels] in the order RGB or RGBA."""
    if levels.ndim == 3 and levels.shape[2] == 1:
        levels = levels[..., 0]
    if levels.ndim < 2 or levels.shape[2:] not in ((), (3,), (4,)) or not levels.size:
        raise PclipError(
            f"An image's array must be [height, width] or [height, width, 3 or 4], not {list(levels.shape)}. "
            "Give several images as a list."
        )
    try:
        return Image.fromarray(levels if levels.dtype in ("u1", bool) else eight_bit(levels, white_of(levels)))
    except UnknownDepth as error:
        raise PclipError(f"An image's array {error}.") from error


def _turn(image: Image.Image) -> Image.Transpose | None:
    """Only the orientation is read, so that damage elsewhere in the EXIF data does no harm."""
    try:
        return UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Pillow's parser raises many kinds, and a viewer shows such a picture as it is stored
        return None


def _sample(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((min(image.width, SAMPLE), min(image.height, SAMPLE)), Image.Resampling.NEAREST))


def _white_of_deep_colour(image: Image.Image) -> float:
    """Pillow keeps only the upper byte of 16-bit colour, which leaves too little of 12 bits or fewer."""
    high = np.percentile(_sample(image)[..., :3], 99.9)
    if high < 16:
        raise UnknownDepth("has 16-bit colour, of which it uses 12 bits or fewer. Scale it to 8 bits")
    return 63 if high < 64 and image.mode == "RGB" else 255


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, stored: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged or does not suit the picture, which viewers pass over too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        mode = PROFILE_MODES[source.profile.xcolor_space]
        if (mode == "CMYK") != (stored == "CMYK") or (mode == "L" and Image.getmodebase(stored) != "L"):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, KeyError, TypeError, ValueError, ImageCms.PyCMSError):
        return None


def as_viewed(image: Image.Image, as_published: bool = False) -> Image.Image:
    """The image as a viewer shows it.

    `as_published` takes the levels at face value, with no colour profile, as published figures on named sets do.
    """
    if any(re.search("RGB[AX]?;16[BLN]", str(tile.args)) for tile in getattr(image, "tile", ())):
        image.info[DEEP_COLOUR] = True
    image.load()
    turn, deep_grey, white = _turn(image), image.mode.startswith(("I", "F")), 255.0
    if deep_grey:
        white = WHITES[-1] if as_published else white_of(_sample(image))
    elif DEEP_COLOUR in image.info and image.mode in ("RGB", "RGBA") and not as_published:
        white = _white_of_deep_colour(image)
    profile = None if as_published else image.info.get("icc_profile")
    to_srgb = _to_srgb(profile, image.mode) if isinstance(profile, bytes) else None

    def converted(strip: Image.Image) -> Image.Image:
        if deep_grey or white != 255:  # Pillow's own conversion clips at 255, which turns the picture white
            levels, clear = np.asarray(strip), image.info.get("transparency", np.nan) if deep_grey else np.nan
            strip = Image.fromarray(np.where(levels == clear, np.uint8(255), eight_bit(levels, white)))
        if strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        return to_srgb.apply(strip.convert(to_srgb.input_mode)) if to_srgb else strip.convert("RGB")

    (width, height), rows = image.size, max(1, STRIP // max(1, image.width))
    viewed = Image.new("RGB", (height, width) if turn in SIDEWAYS else image.size)  # with no trace of the camera
    for top in range(0, height, rows):
        strip = converted(image if rows >= height else image.crop((0, top, width, min(top + rows, height))))
        start = height - top - strip.height if turn in BACKWARDS else top
        viewed.paste(strip if turn is None else strip.transpose(turn), (start, 0) if turn in SIDEWAYS else (0, start))
    return viewed
