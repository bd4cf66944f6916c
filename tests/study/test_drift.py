"""Recorded rows against the code as it is now, wherever the bundle is enough to recompute them."""

import numpy as np
import pytest

from pclip import paths
from pclip.encode import bundle
from pclip.encode.archive import read_archive
from pclip.study import embeddings, recorded
from pclip.study.column import _classifier

RECORDS = [
    read_archive(path, recorded.FORMAT, recorded.VERSION) for path in sorted(paths.DATA.glob("results/tables-*"))
]


def prompts_a_class(settings):
    return len(settings["templates"]) * int(np.prod([sum(map(len, values)) for values in settings["descriptions"]]))


def agreement(fewest, most):
    """For each record of this many prompts a class, the share of 300 seeded images that keep their prediction."""
    rows, shares = np.random.default_rng(0).choice(2500, 300, replace=False), []
    for header, outcomes in RECORDS:
        if fewest <= prompts_a_class(settings := header["settings"]) <= most:
            data = bundle.read(embeddings.key_for("imagenet", None, settings["model"]))
            assert outcomes["files"].tolist() == data.labels.files.tolist()
            values = tuple(tuple(map(tuple, factor)) for factor in settings["descriptions"])
            classifier = _classifier(settings["model"], data.labels.classes, tuple(settings["templates"]), values)
            options = {name: settings[name] for name in ("temperature", "generic") if name in settings}
            now = classifier.with_options(**options).infer(data.embeddings[rows]).predictions.numpy()
            shares.append(np.mean(now == outcomes["predictions"][rows]))
    return shares


def least():
    """Records were made in float32. Narrower formats move a few images that lie on a boundary."""
    return 0.995 if embeddings.model("ViT-B-32").text_precision == "float32" else 0.97


def test_the_cheapest_record():
    assert min(agreement(1, 1)) >= least()


@pytest.mark.slow
def test_the_three_factor_records():
    assert len(shares := agreement(81, 200)) >= 7
    assert min(shares) >= least()
