"""The imports and calls of the student notebooks that release 0.4.0 built, which students may still have."""

import numpy as np
import pytest
import torch

import pclip
from pclip import Classifier, Factor, inference, stats
from pclip.datasets.descriptions import read_descriptions
from pclip.datasets.vocabularies import read_vocabulary
from pclip.encode import bundle
from pclip.inference import log_class_two_step, log_context_with_y
from pclip.study.class_scores import Space
from pclip.textspace import nearest_distance

IMAGES = torch.eye(4, 16)


def test_the_bundle_is_read_by_key():
    factor = list(read_vocabulary("transforms").values())[12]
    for key, count in {
        bundle.Key("imagenet", "val", "ViT-B-16", transform=factor.name): 2500,
        bundle.Key("waterbirds", "test", "ViT-B-16", "authors-waterbirds"): 5794,
        bundle.Key("cub", "test", "ViT-B-32"): 5794,
    }.items():
        data = bundle.read(key)
        assert len(data.embeddings) == len(data.labels.labels) == len(data.labels.groups) == count
        assert len(data.labels.classes) == data.labels.labels.max() + 1


def test_the_classifier_and_its_equations(tiny):
    assert callable(pclip.load)
    classifier = Classifier(
        tiny, ["a", "b", "a"], [Factor("mine", ["here", "there"]).scrambled(7)], allow_duplicates=True
    )
    scores = classifier.scores(IMAGES)
    assert torch.allclose(
        log_class_two_step(scores, log_context_with_y(scores, 1.0)), classifier.infer(IMAGES).log_class
    )
    assert classifier.with_options(generic="object").infer(IMAGES).log_context.shape == (4, 2)
    assert Classifier(tiny, ["a", "b"], None, templates="a {class}.").infer(IMAGES).predictions.shape == (4,)
    assert inference.log_class_given_context(inference.clip_scores(IMAGES, IMAGES[:, None], 7.0)).shape == (4, 4, 1)


def test_the_statistics():
    real, controls, groups = np.arange(40) < 30, np.arange(40) < np.array([[18], [22]]), np.tile(["a", "b"], 20)
    assert stats.paired_gain(real, controls[0])[:3][0] == pytest.approx(30)
    assert stats.mean_gain(real, controls).value == pytest.approx(25)
    assert stats.Bootstrap(real, controls[0], groups).gain(stats.worst_group).value == pytest.approx(30)
    x = np.arange(40.0)
    assert stats.correlation(x, x**2, ranks=True, given=x % 3).value == pytest.approx(1)


def test_the_text_space(tiny):
    descriptions = read_descriptions("model-written")
    space = Space(tiny, list(descriptions)[:3], "bird")
    assert torch.stack(space.described(descriptions)).shape == (3, 8, 16)
    assert nearest_distance(space.plain).shape == (3,)
