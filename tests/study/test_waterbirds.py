"""Against counts and accuracies from an independent implementation, which are used nowhere else."""

import numpy as np
import pytest

import pclip
from pclip import controls
from pclip.study import results
from pclip.study.results import one, select
from pclip.study.slow import recorded_counts

LISTS = ["short list", "long list"]
MINORITY = {"landbird on water": 184, "waterbird on land": 56}
EXACT = [87, 124, 111, 40, 37, 47]  # landbird on water, then waterbird on land; no factor, short list, long list
PICTURE = "a picture of a {class}."


@pytest.fixture(scope="module")
def birds():
    return pclip.load_data("waterbirds", "ViT-B-32")


def table_7(data, templates="a photo of a {class}.", **options):
    real = {("PerceptionCLIP", name): data.classifier(name, templates=templates, **options) for name in LISTS}
    return {"plain CLIP": data.classifier(templates=templates), **real}


def values(rows, metric):
    return select(rows, metric=metric)["value"].tolist()


def test_the_short_example_of_load_data_and_compare(birds):
    my_weights = birds.clip.encode_text(["a photo of a landbird.", "a photo of a waterbird."])

    data = pclip.load_data("waterbirds", model="ViT-B-32")
    rows = pclip.compare(
        data,
        {
            "plain CLIP": pclip.Classifier(data.clip, data.classes, templates="a photo of a {class}."),
            "PerceptionCLIP": pclip.Classifier(data.clip, data.classes, {"background": ["on land", "on water"]}),
            "mine": lambda embeddings: embeddings @ my_weights.T,
        },
    )

    assert (data.embeddings.shape, data.labels.shape, data.groups.shape) == ((5794, 512), (5794,), (5794,))
    assert (data.classes, data.clip.text_precision) == (("landbird", "waterbird"), "float32")
    assert list(rows.columns) == results.COLUMNS
    assert rows["metric"].unique().tolist() == ["accuracy", "gain", "worst_group", "worst_group_gain"]
    assert rows[["value", "low", "high", "n"]].notna().all(axis=None)
    assert values(rows, "worst_group") == pytest.approx([44.9, 67.7, 44.9], abs=0.2)
    assert values(rows, "worst_group_gain") == pytest.approx([22.8, 0], abs=0.2)


def test_the_standard_protocol_with_and_without_a_threshold(birds):
    methods = table_7(birds)
    methods |= {("uniform", name): controls.no_inference(methods["PerceptionCLIP", name]) for name in LISTS}
    rows = pclip.compare(birds, methods, metrics=["worst_group", "roc_area"])
    assert values(rows, "worst_group")[:3] == pytest.approx([44.9, 67.7, 57.2], abs=0.2)
    assert values(rows, "roc_area") == pytest.approx([64.2, 73.7, 79.9, 71.7, 66.3], abs=0.1)


def test_irrelevant_words_leave_the_roc_area_where_it_was(birds):
    """The reference drew other phrases, so the interval must allow for the draws."""
    rows = pclip.compare(birds, {"control": controls.irrelevant(birds.classifier("short list"))}, metrics="roc_area")
    assert one(rows).low < 64.4 < one(rows).high < 73.7


@pytest.mark.parametrize(
    ("model", "preprocessing", "stem", "expected"),
    [
        ("RN50", "authors-waterbirds", PICTURE, [78.94, 27.88, 82.40, 33.18, 82.17, 38.79]),
        ("ViT-B-32", "authors-waterbirds", PICTURE, [72.3, 50.4, 81.1, 65.3, 75.1, 65.7]),
        ("ViT-B-32", "authors-waterbirds", "a photo of a {class}.", [69.3, 43.6, 80.2, 66.8, 73.1, 62.1]),
        ("ViT-B-32", "clip", "a photo of a {class}.", [70.5, 45.0, 80.1, 68.1, 72.6, 61.4]),
    ],
)
def test_the_test_split_is_within_a_point_of_the_reference(model, preprocessing, stem, expected):
    data = pclip.load_data("waterbirds", model, preprocessing=preprocessing)
    rows = pclip.compare(data, table_7(data, stem, generic=data.prompting.generic))
    assert values(rows, "accuracy") == pytest.approx(expected[::2], abs=1)
    assert values(rows, "worst_group") == pytest.approx(expected[1::2], abs=1)


def test_a_known_background_by_hand(birds):
    grounds, expected = np.array([group.partition(" ")[2] for group in birds.groups]), np.zeros(len(birds), int)
    for ground in "on land", "on water":
        texts = birds.clip.encode_text([f"a photo of a {bird}, {ground}." for bird in ("landbird", "waterbird")])
        expected[grounds == ground] = (birds.embeddings @ texts.T).argmax(1).numpy()[grounds == ground]
    short = birds.classifier("short list")
    ours = pclip.score(birds, lambda embeddings: short.infer(embeddings, {"short list": grounds}).log_class)
    assert np.sum(ours.correct != (expected == birds.labels)) <= 2


def exact_check(birds, recompute):
    found = recorded_counts("waterbirds-train", [table_7(birds)], MINORITY, "authors-waterbirds", recompute)
    rows = select(pclip.compare(*found.popitem(), by_group=True), metric="accuracy", group=list(MINORITY))
    return set(rows["origin"]), (rows["value"] * rows["n"] / 100).round().tolist(), rows["n"].tolist()


def test_the_exact_check_from_images(birds, sample, own_data):
    sample("waterbirds", "train")
    origins, counts, sizes = exact_check(birds, recompute=True)
    assert (origins, sizes) == ({"computed"}, [184] * 3 + [56] * 3)
    assert counts == pytest.approx(EXACT, abs=1)
    assert exact_check(birds, recompute=False) == ({"recorded"}, counts, sizes)


def test_the_exact_check_as_recorded(birds):
    origins, counts, _ = exact_check(birds, recompute=False)
    assert origins == {"recorded"}
    assert counts == pytest.approx(EXACT, abs=1)
