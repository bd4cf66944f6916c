"""Each score against a loop written from the post's words."""

from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from torch.nn.functional import normalize

from pclip import inference, textspace


def unit(*shape, seed):
    return normalize(torch.randn(*shape, 8, generator=torch.Generator().manual_seed(seed), dtype=torch.float64), dim=-1)


@given(st.integers(0, 999), st.integers(2, 9))
def test_scores_of_pairs(seed, classes):
    plain, described = unit(classes, seed=seed), [unit(2 + y % 3, seed=seed + y + 1) for y in range(classes)]
    distances = cdist(plain, plain, "cosine") + np.diag([np.inf] * classes)
    assert textspace.nearest_distance(plain).numpy() == pytest.approx(distances.min(1))
    for y, other in enumerate(distances.argmin(1)):
        first, second = (described[i].sum(0) / described[i].sum(0).norm() for i in (y, other))
        names, looks = plain[y] - plain[other], first - second
        assert textspace.consistency(plain, described)[y] == pytest.approx(float(names @ looks))
        cosine = 1 - cdist(names[None], looks[None], "cosine").item()
        assert textspace.consistency(plain, described, cosine=True)[y] == pytest.approx(cosine)
        leads = [d @ plain[y] - max(d @ plain[i] for i in range(classes) if i != y) for d in described[y]]
        assert textspace.margin(plain, described)[y] == pytest.approx(np.mean(leads))
        assert textspace.compactness(described)[y] == pytest.approx(
            -np.trace(np.cov(described[y].T.numpy(), bias=True))
        )


@given(st.integers(0, 999), st.integers(2, 6))
def test_the_appendix_scores(seed, count):
    scenes, generic = unit(3, count, seed=seed), unit(count, seed=seed + 1)

    def longest(rows):
        return max((a - b for a, b in combinations(rows, 2)), key=torch.linalg.norm)

    expected = [float(longest(each) @ longest(generic)) for each in scenes]
    assert textspace.scene_agreement(scenes, generic).tolist() == pytest.approx(expected)


def test_two_classes_with_one_name_score_zero_and_not_nan():
    plain, described = unit(3, seed=0)[[0, 0, 1]], [unit(4, seed=y) for y in range(3)]
    assert textspace.nearest_distance(plain)[:2].tolist() == [0, 0]
    assert textspace.consistency(plain, described, cosine=True)[:2].tolist() == [0, 0]


def test_a_true_centre_is_central_and_an_outsider_is_not():
    described = [normalize(unit(1, seed=0) + 0.3 * unit(12, seed=1), dim=-1)] * 2
    plain = torch.cat([textspace.centres(described[:1]), unit(1, seed=2)])
    assert textspace.plain_is_central(plain, described).tolist() == [True, False]
    inside, outside = textspace.plain_offset(plain, described)
    assert inside < 0.2 < 2 < outside


def test_confidence_takes_each_class_share_of_the_images():
    first = torch.tensor([0.9, 0.7, 0.6, 0.5])
    assert textspace.confidence(torch.stack([first, 1 - first], 1)).tolist() == pytest.approx([0.8, 0.45])


def test_a_perfect_analogy_is_solved():
    man, woman, king, queen = normalize(torch.tensor([[1.0, 0, 1, 0], [0, 1, 1, 0], [1, 0, 0, 1], [0, 1, 0, 1]]))
    cosines = textspace.analogy(torch.stack([man, woman, king, queen]), 0, 3, 2)
    assert cosines.tolist() == pytest.approx([0.5, 1, 0, 0.5], abs=1e-6)


def test_recognition_is_the_mean_log_probability_of_the_own_class(monkeypatch):
    monkeypatch.setattr(inference, "BLOCK_SIZE", 8)
    generator = torch.Generator().manual_seed(0)
    plain, *described = (normalize(torch.randn(rows, 6, generator=generator)) for rows in (4, 3, 1, 5, 2))
    expected = [log_softmax(20 * each.numpy() @ plain.numpy().T, 1)[:, y].mean() for y, each in enumerate(described)]
    assert textspace.recognition(plain, described).tolist() == pytest.approx(expected, abs=1e-4)


def test_a_name_that_points_away_from_its_descriptions_is_unfamiliar():
    plain = torch.eye(4)
    nameless = plain[[0, 1, 3, 2]].split(1)
    assert textspace.agreement(plain, nameless).tolist() == pytest.approx([1, 1, -1 / 3, -1 / 3], abs=1e-5)
    scores = textspace.familiarity(plain, plain.split(1), nameless)
    assert scores[:2].min() > scores[2:].max() + 1


def test_expected_recall_finds_a_class_whose_images_go_elsewhere():
    truth = torch.arange(3).repeat(10)
    scores = 12.0 * torch.nn.functional.one_hot(truth) + torch.tensor([0, 0, -13.0])
    scores[:, 0] += 0.5 * (truth == 2)
    scores[[2, 5, 8], 2] += 3
    assert (scores.argmax(1) == truth).view(10, 3).float().mean(0).tolist() == pytest.approx([1, 1, 0.3])
    assert textspace.expected_recall(scores).tolist() == pytest.approx([1, 1, 0.3], abs=0.03)
