"""From a picture to the tensor that a tower takes. Pixels stay in eight bits until they are on the model's device."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from PIL import Image, ImageOps
from torch import Tensor

from pclip.datasets.transforms import MEAN_COLOUR
from pclip.errors import PclipError, unknown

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
    return ImageOps.pad(small, (size, size), color=MEAN_COLOUR)


def squashed(image: Image.Image, size: int) -> Image.Image:
    """The whole picture made square, and mirrored."""
    return ImageOps.mirror(image.resize((size, size), BICUBIC))


VIEWS: dict[str, Callable[[Image.Image, int], Image.Image]] = {"padded": padded, "zoomed": zoomed, "squashed": squashed}
CROPS = ("clip", *VIEWS)  # the preprocessings that `Classifier(crops=...)` averages, in its order
PREPROCESSINGS = (*CROPS, "authors-waterbirds", "authors-celeba")


def check_crops(crops: int) -> None:
    if crops not in range(1, len(CROPS) + 1):
        raise PclipError(f"crops must be a whole number from 1 to {len(CROPS)}, not {crops!r}.")


def check_preprocessing(name: str) -> None:
    if name not in PREPROCESSINGS:
        raise unknown("preprocessing", name, PREPROCESSINGS)


class Steps(NamedTuple):
    """A preprocessing in two halves."""

    fit: Callable[[Image.Image], Image.Image]
    mean: Sequence[float]
    deviation: Sequence[float]

    def scale(self, batch: Tensor) -> Tensor:
        """Eight-bit [images, height, width, 3] to the tower's input, by torchvision's own arithmetic."""
        mean, deviation = torch.tensor([self.mean, self.deviation], device=batch.device)[..., None, None]
        return batch.permute(0, 3, 1, 2).contiguous().float().div_(255).sub_(mean).div_(deviation)


def preprocessing(name: str, own: Any, size: int) -> Steps:
    """The named preprocessing. `clip` is `own`, the one that came with the model, which takes `size` pixels."""
    from torchvision.transforms import CenterCrop, Compose, Resize

    if name == "authors-waterbirds":  # squashed to a square, and divided by the mean, not the deviation
        return Steps(Compose([Resize((size * 256 // 224,) * 2), CenterCrop(size)]), IMAGENET_MEAN, IMAGENET_MEAN)
    if name == "authors-celeba":
        return Steps(Compose([CenterCrop(178), Resize((size, size))]), IMAGENET_MEAN, IMAGENET_STD)
    *fitting, _to_tensor, normalise = own.transforms
    view = [lambda image: VIEWS[name](image, size)] if name in VIEWS else []
    return Steps(Compose(view + fitting), normalise.mean, normalise.std)
