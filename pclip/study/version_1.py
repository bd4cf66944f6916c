"""Finds records of format version 1, whose names left out the embeddings, the weights and the precision.

Their provenance has those, so such a record still serves wherever all of it fits.
"""

import hashlib
from typing import Any

import torch

from pclip.classifier import Classifier
from pclip.encode.clip import Clip
from pclip.factors import SINGLE_TEMPLATE, Factor
from pclip.study import records
from pclip.study.data import Data
from pclip.study.loading import is_bundled, load_data
from pclip.study.records import Arrays

DEFAULTS: dict[str, Any] = {"method": "two-step", "temperature": 1.0, "top_k": None, "generic": None}


def outcomes(data: Data, classifier: Classifier) -> Arrays | None:
    """A slow row of Table 6 or 9, on bundled embeddings."""
    now = classifier.settings()
    if now["names"] != list(data.classes) or now["captions"] or now["ignore"] or now["balance"] or data.crops > 1:
        return None
    if not _as_bundled(data):
        return None
    sample = hashlib.sha256("\n".join([*data.classes, *data.files]).encode()).hexdigest()
    wanted = {name: now[name] for name in ("templates", "descriptions", *DEFAULTS)} | {
        "classes_and_files_sha256": sample
    }
    for arrays, settings, provenance in map(records.read, sorted(records.folder().glob(f"tables-{data.name}_*.npz"))):
        made_from = provenance["embeddings"], provenance["text_precision"]
        if wanted.items() <= (DEFAULTS | settings).items() and made_from == (data.provenance, now["precision"]):
            return {"correct": arrays["correct"]}
    return None


def _as_bundled(data: Data) -> bool:
    """Whether these are the unaltered images' bundled embeddings, which is all that such a record was made from."""
    if not is_bundled(data.name, data.clip):
        return False
    return torch.equal(load_data(data.name, data.clip, images=len(data)).embeddings, data.embeddings)


def saliency(clip: Clip, images_a_group: int, tried: list[list[list[str]]]) -> Arrays | None:
    """Grad-CAM's shares, whose suffixes were always none, gibberish, the wrong ground and the right one."""
    grounds = ["on land", "on water"]
    then = [
        [
            ["", *Factor("", {"": right}).scrambled(i).values[""], wrong, right]
            for right, wrong in (grounds, grounds[::-1])
        ]
        for i in range(len(tried))
    ]
    settings = {"model": clip.name, "images_a_group": images_a_group, "template": SINGLE_TEMPLATE}
    settings |= {"contexts": ["no factor", "random", "wrong", "correct"], "descriptions": grounds}
    record = records.find("saliency", settings) if tried == then else None
    return record.arrays if record and record.provenance["weights_sha256"] == clip.weights_digest else None
