"""Tables 3 and 4, against an independent implementation."""

import numpy as np
import pytest

import pclip
from pclip.datasets.vocabularies import read_vocabulary
from pclip.study.results import select


@pytest.fixture(scope="module")
def inverted():
    data = pclip.load_data("imagenet", "ViT-B-16", transform="invert", images=2500)
    return data, data.classifier(read_vocabulary("transforms")["invert"])


@pytest.mark.slow
def test_colour_inversion_gives_the_reference_gains(inverted):
    data, classifier = inverted
    methods = {
        "no factor": data.classifier(),
        "wrong": lambda embeddings: classifier.infer(embeddings, {"invert": "normal"}).log_class,
        "correct": lambda embeddings: classifier.infer(embeddings, {"invert": "color-inverted"}).log_class,
        "self-inferred": classifier,
    }
    rows = pclip.compare(data, methods)
    assert select(rows, metric="accuracy")["value"].tolist() == pytest.approx([35.3, 35.6, 36.4, 36.4], abs=0.4)
    assert select(rows, metric="gain")["value"].tolist() == pytest.approx([0.3, 1.1, 1.1], abs=0.25)


@pytest.mark.slow
@pytest.mark.parametrize(("generic", "expected"), [(None, 79.8), ("object", 80.5)])
def test_colour_inversion_is_inferred_as_often_as_in_the_reference(inverted, generic, expected):
    (data, classifier), unaltered = inverted, pclip.load_data("imagenet", "ViT-B-16", images=2500)
    inferring = classifier.with_options(generic=generic)
    right = [
        inferring.infer(each.embeddings).log_context.argmax(1).numpy() == z for z, each in enumerate([unaltered, data])
    ]
    assert 100 * np.mean(right) == pytest.approx(expected, abs=0.7)
