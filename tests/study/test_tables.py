"""Table 6."""

import pytest

import pclip
from pclip.datasets.vocabularies import read_vocabulary
from pclip.study.published import best_first
from pclip.study.results import select

ORDER = ["condition", "quality", "perspective", "background"]


@pytest.fixture(scope="module")
def data():
    return pclip.load_data("imagenet", "ViT-B-16")


def test_the_independent_reference_values(data):
    factors = {"condition": "condition", "hello": {"hello": ["", "hello", "world", "!"]}}
    rows = pclip.compare(
        data,
        {"none": data.classifier()} | {name: data.classifier(each, temperature=3) for name, each in factors.items()},
    )
    assert select(rows, metric="accuracy")["value"].tolist() == pytest.approx([66.6, 68.1, 68.0], abs=0.7)


def test_factors_are_composed_in_the_authors_order():
    assert [factor.name for factor in best_first(read_vocabulary().values(), "imagenet")[:4]] == ORDER


@pytest.mark.parametrize(("count", "options"), [(3, {}), (3, {"temperature": 1}), (3, {"generic": "object"}), (4, {})])
def test_the_slow_rows_are_recorded_for_the_bundled_images(data, count, options):
    found = pclip.recorded(data, data.classifier(ORDER[:count], **{"temperature": 5} | options))
    assert found.origin == "recorded"
    assert found.correct.shape == (2500,)
