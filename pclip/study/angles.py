"""Can CLIP use a description of a continuous value? Claim G3, on the same images turned by five angles."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from pclip.classifier import Classifier
from pclip.datasets.transforms import ANGLES
from pclip.factors import Factor
from pclip.study import altered, embeddings
from pclip.study.results import Row
from pclip.study.sheet import Measured, Settings

IMAGES = 100
FACTOR = Factor("angle", {str(degrees): f"rotated by {degrees} degrees" for degrees in ANGLES})
NAMED, READ_OUT = "angle named by text", "angle read from labelled images"
RIGHT_ANGLE, OTHER_ANGLES = "correct angle", "other angles"


def nearest_mean(vectors: Tensor) -> Tensor:
    """For [angles, images, width], the angle whose mean over the *other* images is nearest: [angles, images]."""
    means = (vectors.sum(1, keepdim=True) - vectors) / (vectors.shape[1] - 1)
    return torch.cdist(vectors.transpose(0, 1), means.transpose(0, 1)).argmin(2).T


def rows(settings: Settings) -> Iterator[Row]:
    """Whether text names the angle, whether the image embedding holds it at all, and whether stating it helps."""
    sheet, names = settings.sheet("3"), [f"angle-{degrees}" for degrees in ANGLES]
    found: dict[str, np.ndarray] = {}  # each [true angle, images]
    if settings.source == "images" or all(settings.key(name).path.exists() for name in names):
        data = list(altered.load(settings, names, min(IMAGES, settings.images)).values())
        labels, vectors = data[0].labels, torch.stack([each.embeddings for each in data])
        classifier = Classifier(embeddings.model(settings.model), labels.classes, FACTOR, allow_duplicates=True)
        named = np.stack([classifier.infer(each).log_context.argmax(1) for each in vectors])
        right = np.stack([classifier.scores(each).argmax(1).T for each in vectors]) == labels.labels
        truth = np.arange(len(ANGLES))
        stated = right[truth, truth]
        found = {
            NAMED: named == truth[:, None],
            READ_OUT: nearest_mean(vectors).numpy() == truth[:, None],
            RIGHT_ANGLE: stated,
            OTHER_ANGLES: (right.sum(1) - stated) / (len(ANGLES) - 1),
        }
        for true, answers in zip(FACTOR.values, named, strict=True):
            for i, said in enumerate(FACTOR.values):
                yield sheet.share(Measured(f"named {said}", answers == i, FACTOR.name), "share", group=true)

    def measured(method: str) -> Measured:
        return Measured(method, found[method].mean(0) if found else None, FACTOR.name)

    yield sheet.share(measured(NAMED), claim="G3")
    yield sheet.share(measured(READ_OUT))
    yield sheet.lead(measured(RIGHT_ANGLE), measured(OTHER_ANGLES))
