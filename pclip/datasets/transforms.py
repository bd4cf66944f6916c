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
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import transforms
from torchvision.transforms import functional as F

from pclip.errors import NotAtHand, unknown

SIZE = 224
MEAN_COLOUR = (123, 117, 104)  # what CLIP's normalisation turns into zero
ANGLES = (30, 60, 90, 120, 150)
CORRUPTIONS = {"noise": "shot_noise", "snow": "snow", "frost": "frost", "fog": "fog", "jpeg": "jpeg_compression"}

Alter = Callable[[Image.Image], Image.Image]


def crop(image: Image.Image) -> Image.Image:
    """CLIP's own resize and centre crop. Its preprocessing leaves the result as it is."""
    return F.center_crop(F.resize(image, [SIZE], F.InterpolationMode.BICUBIC), [SIZE])


def after_crop(alter: Alter) -> Alter:
    return lambda image: alter(crop(image))


def corrupt(corruption: str, image: Image.Image) -> Image.Image:
    """ImageNet-C's recipe at severity 5: resize to 256, crop, corrupt, and save as JPEG at quality 85."""
    import imagecorruptions

    pixels = np.asarray(F.center_crop(F.resize(image, [256]), [SIZE]))
    saved = io.BytesIO()
    Image.fromarray(imagecorruptions.corrupt(pixels, 5, corruption)).save(saved, "JPEG", quality=85)
    return Image.open(saved)


def tilt(degrees: int, image: Image.Image) -> Image.Image:
    """Turned counter-clockwise, and cut to the square that any angle fills, so that no blank corner gives it away."""
    side = min(image.size)
    turned = F.center_crop(image, [side]).rotate(degrees, Image.Resampling.BICUBIC)
    return crop(F.center_crop(turned, [max(1, int(side / 2**0.5) - 2)]))


ALTERATIONS: dict[str, Alter] = {
    "vflip": after_crop(F.vflip),
    "rotation": after_crop(partial(F.rotate, angle=90)),
    "elastic": after_crop(transforms.ElasticTransform(alpha=100.0, fill=MEAN_COLOUR)),
    "invert": after_crop(F.invert),
    "solarize": after_crop(partial(F.solarize, threshold=round(0.6 * 255))),
    "blur": after_crop(partial(F.gaussian_blur, kernel_size=17)),
    "grayscale": after_crop(partial(F.rgb_to_grayscale, num_output_channels=3)),
    "bright": after_crop(partial(F.adjust_brightness, brightness_factor=2)),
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

    def __call__(self, image: Image.Image) -> Image.Image:
        """A 224 × 224 picture, from an RGB one of any size."""
        digest = hashlib.sha256(f"{self.seed} ".encode() + image.tobytes()).digest()
        with seeded(int.from_bytes(digest[:4])):
            return ALTERATIONS[self.name](image)

    @property
    def libraries(self) -> tuple[str, ...]:
        """Those that decide the result, beyond the ones that every embedding depends on."""
        return ("numpy", "scipy", "imagecorruptions-imaug") if self.name in CORRUPTIONS else ()

    @property
    def identity(self) -> str:
        """All that decides the result, for the cache's key."""
        code = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
        return repr([self, code, [version(name) for name in self.libraries]])
