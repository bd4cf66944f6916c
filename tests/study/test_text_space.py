"""The post's scores on CUB, against an independent implementation."""

import numpy as np
import pytest
import scipy.stats

import pclip
from pclip import PclipError, inference, stats, textspace
from pclip.study.class_scores import Space
from pclip.study.ranking import class_accuracy, correlate
from pclip.study.results import one


@pytest.fixture(scope="module")
def cub():
    return pclip.load_data("cub", "ViT-B-32")


@pytest.fixture(scope="module")
def plain(cub):
    return Space(cub.clip, cub.classes, "bird").plain


def test_the_reference_values(cub, plain):
    accuracy, sizes = class_accuracy(cub, plain), np.bincount(cub.labels)
    probabilities = inference.clip_scores(cub.embeddings, plain, cub.clip.logit_scale).softmax(1)
    scores = {"nearest": textspace.nearest_distance(plain), "confidence": textspace.confidence(probabilities)}
    rows = correlate(cub, accuracy, scores, ["pearson", "spearman"])
    assert 100 * np.average(accuracy, weights=sizes) == pytest.approx(46.8, abs=0.5)
    assert one(rows, method="nearest", metric="spearman").value == pytest.approx(0.43, abs=0.03)
    assert one(rows, method="confidence", metric="spearman").value == pytest.approx(0.91, abs=0.02)
    assert stats.noise_ceiling(accuracy, sizes).value == pytest.approx(0.97, abs=0.01)
    row = one(rows, method="nearest", metric="pearson")
    assert (row.value, row.n) == (pytest.approx(0.43, abs=0.03), 200)
    assert row.value == pytest.approx(scipy.stats.pearsonr(scores["nearest"].double(), accuracy)[0])


def test_a_class_with_one_image_is_left_out_and_too_few_classes_are_refused(cub, plain):
    some = cub.select((cub.labels != 0) | (np.arange(len(cub)) == np.argmin(cub.labels)))
    accuracy = class_accuracy(some, plain)
    assert np.flatnonzero(np.isnan(accuracy)).tolist() == [0]
    assert correlate(some, accuracy, {"order": np.arange(200)}, ["spearman"])["n"].tolist() == [199]
    with pytest.raises(PclipError, match="10 classes"):
        class_accuracy(cub.select(cub.labels < 9), plain)


def test_waterbirds_has_the_same_species(cub):
    assert pclip.load_data("waterbirds", "ViT-B-32").by_folder().classes == cub.classes
