"""How much of a Grad-CAM map lies on the bird, in Waterbirds' images, when the prompts say different things."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torch.nn import functional as F

from pclip.classifier import Classifier
from pclip.datasets import cub, waterbirds
from pclip.datasets.splits import open_split, sample_rows
from pclip.datasets.transforms import CLIP_FRAME, Frame, crop
from pclip.encode import files
from pclip.encode.clip import Clip
from pclip.encode.saliency import grad_cam
from pclip.errors import PclipError
from pclip.factors import SINGLE_TEMPLATE, Factor
from pclip.progress import progress
from pclip.study import embeddings, records, version_1
from pclip.study.records import Arrays, Recompute

IMAGES_A_GROUP = 100
GROUNDS = ["on land", "on water"]

Suffixes = Callable[[str, str, int], Sequence[str]]
"""From an image's true background, the other one and the image's number, to the suffixes to try on it."""


def maps(clip: Clip, image: Image.Image, classes: Sequence[str], label: int, suffixes: Sequence[str]) -> Tensor:
    """A class's Grad-CAM map with each suffix on every prompt, [suffixes, height, width]."""
    told = Factor("told", {str(i): suffix for i, suffix in enumerate(suffixes)})
    return grad_cam(clip, image, Classifier(clip, classes, told).prompt_embeddings, label)


def inside(
    saliency: Tensor, box: Sequence[float], size: tuple[int, int], frame: Frame = CLIP_FRAME
) -> tuple[float, np.ndarray]:
    """The share of the model's crop that a box covers, and of each map. A blank map counts as a uniform one."""
    x, y, width, height = box
    drawn = Image.new("F", size)
    ImageDraw.Draw(drawn).rectangle((x, y, x + width - 1, y + height - 1), fill=1)
    mask = F.interpolate(torch.tensor(np.asarray(crop(drawn, frame)))[None, None], saliency.shape[1:])[0].clamp(0, 1)
    shares = torch.where(saliency.sum((1, 2)) > 0, (saliency * mask).sum((1, 2)), mask.mean())
    return float(mask.mean()), shares.numpy()


def on_the_bird(clip: Clip, suffixes: Suffixes, recompute: Recompute = False) -> tuple[Arrays | None, str]:
    """A record of 100 test images from each group, and its origin. Computing it needs Waterbirds and CUB.

    Its arrays are the box's share of the crop, `area`, and for each suffix the share of the map `inside` the box and
    whether the map is `blank`.
    """
    tried = [[list(suffixes(a, b, i)) for a, b in (GROUNDS, GROUNDS[::-1])] for i in range(4 * IMAGES_A_GROUP)]
    settings = {"weights_sha256": clip.weights_digest, "precision": clip.text_precision, "template": SINGLE_TEMPLATE}
    settings |= {"images_a_group": str(IMAGES_A_GROUP), "suffixes_sha256": records.digest(tried)}
    older = partial(version_1.saliency, clip, IMAGES_A_GROUP, tried)
    return records.use("saliency", settings, lambda: _compute(clip, tried), recompute, older)


def _compute(clip: Clip, tried: list[list[list[str]]]) -> tuple[Arrays, dict[str, Any]]:
    (folder, split), boxes = open_split("waterbirds", "test"), cub.boxes()
    groups = [np.flatnonzero(split.groups == name) for name in np.unique(split.groups)]
    labels = split.select(
        np.concatenate([rows[sample_rows("waterbirds", split.files[rows], IMAGES_A_GROUP)] for rows in groups])
    )
    if unboxed := [file for file in labels.files if file not in boxes]:
        raise PclipError(f"CUB's images.txt has no line for {unboxed[0]}.")
    found = []
    for i, file in enumerate(progress(len(labels.files), "Grad-CAM", "images", items=labels.files)):
        image, on_water = files.decode(folder / file, as_published=True), labels.groups[i].endswith(GROUNDS[1])
        saliency = maps(clip, image, waterbirds.CLASSES, int(labels.labels[i]), tried[i][on_water])
        found.append(
            (*inside(saliency, boxes[file].tolist(), image.size, clip.frame), (saliency.sum((1, 2)) == 0).numpy())
        )
    arrays = dict(zip(("area", "inside", "blank"), map(np.array, zip(*found, strict=True)), strict=True))
    provenance = embeddings.provenance(clip.provenance(), [folder / file for file in labels.files])
    return {"files": labels.files, "groups": labels.groups, **arrays}, provenance | {"precision": "float32"}
