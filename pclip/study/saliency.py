"""Does context move saliency to the object? Claim G7, by Grad-CAM against the birds' boxes in Waterbirds."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torch.nn import functional as F

from pclip import stats
from pclip.classifier import Classifier
from pclip.datasets import cub
from pclip.datasets.layouts import open_split, sample_rows
from pclip.datasets.transforms import crop
from pclip.encode import files
from pclip.encode.clip import Clip
from pclip.encode.saliency import grad_cam
from pclip.errors import PclipError
from pclip.factors import SINGLE_TEMPLATE
from pclip.progress import progress
from pclip.study import embeddings
from pclip.study.contexts import CONTEXTS, CORRECT, NONE, RANDOM, WRONG, four_contexts
from pclip.study.recorded import Outcomes, recorded
from pclip.study.results import Row
from pclip.study.sheet import Measured, Settings, Sheet, over
from pclip.study.waterbirds import GROUND

IMAGES_A_GROUP = 100
CONVOLUTIONAL = "RN50"  # measured beside the chapter's model, since Grad-CAM was designed for such networks
AREA, BLANK = "box area", "with a blank map"
LEADS = {(CORRECT, NONE): "G7", (CORRECT, RANDOM): "G7", (CORRECT, WRONG): "", (RANDOM, NONE): "", (NONE, AREA): ""}


def maps(
    clip: Clip, image: Image.Image, classes: Sequence[str], label: int, wrong: str, correct: str, seed: int
) -> Tensor:
    """A class's Grad-CAM map under each of `CONTEXTS`."""
    prompts = Classifier(clip, classes, four_contexts([wrong], [correct], seed)).prompt_embeddings
    return grad_cam(clip, image, prompts, label)


def inside(saliency: Tensor, box: Sequence[float], size: tuple[int, int]) -> tuple[float, np.ndarray]:
    """The share of the model's crop that a box covers, and of each map. A blank map counts as a uniform one."""
    x, y, width, height = box
    drawn = Image.new("F", size)
    ImageDraw.Draw(drawn).rectangle((x, y, x + width - 1, y + height - 1), fill=1)
    mask = F.interpolate(torch.tensor(np.asarray(crop(drawn)))[None, None], saliency.shape[1:])[0].clamp(0, 1)
    shares = torch.where(saliency.sum((1, 2)) > 0, (saliency * mask).sum((1, 2)), mask.mean())
    return float(mask.mean()), shares.numpy()


def compute(model: str) -> tuple[Outcomes, dict[str, Any]]:
    """On an equal sample of each test group. Each image has its own random text, so intervals cover that choice."""
    (folder, split), boxes = open_split("waterbirds", "test"), cub.boxes()
    groups = [np.flatnonzero(split.groups == name) for name in np.unique(split.groups)]
    labels = split.select(
        np.concatenate([rows[sample_rows("waterbirds", split.files[rows], IMAGES_A_GROUP)] for rows in groups])
    )
    if unboxed := [file for file in labels.files if file not in boxes]:
        raise PclipError(f"CUB's images.txt has no line for {unboxed[0]}.")
    clip, found = embeddings.model(model), []
    for i, file in enumerate(progress(len(labels.files), "Grad-CAM", "images", items=labels.files)):
        image = files.decode(folder / file)
        wrong, correct = sorted(GROUND.values, key=labels.groups[i].endswith)
        saliency = maps(clip, image, labels.classes, int(labels.labels[i]), wrong, correct, i)
        found.append((*inside(saliency, boxes[file].tolist(), image.size), (saliency.sum((1, 2)) == 0).numpy()))
    arrays = dict(zip(("area", "inside", "blank"), map(np.array, zip(*found, strict=True)), strict=True))
    provenance = embeddings.provenance(clip.provenance(), [folder / file for file in labels.files]) | {
        "precision": "float32"
    }
    return {"files": labels.files, "groups": labels.groups, **arrays}, provenance


def rows(settings: Settings) -> Iterator[Row]:
    """The share of saliency inside the box under each context, beside the box's share of the area."""
    for model in dict.fromkeys([settings.model, CONVOLUTIONAL]):
        sheet = Sheet("fig4", "waterbirds", model, settings.seed)
        described = {"model": model, "images_a_group": IMAGES_A_GROUP, "template": SINGLE_TEMPLATE}
        described |= {"contexts": CONTEXTS, "descriptions": list(GROUND.values)}
        found, origin = recorded("saliency", described, partial(compute, model), settings.recompute)
        shares = {AREA: found["area"], **dict(zip(CONTEXTS, found["inside"].T, strict=True))} if found else {}
        each = {name: Measured(name, None, GROUND.name, origin=origin) for name in (AREA, *CONTEXTS, BLANK)}
        for name in AREA, *CONTEXTS:
            yield sheet.row(each[name], "share", stats.t_mean(100 * shares[name]) if found else None)
        for (name, baseline), claim in LEADS.items():
            gain = stats.t_mean(100 * (shares[name] - shares[baseline])) if found else None
            yield sheet.row(each[name], "saliency_gain", gain, method=over(name, baseline), claim=claim)
        yield sheet.row(each[BLANK], "share", stats.accuracy(found["blank"].any(1)) if found else None)
