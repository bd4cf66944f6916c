"""Alterations of a photograph that set one factor to a known value: the 13 of the paper's §4.2, and rotations."""

import hashlib
import io
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps

from pclip.errors import NotAtHand, unknown

# Part of the cache's key for altered images. Give it any new value whenever a change here moves a pixel.
VERSION = "5aea2be63bba0d7b3c4c9bc5b09504462e890b863e4cfdcab280ac0d630f0fb4"
SIZE = 224
MEAN_COLOUR = (123, 117, 104)  # what CLIP's normalisation turns into zero
ANGLES = (30, 60, 90, 120, 150)
CORRUPTIONS = {"noise": "shot_noise", "snow": "snow", "frost": "frost", "fog": "fog", "jpeg": "jpeg_compression"}


def torchvision(function: str, image: Image.Image, *arguments: Any, **options: Any) -> Image.Image:
    """One of its functions. It is imported on first use, since that takes a second."""
    from torchvision.transforms import functional

    return getattr(functional, function)(image, *arguments, **options)


@dataclass(frozen=True)
class Frame:
    """How a model fits a picture to its input, in open_clip's terms. The defaults are CLIP's."""

    size: int = SIZE
    resize_mode: str = "shortest"
    interpolation: str = "bicubic"

    def fit(self, image: Image.Image, size: int, interpolation: str) -> Image.Image:
        """Scaled to `size` as the model would scale it, then cut to the model's own size."""
        if self.resize_mode == "longest":
            image = ImageOps.pad(image, (size, size), Image.Resampling[interpolation.upper()])
        sides = [size, size] if self.resize_mode == "squash" else [size]
        resized = torchvision("resize", image, sides, Image.Resampling[interpolation.upper()].value)
        return torchvision("center_crop", resized, [self.size])


CLIP_FRAME = Frame()

Alter = Callable[[Image.Image, Frame], Image.Image]


def crop(image: Image.Image, frame: Frame = CLIP_FRAME) -> Image.Image:
    """The model's own resizing, which for CLIP ends in a centre crop. Its preprocessing leaves the result as it is."""
    return frame.fit(image, frame.size, frame.interpolation)


def after_crop(alter: Callable[[Image.Image], Image.Image]) -> Alter:
    return lambda image, frame: alter(crop(image, frame))


def blur(image: Image.Image) -> Image.Image:
    """With a kernel of 17 pixels in 224, and the same share of a larger picture."""
    return torchvision("gaussian_blur", image, 2 * round(8 * image.width / SIZE) + 1)


def elastic(image: Image.Image) -> Image.Image:
    from torchvision.transforms import ElasticTransform

    return ElasticTransform(alpha=100.0, fill=MEAN_COLOUR)(image)


def corrupt(corruption: str, image: Image.Image, frame: Frame) -> Image.Image:
    """ImageNet-C's recipe at severity 5: resize to 256 for an input of 224, crop, corrupt, and save as JPEG at 85."""
    import imagecorruptions

    pixels = np.asarray(frame.fit(image, frame.size * 256 // SIZE, "bilinear"))
    saved = io.BytesIO()
    Image.fromarray(imagecorruptions.corrupt(pixels, 5, corruption)).save(saved, "JPEG", quality=85)
    return Image.open(saved)


def tilt(degrees: int, image: Image.Image, frame: Frame) -> Image.Image:
    """Turned counter-clockwise, and cut to the square that any angle fills, so that no blank corner gives it away."""
    side = min(image.size)
    turned = torchvision("center_crop", image, [side]).rotate(degrees, Image.Resampling.BICUBIC)
    return crop(torchvision("center_crop", turned, [max(1, int(side / 2**0.5) - 2)]), frame)


ALTERATIONS: dict[str, Alter] = {
    "vflip": after_crop(partial(torchvision, "vflip")),
    "rotation": after_crop(partial(torchvision, "rotate", angle=90)),
    "elastic": after_crop(elastic),
    "invert": after_crop(partial(torchvision, "invert")),
    "solarize": after_crop(partial(torchvision, "solarize", threshold=round(0.6 * 255))),
    "blur": after_crop(blur),
    "grayscale": after_crop(partial(torchvision, "rgb_to_grayscale", num_output_channels=3)),
    "bright": after_crop(partial(torchvision, "adjust_brightness", brightness_factor=2)),
    **{name: partial(corrupt, corruption) for name, corruption in CORRUPTIONS.items()},
    **{f"angle-{degrees}": partial(tilt, degrees) for degrees in ANGLES},
}

_GENERATORS = threading.Lock()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The libraries draw from the global generators. Lend those to one thread at a time, and put them back."""
    with _GENERATORS, torch.random.fork_rng(devices=[]):
        before = np.random.get_state()
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        try:
            yield
        finally:
            np.random.set_state(before)


@dataclass(frozen=True)
class Transform:
    """A named alteration. What is random in it depends on the seed and the image alone, not on order or file name."""

    name: str
    seed: int = 0

    def __post_init__(self) -> None:
        if self.name not in ALTERATIONS:
            raise unknown("transform", self.name, ALTERATIONS)
        if self.name in CORRUPTIONS and not find_spec("imagecorruptions"):
            raise NotAtHand(f"The transform {self.name} needs pclip's extra: pip install -e '.[corruptions]'")

    def __call__(self, image: Image.Image, frame: Frame = CLIP_FRAME) -> Image.Image:
        """A picture that fills the frame, from an RGB one of any size."""
        digest = hashlib.sha256(f"{self.seed} ".encode() + image.tobytes()).digest()
        with seeded(int.from_bytes(digest[:4])):
            return ALTERATIONS[self.name](image, frame)

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those that decide the result, beyond the ones that every embedding depends on."""
        return ("numpy", "scipy", "imagecorruptions-imaug") if self.name in CORRUPTIONS else ()

    def identity(self, frame: Frame = CLIP_FRAME) -> str:
        """All that decides the result, for the cache's key."""
        framing = [] if frame == CLIP_FRAME else [frame]
        return repr([self, VERSION, [version(name) for name in self.libraries], *framing])
